"""A page's lines in the order of reading. That of drawing is kept wherever the layout allows it."""

import heapq
from collections.abc import Sequence
from itertools import pairwise

from cohpipe.corpora.formats.pdf_pages import PrintedLine

_FEWEST_IN_COLUMN = 3  # lines


def in_reading_order(lines: Sequence[PrintedLine]) -> list[PrintedLine]:
    """No line comes before one that stands above it."""
    import numpy as np

    rights = [line.right for line in lines]
    for at, (above, line) in enumerate(pairwise(lines), 1):
        if (
            0 < line.top - above.top < 2.5 * line.size
            and abs(line.left - above.left) < 4 * line.size
        ):
            rights[at] = max(line.right, above.right)  # a paragraph's last line may be short
    left, right, top = map(np.array, ([x.left for x in lines], rights, [x.top for x in lines]))

    def below(at: int) -> list[int]:
        under = top > top[at] + 0.6 * lines[at].size
        return [*np.flatnonzero(under & (left < right[at]) & (right > left[at])).tolist()]

    waiting = np.zeros(len(lines), int)
    for at in range(len(lines)):
        waiting[below(at)] += 1
    columns = _columns(lines)
    ready = sorted((columns[at], at) for at in range(len(lines)) if not waiting[at])
    ordered = []
    while ready:
        _, at = heapq.heappop(ready)
        ordered.append(lines[at])
        waiting[freed := np.array(below(at), int)] -= 1
        for each in freed[waiting[freed] == 0].tolist():
            heapq.heappush(ready, (columns[each], each))
    return ordered


def _columns(lines: Sequence[PrintedLine]) -> list[bool]:
    """Which lines are in the right-hand one of two columns of prose, if that is drawn first, or
    line by line with the other. A table is drawn cell by cell, and stays so."""
    edges = [edge for line in lines for edge in (line.left, line.right)] or [0]
    middle = (min(edges) + max(edges)) / 2
    wordy = [
        x for x in lines if len(x.text.split()) > 3 and not x.left < middle - 10 < x.right - 20
    ]
    sides = [line.left > middle - 10 for line in wordy]
    run_on = (
        sum(x.text[0].islower() for x, on in zip(wordy, sides, strict=True) if on == side)
        for side in (False, True)
    )
    is_prose = min(run_on) >= max(_FEWEST_IN_COLUMN - 1, len(wordy) / 8)
    alternates = sum(a != b for a, b in pairwise(sides)) > 0.7 * len(sides)
    return [is_prose and (sides[0] or alternates) and line.left > middle - 10 for line in lines]
