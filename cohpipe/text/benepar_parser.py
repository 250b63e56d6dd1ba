"""The papers' parser: Benepar (Kitaev and Klein 2018), on each sentence by itself."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import torch
from benepar import InputSentence
from benepar.parse_chart import ChartParser
from transformers import T5Tokenizer

from cohpipe.errors import CohpipeError
from cohpipe.text.annotations import Parse, Split
from cohpipe.text.phrases import (
    ParsedSentence,
    make_parse,
    spellings,
)
from cohpipe.text.prose import Prose
from cohpipe.text.splitting import cut_sentence
from cohpipe.text.trees import read_tree, tree_phrases
from cohpipe.text.words import Span, plain_view

_WORD_CHARACTERS = 40  # a longer word is shown by its start, so that one word always fits
_BRACKETS = str.maketrans(
    {"(": "-LRB-", ")": "-RRB-", "{": "-LCB-", "}": "-RCB-", "[": "-LSB-", "]": "-RSB-"}
)
MAX_WORDS = 250
BATCH_SENTENCES = 64
BATCH_CELLS = 100_000  # the chart holds a vector for each of batch * words * words spans


@contextmanager
def special_tokens_method() -> Iterator[None]:
    """Lend T5's tokenizer a method that transformers 5 lacks and Benepar's constructor calls."""
    name = "build_inputs_with_special_tokens"
    if hasattr(T5Tokenizer, name):
        yield
        return
    setattr(T5Tokenizer, name, lambda self, ids: [*ids, self.eos_token_id])
    try:
        yield
    finally:
        delattr(T5Tokenizer, name)


class BeneparModel:
    """Holds the chart parser itself, since `benepar.Parser` moves to any GPU that it sees.

    Its decoder takes gradients, so it must be made and run outside inference mode.
    """

    def __init__(self, folder: Path, device: str) -> None:
        try:
            with special_tokens_method(), torch.inference_mode(False):
                self._chart = ChartParser.from_trained(str(folder)).to(device).eval()
            self._tokenizer = self._chart.retokenizer.tokenizer
        except Exception as error:  # a damaged checkpoint can raise nearly anything
            raise CohpipeError(
                f"Cannot load {folder} as a Benepar model on {device} ({type(error).__name__}). "
                "It must hold config.json, benepar_model.bin and the tokenizer's files. If they "
                "are damaged, delete the folder and download it again."
            ) from error
        positions = self._chart.config["hparams"].get("encoder_max_len", 512)
        self.max_subwords: int = min(self._tokenizer.model_max_length, positions) - 2

    def sentence(self, words: Sequence[str], spans: Sequence[Span]) -> Any:
        """Benepar's input. Every word gets a subword, and none spells a special token."""
        shown = [word[:_WORD_CHARACTERS].replace("<", "") or "<" for word in words]
        pieces = self._tokenizer(shown, add_special_tokens=False, verbose=False)["input_ids"]
        shown = [word if ids else "*" for word, ids in zip(shown, pieces, strict=True)]
        gaps = [before[1] < after[0] for before, after in pairwise(spans)]
        return InputSentence(
            words=shown,
            space_after=[gap or w == "<" for gap, w in zip(gaps, shown, strict=False)] + [False],
            escaped_words=[word.translate(_BRACKETS) for word in words],
        )

    def subwords(self, sentence: Any) -> int:
        spaced = zip(sentence.words, sentence.space_after, strict=True)
        text = "".join(word + " " * space for word, space in spaced)
        return len(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def parse(self, sentences: Sequence[Any]) -> list[Any]:
        """An NLTK tree for each sentence. One bad sentence makes it raise."""
        with torch.inference_mode(False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*arg_constraints")
            outputs = self._chart.parse(sentences, return_compressed=True)
        labels, tags = self._chart.decoder.label_from_index, self._chart.tag_from_index
        return [
            output.to_tree(sentence.pos(), labels, tags)
            for sentence, output in zip(sentences, outputs, strict=True)
        ]


@dataclass(frozen=True)
class _Piece:
    words: list[str]
    spans: Sequence[Span]
    sentence: Any  # Benepar's input


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices in order of length, in groups that keep to the budget."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        size = len(batch) + 1
        if batch and (size > BATCH_SENTENCES or size * lengths[at] ** 2 > BATCH_CELLS):
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


class BeneparParser:
    def __init__(self, folder: Path, device: str) -> None:
        self._model = BeneparModel(folder, device)

    def __call__(self, texts: Sequence[str], splits: Sequence[Split]) -> list[Parse]:
        proses = [Prose(*pair) for pair in zip(texts, splits, strict=True)]
        documents = [
            [list(self._pieces(view, spans, MAX_WORDS)) for spans in prose.sentence_words()]
            for prose in proses
            for view in [plain_view(prose.text)]
        ]
        pieces = [piece for document in documents for sentence in document for piece in sentence]
        parsed: dict[int, ParsedSentence] = {}
        for batch in batches([len(piece.words) for piece in pieces]):
            parsed.update(zip(batch, self._parse([pieces[at] for at in batch]), strict=True))
        in_order = (parsed[at] for at in range(len(pieces)))
        return [
            make_parse(prose, [_joined(list(islice(in_order, len(each)))) for each in document])
            for prose, document in zip(proses, documents, strict=True)
        ]

    def _pieces(self, view: str, spans: Sequence[Span], max_words: int) -> Iterator[_Piece]:
        for part in filter(None, cut_sentence(view, spans, max_words)):
            words = spellings(view, part)
            sentence = self._model.sentence(words, part)
            if len(part) > 1 and self._model.subwords(sentence) > self._model.max_subwords:
                yield from self._pieces(view, part, len(part) * 2 // 3)
            else:
                yield _Piece(words, part, sentence)

    def _parse(self, pieces: Sequence[_Piece]) -> list[ParsedSentence]:
        """A batch that fails is halved until the sentence at fault stands alone."""
        try:
            trees = self._model.parse([piece.sentence for piece in pieces])
            return [_read(tree, piece) for tree, piece in zip(trees, pieces, strict=True)]
        except (AssertionError, IndexError, RuntimeError, StopIteration, ValueError) as error:
            if len(pieces) == 1:
                _raise_if_machine_fault(error)
                logging.getLogger("cohpipe").debug("Benepar failed on a sentence: %r", error)
                return [ParsedSentence([], failed=True)]
        half = len(pieces) // 2
        return self._parse(pieces[:half]) + self._parse(pieces[half:])


def _raise_if_machine_fault(error: Exception) -> None:
    """Such a failure says nothing about the sentence, so it must not reach the cache."""
    on_device = isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError)
    if on_device or "can't allocate memory" in str(error):
        raise CohpipeError(
            f"Benepar could not parse even one sentence on its device: {error}. "
            "Free some memory or choose another --device, and run the same command again."
        ) from error


def _read(tree: Any, piece: _Piece) -> ParsedSentence:
    phrases = tree_phrases(read_tree(tree), piece.words, piece.spans)
    return ParsedSentence(phrases, tree.pformat(margin=sys.maxsize))


def _joined(pieces: Sequence[ParsedSentence]) -> ParsedSentence:
    """The pieces' trees go under one root. A sentence with a failed piece has no tree."""
    failed = not pieces or any(piece.failed for piece in pieces)
    tops = " ".join(piece.tree.removeprefix("(TOP ")[:-1] for piece in pieces)
    return ParsedSentence(
        phrases=[phrase for piece in pieces for phrase in piece.phrases],
        tree="" if failed else f"(TOP {tops})",
        cut=len(pieces) > 1,
        failed=failed,
    )
