"""What the split and parse steps say about one document.

A span is a row (start, end) of character offsets into the document's text, the end excluded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

OTHER, OBJECT, SUBJECT = 1, 2, 3  # grammatical roles by rank; 0 stands for an absent entity

BlockKind = Literal["paragraph", "heading", "item", "quotation"]
NonProseKind = Literal[
    "code", "table", "rule", "header", "contents", "caption", "footnote", "references", "reasoning",
    "tool call",
]  # fmt: skip
BLOCK_KINDS: tuple[BlockKind, ...] = get_args(BlockKind)  # stored by their place here
NON_PROSE_KINDS: tuple[NonProseKind, ...] = get_args(NonProseKind)


def non_prose_named(label: str) -> NonProseKind:
    """What a fence with this label holds."""
    return next((kind for kind in NON_PROSE_KINDS if kind == label), "code")


class NonProse(NamedTuple):
    """A part of a text that is no prose."""

    start: int
    end: int
    kind: NonProseKind


@dataclass(frozen=True)
class Split:
    """Sentences and words, in order. Read them through `Prose`, as a span may hold markup.

    Every character of the prose lies in exactly one sentence. Rules 1 give only the first three
    fields, and take all that is visible for prose.
    """

    sentences: NDArray[np.int32]  # [sentences, 2]
    words: NDArray[np.int32]  # [words, 2], each inside one sentence
    cut: NDArray[np.bool_]  # [sentences], true for the first piece of an over-long sentence
    blocks: NDArray[np.int32] | None = None  # [sentences, 2]: its paragraph, and that one's kind
    edits: NDArray[np.int32] | None = None  # [edits, 3]: a span, and the code point for it or 0
    non_prose: NDArray[np.int32] | None = None  # [parts, 3]: a span that is no prose, and its kind

    @property
    def record(self) -> dict[str, NDArray[np.generic]]:
        return {name: array for name, array in vars(self).items() if array is not None}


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
