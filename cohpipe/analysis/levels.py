"""The score levels that a report counts documents by, and the confusion between them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.evaluation.metrics import Floats, to_points
from cohpipe.scale import Scale

MOST_LEVELS = 13  # a longer scale is cut into bands, so that a confusion matrix can be read
BANDS = 10
NO_LEVEL = -1


@dataclass(frozen=True)
class Levels:
    """Classes, the points of a scale, or bands of its points."""

    names: tuple[str, ...] = ()
    scale: Scale | None = None  # without one, values are the classes' indices
    band: int = 1  # points in each level

    @classmethod
    def of_scale(cls, scale: Scale) -> "Levels":
        band = 1 if scale.points <= MOST_LEVELS else math.ceil(scale.points / BANDS)
        names = []
        for first in range(0, scale.points, band):
            ends = dict.fromkeys((first, min(first + band, scale.points) - 1))
            names.append(" to ".join(f"{scale.point(end):z.15g}" for end in ends))
        return cls(tuple(names), scale, band)

    def index(self, values: Floats) -> NDArray[np.int64]:
        """Each value's place in `names`, or NO_LEVEL."""
        known = np.nan_to_num(values)
        found = to_points(known, self.scale) // self.band if self.scale else np.rint(known)
        has_level = np.isfinite(values) & (found >= 0) & (found < len(self.names))
        return np.where(has_level, found, NO_LEVEL).astype(np.int64)


def confusion(labels: Floats, predictions: Floats, levels: Levels) -> NDArray[np.int64]:
    """Counts [label, prediction], with the unused levels too."""
    counts = np.zeros((len(levels.names), len(levels.names)), dtype=np.int64)
    gold, predicted = levels.index(labels), levels.index(predictions)
    both = (gold != NO_LEVEL) & (predicted != NO_LEVEL)
    np.add.at(counts, (gold[both], predicted[both]), 1)
    return counts
