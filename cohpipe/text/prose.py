"""A text as it is scored: without markup, and without what is no prose.

Stored spans point into the text as it was given, and may hold markup. Whatever reads the words of
a sentence or a noun phrase reads them here.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.text.annotations import (
    BLOCK_KINDS,
    NON_PROSE_KINDS,
    BlockKind,
    NonProse,
    Split,
)
from cohpipe.text.words import Span, code_points, paragraphs, plain_view

Spans = NDArray[np.int32]  # [spans, 2]

_NO_PROSE = "\ufffc"  # Unicode's sign for an object that is not text


class Prose:
    def __init__(self, source: str, split: Split) -> None:
        self.source, self.split = source, split
        self.text = source
        self._starts = np.arange(len(source), dtype=np.int32)
        self._ends = self._starts + 1
        if split.edits is not None and len(split.edits):
            starts, ends, new = split.edits.T
            codes = code_points(source).copy()
            codes[starts], self._ends[starts] = new, ends
            inside = np.zeros(len(source) + 1, np.int32)
            np.add.at(inside, starts + (new > 0), 1)
            inside[ends] -= 1
            kept = inside[:-1].cumsum() == 0
            self.text = codes[kept].tobytes().decode("utf-32-le", "surrogatepass")
            self._starts, self._ends = self._starts[kept], self._ends[kept]

    @classmethod
    def of(cls, source: str, record: Mapping[str, Any]) -> "Prose":
        """From a text and its record of the split step, made on any rules."""
        return cls(source, Split(**record))

    @property
    def empty(self) -> bool:
        """Whether the text has no prose. One sign then stands in as its only sentence."""
        return self.has_blocks and self.text == _NO_PROSE

    @property
    def has_blocks(self) -> bool:
        return self.split.blocks is not None

    @cached_property
    def spans(self) -> Spans:
        """Where the sentences are in `text`."""
        return self.to_prose(self.split.sentences)

    @cached_property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans.tolist()]

    @cached_property
    def paragraphs(self) -> NDArray[np.int32]:
        """Each sentence's paragraph, from 0. A heading or a list item is a paragraph too."""
        if self.split.blocks is not None:
            return self.split.blocks[:, 0]
        starts = [start for start, _ in paragraphs(self.source, plain_view(self.source))]
        return np.searchsorted(starts[1:], self.split.sentences[:, 0], "right").astype(np.int32)

    @cached_property
    def kinds(self) -> tuple[BlockKind, ...]:
        """The kind of each sentence's paragraph."""
        if self.split.blocks is None:
            return BLOCK_KINDS[:1] * len(self.split.sentences)
        return tuple(BLOCK_KINDS[kind] for kind in self.split.blocks[:, 1].tolist())

    @property
    def body_count(self) -> int:
        """The number of sentences that are no headings."""
        return sum(kind != "heading" for kind in self.kinds)

    @cached_property
    def non_prose(self) -> tuple[NonProse, ...]:
        rows = [] if self.split.non_prose is None else self.split.non_prose.tolist()
        return tuple(NonProse(start, end, NON_PROSE_KINDS[kind]) for start, end, kind in rows)

    @property
    def markup(self) -> tuple[tuple[int, int, str], ...]:
        """Each span of the source that was not read as it stands, with what was read instead."""
        rows = [] if self.split.edits is None else self.split.edits.tolist()
        return tuple((start, end, chr(new) if new else "") for start, end, new in rows)

    @property
    def word_count(self) -> int:
        return 0 if self.empty else len(self.text.split())

    def quote(self, start: int, end: int) -> str:
        """The prose within a span of the source."""
        [[first, last]] = self.to_prose(np.array([[start, end]], np.int32)).tolist()
        return self.text[first:last]

    def sentence_words(self) -> list[list[Span]]:
        """Where each sentence's words are in `text`."""
        words = [(start, end) for start, end in self.to_prose(self.split.words).tolist()]
        ranges = np.searchsorted(self.split.words[:, 0], self.split.sentences).tolist()
        return [words[first:last] for first, last in ranges]

    def to_prose(self, spans: Spans) -> Spans:
        """Spans of the source as spans of `text`."""
        return np.searchsorted(self._starts, spans).astype(np.int32)

    def to_source(self, spans: Spans) -> Spans:
        """Spans of `text` as spans of the source. An empty one stays empty."""
        starts = np.append(self._starts, len(self.source))[spans[:, 0]]
        ends = np.append(0, self._ends)[spans[:, 1]]
        return np.stack([starts, np.maximum(starts, ends)], axis=1).astype(np.int32)


def with_stand_in(source: str, split: Split) -> Split:
    """A split with no sentence as one that the later steps, which need a sentence, can take."""
    whole = np.array([[0, len(source)]], np.int32)
    split = replace(split, sentences=whole, words=whole, cut=np.array([False]))
    if split.blocks is None:
        return split
    edits = np.array([[0, len(source), ord(_NO_PROSE)]], np.int32)
    return replace(split, blocks=np.zeros((1, 2), np.int32), edits=edits)
