"""Agreement with raters. `ratings` is [documents, raters], with NaN for a blank."""

from dataclasses import asdict, dataclass
from itertools import combinations
from math import nan

import numpy as np

from cohpipe.analysis.held_out import HeldOut, Panel, Row
from cohpipe.corpora.cells import number
from cohpipe.evaluation.metrics import Floats, to_points
from cohpipe.scale import Scale


@dataclass(frozen=True)
class Agreement:
    documents: int
    qwk: float = nan
    exact: float = nan
    adjacent: float = nan  # at most one point apart, so it includes exact agreement


def rater_rows(held: HeldOut, panel: Panel, ratings: Floats) -> list[Row]:
    """Both agreements are taken on the documents that have several ratings.

    The model has no row where the ratings are on another scale than its labels.
    """
    own = panel.members & np.isfinite(held.grade) & np.isfinite(ratings).any(axis=1)
    ratings, sides = ratings[own], [each[own] for each in (held.label, held.prediction, held.grade)]
    several = np.isfinite(ratings).sum(axis=1) > 1
    if not several.any():
        return []
    if classes := held.run.record.classes if held.run.record.task == "classification" else ():
        values = [number(name) for name in classes]
        points = np.arange(1.0, len(classes) + 1) if None in values else np.array(values)
        sides = [points[each.astype(np.intp)] for each in sides]
    labels, predictions, grades = sides
    scale = rating_scale(ratings, panel.scale or Scale(1, len(classes), 1))

    def row(pair: str, agreement: Agreement, explained: float | None = None) -> Row:
        return {"group": panel.name, "pair": pair, **asdict(agreement), "prmse": explained}

    rows = [row("rater to rater", rater_agreement(ratings[several], scale))]
    if abs(np.mean(np.nanmean(ratings, axis=1) - labels)) <= max(labels.std() / 2, scale.step / 2):
        agreement = model_agreement(grades[several], ratings[several], scale)
        rows.append(row("model to rater", agreement, prmse(predictions, ratings)))
    return rows


def rating_scale(ratings: Floats, fallback: Scale) -> Scale:
    """The points that the raters used. Labels that are their mean or sum have finer steps."""
    used = np.unique(ratings[np.isfinite(ratings)])
    if len(used) < 2:
        return fallback
    step = float(np.diff(used).min())
    steps = (used - used[0]) / step
    if step < fallback.step / 10 or not np.allclose(steps, np.rint(steps), atol=1e-6):
        step = fallback.step
    return Scale(float(used[0]), float(used[-1]), step)


def rater_agreement(ratings: Floats, scale: Scale) -> Agreement:
    """Over all pairs of raters; with two raters, the usual figures."""
    first, second = np.array([*combinations(range(ratings.shape[1]), 2)]).T
    return _agreement(ratings[:, first], ratings[:, second], scale)


def model_agreement(predictions: Floats, ratings: Floats, scale: Scale) -> Agreement:
    """The rounded prediction against each single rating."""
    return _agreement(np.broadcast_to(predictions[:, None], ratings.shape), ratings, scale)


def prmse(predictions: Floats, ratings: Floats) -> float:
    """1 - MSE / variance, both of the true score, which is the mean of endlessly many raters.

    Loukina et al. (2020). Documents with one rating count too, but some must have two: the
    raters' error variance is estimated from those.
    """
    counts = np.isfinite(ratings).sum(axis=1)
    predictions, ratings, counts = (each[counts > 0] for each in (predictions, ratings, counts))
    documents, total = len(counts), counts.sum()
    if documents < 2 or total == documents:
        return nan
    means = np.nanmean(ratings, axis=1)
    noise = np.nansum((ratings - means[:, None]) ** 2) / (total - documents)
    between = counts @ (means - np.nanmean(ratings)) ** 2
    variance = (between - (documents - 1) * noise) / (total - counts @ counts / total)
    error = (counts @ (means - predictions) ** 2 - documents * noise) / total
    return float(1 - error / variance) if variance > 1e-12 * np.nanvar(ratings) else nan


def _agreement(a: Floats, b: Floats, scale: Scale) -> Agreement:
    """From [documents, pairs]. A document counts once, however many pairs it has."""
    both = np.isfinite(a) & np.isfinite(b)
    pairs = both.sum(axis=1)
    if not (documents := int(np.count_nonzero(pairs))):
        return Agreement(0)
    weights = 1 / (np.repeat(pairs, pairs) * documents)
    x, y = to_points(a[both], scale), to_points(b[both], scale)
    expected = weights @ x**2 + weights @ y**2 - 2 * (weights @ x) * (weights @ y)
    return Agreement(
        documents,
        qwk=float(1 - weights @ (x - y) ** 2 / expected) if expected > 1e-9 else nan,
        exact=float(weights @ (x == y)),
        adjacent=float(weights @ (np.abs(x - y) <= 1)),
    )
