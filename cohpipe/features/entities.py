"""The entity grid (Barzilay and Lapata 2008) and entity graph (Guinaudeau and Strube 2013)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

ROLES = 4  # absent, other, object, subject

Grid = dict[str, dict[int, int]]  # entity -> sentence -> role; absences are left out


def entity_grid(mentions: Iterable[tuple[str, int, int]]) -> Grid:
    """From (entity, sentence, role). An entity takes its highest role in each sentence."""
    grid: Grid = {}
    for entity, sentence, role in mentions:
        if entity:
            column = grid.setdefault(entity, {})
            column[sentence] = max(role, column.get(sentence, 0))
    return grid


def transition_frequencies(grid: Grid, sentences: int) -> NDArray[np.float32]:
    """The share of each role transition of length 2, then of length 3, read as base-4 numbers."""
    shares = []
    for length in (2, 3):
        places = max(sentences - length + 1, 0)
        counts = [0] * ROLES**length
        for column in grid.values():
            for start in {sentence - back for sentence in column for back in range(length)}:
                if 0 <= start < places:
                    code = 0
                    for sentence in range(start, start + length):
                        code = code * ROLES + column.get(sentence, 0)
                    counts[code] += 1
        total = places * len(grid)
        counts[0] = total - sum(counts)
        shares += [count / max(total, 1) for count in counts]
    return np.array(shares, dtype=np.float32)


def mean_out_degree(grid: Grid, sentences: int) -> float:
    """Each shared entity links two sentences with weight 1 / distance."""
    total = 0.0
    for column in grid.values():
        if len(column) > 1:
            places = np.sort(list(column))
            for later in range(1, len(places)):
                total += float((1 / (places[later] - places[:later])).sum())
    return total / sentences
