"""Each metric as a function of weighted sums, so that a resample costs one matrix product.

`row_terms` gives what each row adds to the sums; `from_sums` turns sums into the metric. With
whole weights, the result is `measure` on the rows repeated that many times.
"""

import numpy as np

from cohpipe.evaluation.metrics import Floats, Target, categories, is_constant, ranking_credit
from cohpipe.evaluation.outcomes import defined_mean

_NO_VARIANCE = 1e-10  # what cancellation can leave of a variance of zero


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
        if metric == "macro_f1":
            twice_hits, occurrences = np.split(sums, 2)
            return defined_mean(twice_hits / occurrences, axis=0)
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
