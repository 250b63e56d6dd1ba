"""Chains of mentions from Stanza's resolver, and the rewriting of a text by them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cohpipe.errors import CohpipeError
from cohpipe.pretrained import is_offline
from cohpipe.progress import log
from cohpipe.text.model_files import stanza_folder
from cohpipe.text.words import PERSONAL_PRONOUNS, Span, listed

PUBLISHED = "udcoref_xlm-roberta-lora"

# The resolver's memory grows with the square of a text's length, and with its longest sentence.
SECTION_WORDS = 2000
SENTENCE_WORDS = 100
WORD_CHARACTERS = 50

_PRONOUNS = PERSONAL_PRONOUNS | listed("this that these those who whom whose which")


def resolver_file(model: str) -> Path:
    """`model` is a .pt file, or "" for Stanza's published one."""
    return Path(model) if model else stanza_folder() / "en" / "coref" / f"{PUBLISHED}.pt"


def fetched(model: str) -> Path:
    """The model's file. The published one is downloaded if, and only if, it is missing."""
    file, cause = resolver_file(model), ""
    if not (file.is_file() or model or is_offline()):
        import stanza

        log.info("Downloading Stanza's coreference model, once.")
        try:
            wanted = {"package": None, "processors": {"coref": PUBLISHED}}
            stanza.download("en", str(stanza_folder()), logging_level="ERROR", **wanted)
        except Exception as error:  # its HTTP clients share no base class
            cause = f" The download failed: {error}."
    if not file.is_file():
        raise CohpipeError(
            f"There is no coreference model at {file}.{cause} On a machine with a network, run "
            "`python -c \"import stanza; stanza.download('en', model_dir='stanza', "
            "processors='tokenize,coref')\"`, and give the .pt file under stanza/en/coref with "
            "--set coreference_model=FILE."
        )
    return file


class Rewritten:
    """A text with each of its `mentions` replaced by the words of the span in `main`."""

    def __init__(self, text: str, mentions: NDArray[np.int32], main: NDArray[np.int32]) -> None:
        pieces, origins, done = [], [], 0  # a character's origin is the span that it stands for
        for (start, end), (first, last) in zip(mentions.tolist(), main.tolist(), strict=True):
            pieces += [text[done:start], text[first:last]]
            origins += [(at, at + 1) for at in range(done, start)] + [(start, end)] * (last - first)
            done = end
        self.text = "".join([*pieces, text[done:]])
        origins += [(at, at + 1) for at in range(done, len(text) + 1)]
        self._starts, self._ends = np.array(origins, dtype=np.int32).T

    def from_original(self, spans: NDArray[np.int32]) -> NDArray[np.int32]:
        """For spans that cut no mention, such as sentences."""
        return np.searchsorted(self._starts, spans).astype(np.int32)

    def to_original(self, spans: NDArray[np.int32]) -> NDArray[np.int32]:
        """Any part of a replacement stands for the whole mention. An empty span stays empty."""
        starts, empty = self._starts[spans[:, 0]], spans[:, 0] == spans[:, 1]
        return np.stack([starts, np.where(empty, starts, self._ends[spans[:, 1] - 1])], axis=1)


class Resolver:
    """It is given cohpipe's own words, so it needs no Stanza tokenizer."""

    def __init__(self, file: Path, device: str) -> None:
        from stanza.models.coref.model import CorefModel

        training = {"bert_optimizer", "general_optimizer", "bert_scheduler", "general_scheduler"}
        changes = {"device": device, "log_norms": False}
        try:
            self._model = CorefModel.load_model(str(file), ignore=training, config_update=changes)
        except ImportError as error:
            raise CohpipeError(
                f"The coreference model {file} needs the package {error.name}. "
                "Run: pip install 'cohpipe[coreference]'"
            ) from error
        except Exception as error:  # a damaged checkpoint, or the hub, can raise nearly anything
            cause = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]
            raise CohpipeError(
                f"Cannot load {file} as a Stanza coreference model ({cause}). It also needs the "
                "encoder that it was trained on, from huggingface.co. If the file is damaged, "
                "delete it and download it again."
            ) from error
        own = self._model.tokenizer
        self._framing = {own.cls_token, own.sep_token, own.pad_token, own.eos_token}

    def __call__(self, text: str, sentences: Sequence[Sequence[Span]]) -> list[list[Span]]:
        """From each sentence's words, the chains of two or more mentions, each in text order."""
        chains = []
        readable = ([w for w in words if self._readable(_shown(text, w))] for words in sentences)
        for section in _sections(readable):
            words = [word for sentence in section for word in sentence]
            if len(words) < 2:
                continue
            document = {
                "document_id": "wb",  # a genre, and the one that Stanza's own pipeline gives
                "cased_words": [_shown(text, word) for word in words],
                "sent_id": [at for at, sentence in enumerate(section) for _ in sentence],
            }
            for cluster in self._model.run(self._model.build_doc(document)).span_clusters:
                # A mention's two ends are predicted apart, so it may hold no words.
                chains.append(sorted({(words[a][0], words[b - 1][1]) for a, b in cluster if a < b}))
        return [chain for chain in chains if len(chain) > 1]

    def _readable(self, word: str) -> bool:
        """Stanza fails on a word without subwords, and loses its place after one such as </s>."""
        subwords = self._model.tokenizer.tokenize(word)
        return bool(subwords) and self._framing.isdisjoint(subwords)


def replacements(text: str, chains: Sequence[Sequence[Span]]) -> list[tuple[int, int, int, int]]:
    """Each mention to replace, then its chain's main mention: the first that is no pronoun.

    They are in text order and do not overlap. Of nested mentions, the outer one is replaced.
    """
    wanted = []
    for chain in chains:
        if main := next((m for m in chain if text[slice(*m)].lower() not in _PRONOUNS), None):
            apart = (each for each in chain if each[1] <= main[0] or each[0] >= main[1])
            wanted += [(*each, *main) for each in apart]
    chosen: list[tuple[int, int, int, int]] = []
    for each in sorted(wanted, key=lambda each: (each[0], -each[1])):
        if not chosen or each[0] >= chosen[-1][1]:
            chosen.append(each)
    return chosen


def _shown(text: str, word: Span) -> str:
    return text[slice(*word)][:WORD_CHARACTERS].encode(errors="replace").decode()


def _sections(sentences: Iterator[list[Span]]) -> Iterator[list[list[Span]]]:
    section: list[list[Span]] = []
    for words in sentences:
        for start in range(0, len(words), SENTENCE_WORDS):
            piece = words[start : start + SENTENCE_WORDS]
            if sum(map(len, section)) + len(piece) > SECTION_WORDS:
                yield section
                section = []
            section.append(piece)
    yield section
