"""Metrics as plain functions on arrays. An undefined figure is NaN.

Each is a function of weighted sums, so that a resample costs one matrix product: `row_terms` gives
what each row adds to the sums, and `from_sums` turns those into the metric.
"""

from dataclasses import dataclass
from math import nan
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohpipe.scale import Scale

Floats: TypeAlias = NDArray[np.float64]

TIE = 1e-5  # two scores this close are the same score
_NO_VARIANCE = 1e-10  # what cancellation can leave of a variance of zero


@dataclass(frozen=True)
class Target:
    """What a model predicts, which settles the metrics that apply."""

    task: Literal["regression", "classification", "ranking"]
    scale: Scale | None = None
    classes: int = 0
    ordered: bool = False


def metric_names(target: Target) -> tuple[str, ...]:
    """The metrics that apply to a target, the main one first."""
    if target.task == "regression":
        return ("pearson", "rmse", "qwk", "accuracy") if target.scale else ("pearson", "rmse")
    if target.task == "classification":
        return ("accuracy", "macro_f1", "qwk") if target.ordered else ("accuracy", "macro_f1")
    return ("accuracy",)


def main_metric(target: Target) -> str:
    """The metric that chooses the epoch and leads a table; higher is better."""
    return metric_names(target)[0]


def measure(
    target: Target, labels: ArrayLike, predictions: ArrayLike, only: str | None = None
) -> dict[str, float]:
    """Every metric that applies to the target.

    Classes are given as indices. In ranking, a row is an original and one permutation of it,
    the prediction is the original's score minus the permutation's, and labels are not read.
    """
    gold, predicted = _floats(labels), _floats(predictions)

    def value(metric: str) -> float:
        if metric == "pearson":
            return pearson(gold, predicted)
        terms = row_terms(target, metric, gold, predicted) if predicted.size else None
        return nan if terms is None else float(from_sums(metric, terms.sum(0)[:, None])[0])

    return {metric: value(metric) for metric in metric_names(target) if only in (None, metric)}


def pearson(a: ArrayLike, b: ArrayLike) -> float:
    """Pearson's r; NaN if either side is constant."""
    x, y = _floats(a), _floats(b)
    if not (_usable(x) and _usable(y)) or is_constant(x) or is_constant(y):
        return nan
    covariance = np.mean((x - x.mean()) * (y - y.mean()))
    return float(np.clip(covariance / (x.std() * y.std()), -1, 1))


def rescaling(labels: ArrayLike, predictions: ArrayLike) -> tuple[float, float]:
    """The slope and the intercept that give predictions the labels' mean and spread."""
    gold, predicted = np.asarray(labels), np.asarray(predictions)
    slope = float(gold.std() / predicted.std()) if predicted.std() > 1e-9 * gold.std() > 0 else 1.0
    return slope, float(gold.mean() - slope * predicted.mean())


def to_points(values: ArrayLike, scale: Scale) -> NDArray[np.int64]:
    """The index of the point that `Scale.nearest` gives for each value."""
    steps = (np.clip(_floats(values), scale.low, scale.high) - scale.low) / scale.step
    return np.minimum((steps + 0.5).astype(np.int64), scale.points - 1)


def categories(target: Target, values: Floats) -> NDArray[np.int64]:
    """Each value's point on the scale in a regression, else its class."""
    if target.task == "regression" and target.scale:
        return to_points(values, target.scale)
    return np.rint(values).astype(np.int64)


def ranking_credit(margins: Floats) -> Floats:
    """1 where the original scores higher, 0 where the permutation does, and half for a tie."""
    return np.where(margins > TIE, 1.0, np.where(margins < -TIE, 0.0, 0.5))


def is_constant(values: Floats) -> bool:
    """Whether the values differ by no more than float32's rounding, which models compute in.

    They do so around the labels' mean, so an offset such as 1e9 adds only float64's rounding.
    """
    size = abs(values.mean())
    return bool(values.std() <= 1e-6 * min(size, 100) + 1e-14 * size + 1e-15)


def row_terms(target: Target, metric: str, labels: Floats, predictions: Floats) -> Floats | None:
    """[rows, terms] for one model's rows, or None if no weights can make the metric defined."""
    if not np.isfinite(predictions).all():
        return None
    if target.task == "ranking":
        return _with_count(ranking_credit(predictions))
    if not np.isfinite(labels).all():
        return None
    if metric == "rmse":
        return _with_count((labels - predictions) ** 2)
    if metric == "pearson":
        if is_constant(labels) or is_constant(predictions):
            return None
        # Standardised first, since the squares of large values would cancel.
        x, y = ((side - side.mean()) / side.std() for side in (labels, predictions))
        return _with_count(x, y, x * x, y * y, x * y)
    gold, predicted = categories(target, labels), categories(target, predictions)
    if metric == "accuracy":
        return _with_count((gold == predicted).astype(np.float64))
    if metric == "qwk":
        x, y = gold.astype(np.float64), predicted.astype(np.float64)
        return _with_count(x, y, x * x, y * y, x * y)
    classes = np.union1d(gold, predicted)
    is_gold = (gold[:, None] == classes).astype(np.float64)
    is_predicted = (predicted[:, None] == classes).astype(np.float64)
    return np.hstack([2 * is_gold * is_predicted, is_gold + is_predicted])


def from_sums(metric: str, sums: Floats) -> Floats:
    """The metric for each column of `sums` [terms, resamples]; NaN where it is undefined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if metric == "macro_f1":  # over the classes that occur on either side
            twice_hits, occurrences = np.split(sums, 2)
            return np.asarray(np.nansum(twice_hits / occurrences, 0) / np.sum(occurrences > 0, 0))
        means = sums[1:] / sums[0]
        if metric == "accuracy":
            return np.asarray(means[0])
        if metric == "rmse":
            return np.asarray(np.sqrt(means[0]))
        x, y, xx, yy, xy = means
        if metric == "qwk":
            expected = xx + yy - 2 * x * y
            return np.where(expected > _NO_VARIANCE, 1 - (xx + yy - 2 * xy) / expected, np.nan)
        var_x, var_y = xx - x * x, yy - y * y
        varies = np.minimum(var_x, var_y) > _NO_VARIANCE
        return np.where(varies, (xy - x * y) / np.sqrt(var_x * var_y), np.nan)


def _with_count(*columns: Floats) -> Floats:
    return np.column_stack([np.ones(len(columns[0])), *columns])


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _usable(values: Floats) -> bool:
    return values.size > 0 and bool(np.isfinite(values).all())
