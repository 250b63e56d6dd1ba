"""What the split and parse steps say about one document.

A span is a row (start, end) of character offsets into the document's text, the end excluded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

OTHER, OBJECT, SUBJECT = 1, 2, 3  # grammatical roles by rank; 0 stands for an absent entity


@dataclass(frozen=True)
class Split:
    """Sentences and words, in order. Every visible character lies in exactly one sentence."""

    sentences: NDArray[np.int32]  # [sentences, 2]
    words: NDArray[np.int32]  # [words, 2], each inside one sentence
    cut: NDArray[np.bool_]  # [sentences], true for the first piece of an over-long sentence


@dataclass(frozen=True)
class Parse:
    """Noun phrases and proper names of every length, each once, sorted by span."""

    phrases: NDArray[np.int32]  # [phrases, 2], each inside one sentence
    lengths: NDArray[np.int32]  # [phrases], in words
    entities: NDArray[np.object_]  # [phrases], the lower-cased head noun; "" if there is none
    roles: NDArray[np.int32]  # [phrases]
    trees: NDArray[np.object_]  # [sentences], bracketed; "" where the parser gives none
    cut: NDArray[np.bool_]  # [sentences], true if it was parsed in pieces
    failed: NDArray[np.bool_]  # [sentences], true if the parser failed on it or on a piece


class Splitter(Protocol):
    def __call__(self, texts: Sequence[str]) -> list[Split]: ...


class Parser(Protocol):
    def __call__(self, texts: Sequence[str], splits: Sequence[Split]) -> list[Parse]: ...
