"""Metrics as plain functions on arrays. An undefined figure is NaN."""

from dataclasses import dataclass
from math import nan
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohpipe.scale import Scale

Floats: TypeAlias = NDArray[np.float64]

TIE = 1e-5  # two scores this close are the same score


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


def measure(target: Target, labels: ArrayLike, predictions: ArrayLike) -> dict[str, float]:
    """Every metric that applies to the target.

    Classes are given as indices. In ranking, a row is an original and one permutation of it,
    the prediction is the original's score minus the permutation's, and labels are not read.
    """
    gold, predicted = _floats(labels), _floats(predictions)
    names = metric_names(target)
    if not _usable(predicted) or not (target.task == "ranking" or _usable(gold)):
        return dict.fromkeys(names, nan)
    if target.task == "ranking":
        return {"accuracy": float(ranking_credit(predicted).mean())}
    scores: dict[str, float] = {}
    if target.task == "regression":
        scores["pearson"] = pearson(gold, predicted)
        scores["rmse"] = float(np.sqrt(np.mean((gold - predicted) ** 2)))
    if "accuracy" in names:
        gold_points, points = categories(target, gold), categories(target, predicted)
        scores["accuracy"] = float(np.mean(gold_points == points))
        if "qwk" in names:
            scores["qwk"] = _kappa(gold_points, points)
        if "macro_f1" in names:
            scores["macro_f1"] = _macro_f1(gold_points, points)
    return {name: scores[name] for name in names}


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


def _kappa(gold: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    """1 - observed / expected squared distance; the expectation needs only two moments."""
    expected = gold.var() + predicted.var() + (gold.mean() - predicted.mean()) ** 2
    return float(1 - np.mean((gold - predicted) ** 2) / expected) if expected else nan


def _macro_f1(gold: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    """The mean F1 of the classes that occur on either side, as in scikit-learn."""
    classes = np.union1d(gold, predicted)[:, None]
    is_gold, is_predicted = gold == classes, predicted == classes  # [classes, rows]
    hits = (is_gold & is_predicted).sum(1)
    return float(np.mean(2 * hits / (is_gold.sum(1) + is_predicted.sum(1))))


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _usable(values: Floats) -> bool:
    return values.size > 0 and bool(np.isfinite(values).all())
