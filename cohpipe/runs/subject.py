"""A small summary of what a group's training texts are about, to tell when a text is not.

The texts' mean sentence vectors lie near a few axes. A text's remoteness is how much of its vector
those axes leave unexplained: the Mahalanobis distance under probabilistic PCA (Tipping and Bishop
1999). The limit comes from texts that were held out of the fit.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

Floats = NDArray[np.float64]

FEWEST_TEXTS = 20  # fewer say too little about what is usual
MOST_TEXTS = 5000
AXES = 48
FOLDS = 5
FLAGGED_SHARE = 0.005  # of texts like the training texts, at most
DEVIATIONS = 3.0  # the limit is no nearer to the median than this, as few texts show no tail


@dataclass(frozen=True)
class Subject:
    mean: Floats  # [width]
    spread: Floats  # [width]
    axes: Floats  # [axes, width], each shortened by the share of noise along it
    limit: Floats  # the most remoteness of a usual text, as slope and intercept on its length

    @classmethod
    def of(cls, vectors: Floats, lengths: Floats) -> "Subject | None":
        """From the inputs `document` [texts, width] and `length` [texts]; None if too few."""
        distinct = np.unique(vectors, axis=0, return_index=True)[1]
        if len(distinct) < FEWEST_TEXTS:
            return None
        some = distinct[:: len(distinct) // MOST_TEXTS + 1]
        vectors, lengths = vectors[some], lengths[some]
        folds, held_out = np.arange(len(some)) % FOLDS, np.empty(len(some))
        for own in (folds == fold for fold in range(FOLDS)):
            held_out[own] = _fit(vectors[~own]).remoteness(vectors[own])
        # A short text's vector is the mean of few sentences, and so lies further out.
        slope = min(0.0, np.cov(lengths, held_out)[0, 1] / (lengths.var(ddof=1) + 1e-3))
        rest = held_out - slope * lengths
        low, middle, high, tail = np.quantile(rest, [0.16, 0.5, 0.84, 1 - FLAGGED_SHARE])
        limit = max(tail, middle + DEVIATIONS * (high - low) / 2)
        return replace(_fit(vectors), limit=np.array([slope, limit]))

    def remoteness(self, vectors: Floats) -> Floats:
        x = (vectors - self.mean) / self.spread
        left = np.square(x).sum(-1) - np.square(x @ self.axes.T).sum(-1)
        return np.asarray(np.log(np.maximum(left, 1e-12)))

    def unlike(self, vectors: Floats, lengths: Floats) -> NDArray[np.bool_]:
        return np.asarray(self.remoteness(vectors) > np.polyval(self.limit, lengths))

    def to_bytes(self) -> bytes:
        return save({k: np.ascontiguousarray(v, np.float32) for k, v in vars(self).items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Subject":
        return cls(**{name: value.astype(np.float64) for name, value in load(content).items()})


def _fit(vectors: Floats) -> Subject:
    mean, spread = vectors.mean(0), vectors.std(0)
    spread = np.maximum(spread, 0.1 * spread.mean())
    x = (vectors - mean) / spread
    variances, directions = np.linalg.eigh(x.T @ x / len(x))  # the largest last
    count = max(1, min(AXES, min(x.shape) // 4))
    noise = max(0.0, variances[:-count].mean())
    shares = 1 - noise / np.maximum(variances[-count:], noise + 1e-12)
    return Subject(mean, spread, (directions[:, -count:] * np.sqrt(shares)).T, np.zeros(2))
