"""A document in the pieces that are judged alone: its sections, and parts of the long ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from zlib import crc32

import numpy as np

from cohpipe.files import fingerprint
from cohpipe.ready.models.overlap import plain_words
from cohpipe.ready.passage import Line, Passage

LONGEST, SHORTEST = 48, 12  # lines: of any piece, and of a part of a section
BEFORE, AFTER = 4, 2  # the lines of its section that a part is read with


@dataclass(frozen=True)
class Piece:
    passage: Passage
    judged: range  # of its lines; the others are context

    @cached_property
    def key(self) -> str:
        """The same wherever in a document it stands."""
        lines = [vars(line) | {"sentence": 0, "written_as": 0} for line in self.passage.lines]
        return fingerprint([lines, self.judged.start, self.judged.stop])


def pieces(passage: Passage) -> Iterator[Piece]:
    """Each line is judged in one of them. A section's first line carries its heading."""
    starts = [at for at, line in enumerate(passage.lines) if line.after == "heading" or not at]
    for start, end in pairwise([*starts, len(passage.lines)]):
        first = replace(passage.lines[start], starts_paragraph=False)  # as a text begins
        yield from _parts((first, *passage.lines[start + 1 : end]))


def _parts(lines: tuple[Line, ...]) -> Iterator[Piece]:
    """A part also gets the section's earlier lines that it copies, however far back they are."""
    first_with = dict[tuple[str, ...], int]()
    twins = [first_with.setdefault(plain_words(line.text), at) for at, line in enumerate(lines)]
    for start, end in pairwise(_cuts(lines)):
        near = max(start - BEFORE, 0)
        before = [*sorted({at for at in twins[start:end] if at < near}), *range(near, start)]
        read = (*(lines[at] for at in before), *lines[start : end + AFTER])
        yield Piece(Passage(read), range(len(before), len(before) + end - start))


def _cuts(lines: Sequence[Line]) -> list[int]:
    """A stretch that is too long is cut before the paragraph, or else the line, with the lowest
    hash. Cuts at fixed distances would all move when a sentence is added."""
    within = np.array([not line.starts_paragraph for line in lines], np.int64)
    ranks = (within << 32) + np.array([crc32(line.text.encode()) for line in lines])
    cuts, waiting = [0], [len(lines)]
    while waiting:
        start, end = cuts[-1] + SHORTEST, waiting[-1]
        if end - cuts[-1] > LONGEST:
            waiting.append(start + int(ranks[start : end - SHORTEST + 1].argmin()))
        else:
            cuts.append(waiting.pop())
    return cuts
