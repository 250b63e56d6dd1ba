"""Sentences to subwords, with character offsets into the document."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.pretrained import Pretrained

Ids = tuple[int, ...]

# transformers builds a tokenizer anew from its settings, which may overrule tokenizer.json. At
# these commits of the shipped encoders they agree, and the settings below are what it assumes.
_AGREEING = {
    "e2da8e2f811d1448a5b465c236feacd80ffbac7b": {"unk_token": "<unk>", "pad_token": "<pad>"},
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d": {},
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41": {},
}


@dataclass(frozen=True)
class Subwords:
    sentences: list[Ids]
    offsets: NDArray[np.int32]  # [subwords, 2]

    @property
    def lengths(self) -> list[int]:
        return [len(ids) for ids in self.sentences]


@dataclass(frozen=True)
class _Vocabulary:
    backend: Any
    special: set[int]
    unknown: int | None
    pad: int | None
    limit: int


def _from_transformers(source: Pretrained) -> _Vocabulary:
    loaded = source.tokenizer()
    special, limit = set(loaded.all_special_ids), int(loaded.model_max_length)
    return _Vocabulary(
        loaded.backend_tokenizer, special, loaded.unk_token_id, loaded.pad_token_id, limit
    )


def _from_file(source: Pretrained) -> _Vocabulary | None:
    """The same, without the seconds that importing transformers takes."""
    import tokenizers

    files = ("tokenizer.json", "tokenizer_config.json")
    if source.revision not in _AGREEING or not all(map(source.has, files)):
        return None
    backend = source.file(files[0], lambda path: tokenizers.Tokenizer.from_file(str(path)))
    settings = _AGREEING[source.revision] | source.settings(files[1])
    special = {id_ for id_, token in backend.get_added_tokens_decoder().items() if token.special}
    unknown, pad = (backend.token_to_id(settings[name]) for name in ("unk_token", "pad_token"))
    return _Vocabulary(backend, special, unknown, pad, int(settings["model_max_length"]))


class Tokenizer:
    """Tokenizes each sentence once and alone, so it has the same subwords in every window."""

    def __init__(self, source: Pretrained, *, lowercase: bool) -> None:
        self._lowercase = lowercase
        vocabulary = _from_file(source) or _from_transformers(source)
        self._backend = vocabulary.backend
        self._backend.no_truncation()
        self._backend.no_padding()
        dummy = self._backend.encode("a")
        inner = [index for index, owner in enumerate(dummy.sequence_ids) if owner is not None]
        self.prefix: Ids = tuple(dummy.ids[: inner[0]])
        self.suffix: Ids = tuple(dummy.ids[inner[-1] + 1 :])
        self.pad, self.limit = vocabulary.pad or 0, vocabulary.limit
        self._unknown = vocabulary.unknown or 0
        self._special = vocabulary.special - {vocabulary.unknown}
        self._backend.encode_special_tokens = True  # "</s>" in a text is text

    def __call__(self, text: str, spans: NDArray[np.int32]) -> Subwords:
        sentences, offsets = [], []
        for start, end in spans.tolist():
            # With the space, a first word gets the subwords that it has in running text.
            ids, places = self._encode(" " + self._normalised(text[start:end]))
            if not ids:  # nothing that the vocabulary keeps; the sentence still needs a state
                ids, places = [self._unknown], [(1, 1 + end - start)]
            sentences.append(tuple(ids))
            offsets.append((np.array(places, dtype=np.int32) + start - 1).clip(start, end))
        return Subwords(sentences, np.concatenate(offsets).astype(np.int32))

    def sentence(self, text: str) -> Ids:
        return self(text, np.array([[0, len(text)]], dtype=np.int32)).sentences[0]

    def _normalised(self, sentence: str) -> str:
        """Character for character, so that offsets hold."""
        sentence = re.sub(r"[^\S ]", " ", re.sub("[\ud800-\udfff]", "\ufffd", sentence))
        if not self._lowercase:
            return sentence
        lower = sentence.lower()
        return lower if len(lower) == len(sentence) else "".join(c.lower()[0] for c in sentence)

    def _encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = self._backend.encode(text, add_special_tokens=False)
        if self._special.isdisjoint(encoding.ids):
            return encoding.ids, encoding.offsets
        # A unigram vocabulary lists its special tokens as pieces. Such a piece is spelt out.
        ids, places = [], []
        for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if piece not in self._special:
                ids.append(piece)
                places.append((start, end))
                continue
            for at in range(start, end):
                letter = self._backend.token_to_id(text[at])
                ids.append(self._unknown if letter is None or letter in self._special else letter)
                places.append((at, at + 1))
        return ids, places
