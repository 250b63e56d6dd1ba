"""Semantic consistency (Jeon and Strube 2022, section 5.2)."""

import numpy as np
from numpy.typing import ArrayLike

EXTREME_BELOW, EXTREME_ABOVE = 0.05, 0.75


def semantic_consistency(similarities: ArrayLike, theta: float) -> float:
    """1 - count(similarity < theta) / number of foci. There is one more focus than similarities."""
    values = np.asarray(similarities)
    return 1 - int(np.sum(values < theta)) / (len(values) + 1)


def pooled_theta(means: ArrayLike, sentences: ArrayLike) -> float | None:
    """The mean of all similarities, from each text's mean and its number of sentences."""
    counts = np.maximum(np.asarray(sentences) - 2, 0)
    if not counts.any():
        return None
    return float(np.average(np.asarray(means)[counts > 0], weights=counts[counts > 0]))
