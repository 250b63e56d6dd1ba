"""All that is known of a passage before any trained weight reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.models.mentions import Entities, follow_entities
from cohpipe.ready.passage import Passage
from cohpipe.text.stems import WORD, is_content
from cohpipe.text.words import Span

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

COMPARED_CHANNELS = 256  # of the encoder's, which are enough to compare words by


@dataclass(frozen=True)
class Evidence:
    passage: Passage
    offsets: Sequence[NDArray[np.int32]]  # for each line, its subwords' spans
    states: NDArray[np.float16]  # [subwords, width]: the encoder's, standardised

    @cached_property
    def entities(self) -> Entities:
        return follow_entities(self.passage.lines)

    @cached_property
    def _characters(self) -> Indices:
        return np.cumsum([0, *(len(text) + 1 for text in self.passage.texts)])

    @cached_property
    def _subwords(self) -> tuple[Indices, Indices]:
        """Each line's first subword, and where each subword ends if the lines are joined."""
        pairs = zip(self.offsets, self._characters, strict=False)
        ends = np.concatenate([own[:, 1] + start for own, start in pairs])
        return np.cumsum([0, *map(len, self.offsets)]), ends

    def subwords(self, lines: Sequence[int], spans: Sequence[Span]) -> Indices:
        """[spans, 2]: the first and the last subword of each span of a line."""
        at, (firsts, ends) = np.array(lines, np.int64), self._subwords
        joined = np.array(spans, np.int64).reshape(-1, 2) + self._characters[at, None]
        found = np.searchsorted(ends, joined + np.array([1, 0]))
        return np.sort(found.clip(firsts[at, None], firsts[at + 1, None] - 1))

    @cached_property
    def content(self) -> list[Floats]:
        """For each line, a unit vector for each content word, or for each word if it has none."""
        found, states = [], self.states[:, :COMPARED_CHANNELS]
        for at, text in enumerate(self.passage.texts):
            words = list(WORD.finditer(text))
            spans = [w.span() for w in words if is_content(w[0])] or [(0, len(text))]
            ranges = self.subwords([at] * len(spans), spans).tolist()
            found.append(unit(np.stack([states[a : b + 1].sum(0, np.float32) for a, b in ranges])))
        return found

    @cached_property
    def meanings(self) -> Floats:
        """[lines, width]: the unit mean of each line's content words."""
        return unit(np.stack([words.mean(0) for words in self.content]))

    def covered(self, line: int, by: Sequence[int]) -> Floats:
        """For each content word of a line, its cosine with the nearest word of other lines."""
        others = np.concatenate([self.content[other] for other in by])
        return np.asarray((self.content[line] @ others.T).max(1))


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9))
