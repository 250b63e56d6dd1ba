"""Sentences to subwords, with character offsets into the document."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = tuple[int, ...]


@dataclass(frozen=True)
class Subwords:
    sentences: list[Ids]
    offsets: NDArray[np.int32]  # [subwords, 2]

    @property
    def lengths(self) -> list[int]:
        return [len(ids) for ids in self.sentences]


class Tokenizer:
    """Tokenizes each sentence once and alone, so it has the same subwords in every window."""

    def __init__(self, tokenizer: Any, *, lowercase: bool) -> None:
        self._lowercase = lowercase
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        dummy = self._backend.encode("a")
        inner = [index for index, owner in enumerate(dummy.sequence_ids) if owner is not None]
        self.prefix: Ids = tuple(dummy.ids[: inner[0]])
        self.suffix: Ids = tuple(dummy.ids[inner[-1] + 1 :])
        self.pad: int = tokenizer.pad_token_id or 0
        self.limit: int = int(tokenizer.model_max_length)
        self._unknown: int = tokenizer.unk_token_id or 0
        self._special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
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
