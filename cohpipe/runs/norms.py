"""What is usual in a group's training texts, in a few numbers: their subjects, and how closely
their sentences keep together. A new text is flagged where it is far from either."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from cohpipe.evaluation.metrics import Floats

FEWEST_TEXTS = 20  # fewer say too little about what is usual
MOST_TEXTS = 5000
FLAGGED_SHARE = 0.005  # of texts like the training texts, at most, by each test
AXES = 48
FOLDS = 5
DEVIATIONS = 3.0  # the limit is no nearer to the median than this, as few texts show no tail
REACH = 3  # sentences; a long text may move on, so only near ones are compared


@dataclass(frozen=True)
class Norms:
    mean: Floats  # [width], of the texts' mean sentence vectors
    spread: Floats  # [width]
    axes: Floats  # [axes, width], each shortened by the share of noise along it
    most_remoteness: Floats  # a slope and an intercept, on the text's `length`
    least_closeness: Floats  # [1]

    @classmethod
    def of(
        cls, vectors: Floats, lengths: Floats, sentences: Callable[[int], Floats]
    ) -> "Norms | None":
        """From each text's inputs `document`, `length` and `sentences`; None if too few."""
        distinct = np.unique(vectors, axis=0, return_index=True)[1]
        if len(distinct) < FEWEST_TEXTS:
            return None
        some = distinct[:: len(distinct) // MOST_TEXTS + 1]
        norms = _fit(vectors[some])
        closeness = np.array([norms.closeness(sentences(at)) for at in some])
        return replace(
            norms,
            most_remoteness=_most_remoteness(vectors[some], lengths[some]),
            least_closeness=np.array([_least_closeness(closeness[~np.isnan(closeness)])]),
        )

    def remoteness(self, vectors: Floats) -> Floats:
        """The logarithm of what the axes leave unexplained of each vector. That is the Mahalanobis
        distance under probabilistic PCA (Tipping and Bishop 1999), but for a factor."""
        x = (vectors - self.mean) / self.spread
        left = np.square(x).sum(-1) - np.square(x @ self.axes.T).sum(-1)
        return np.asarray(np.log(np.maximum(left, 1e-12)))

    def closeness(self, sentences: Floats) -> float:
        """The mean cosine of near sentences, without what all the training texts have in common.

        It is near 0 for sentences from different texts, and NaN for too few to tell.
        """
        if len(sentences) <= REACH:
            return np.nan
        x = (sentences - self.mean) / self.spread
        x /= np.linalg.norm(x, axis=1, keepdims=True) + 1e-12
        cosines = [(x[gap:] * x[:-gap]).sum(1) for gap in range(1, REACH + 1)]
        return float(np.concatenate(cosines).mean())

    def other_subject(self, vectors: Floats, lengths: Floats) -> NDArray[np.bool_]:
        return np.asarray(self.remoteness(vectors) > np.polyval(self.most_remoteness, lengths))

    def disjointed(self, sentences: Floats) -> bool:
        return bool(self.closeness(sentences) < self.least_closeness[0])

    def to_bytes(self) -> bytes:
        stored = {k: np.ascontiguousarray(v, np.float32) for k, v in vars(self).items()}
        return save({**stored, "axes": stored["axes"].astype(np.float16)})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Norms":
        return cls(**{name: value.astype(np.float64) for name, value in load(content).items()})


def _fit(vectors: Floats) -> Norms:
    """Still without limits."""
    mean, spread = vectors.mean(0), vectors.std(0)
    spread = np.maximum(spread, 0.1 * spread.mean())
    x = (vectors - mean) / spread
    variances, directions = np.linalg.eigh(x.T @ x / len(x))  # the largest last
    count = max(1, min(AXES, min(x.shape) // 4))
    noise = max(0.0, variances[:-count].mean())
    shares = 1 - noise / np.maximum(variances[-count:], noise + 1e-12)
    axes = (directions[:, -count:] * np.sqrt(shares)).T
    return Norms(mean, spread, axes, np.array([0, np.inf]), np.array([-np.inf]))


def _most_remoteness(vectors: Floats, lengths: Floats) -> Floats:
    """From texts that were held out of the fit, as the axes explain their own texts too well."""
    folds, held_out = np.arange(len(vectors)) % FOLDS, np.empty(len(vectors))
    for own in (folds == fold for fold in range(FOLDS)):
        held_out[own] = _fit(vectors[~own]).remoteness(vectors[own])
    # A short text's vector is the mean of few sentences, and so lies further out.
    slope = min(0.0, np.cov(lengths, held_out)[0, 1] / (lengths.var(ddof=1) + 1e-3))
    shares = [0.16, 0.5, 0.84, 1 - FLAGGED_SHARE]
    low, middle, high, tail = np.quantile(held_out - slope * lengths, shares)
    return np.array([slope, max(tail, middle + DEVIATIONS * (high - low) / 2)])


def _least_closeness(closeness: Floats) -> float:
    """Rare among the training texts, and under half of what is usual."""
    if len(closeness) < FEWEST_TEXTS:
        return -np.inf
    tail, middle = np.quantile(closeness, [FLAGGED_SHARE, 0.5])
    return float(min(tail, middle / 2))
