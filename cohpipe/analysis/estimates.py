"""Means, shares and correlations with 95% intervals. An undefined figure is NaN."""

from math import atanh, isnan, nan, sqrt, tanh
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cohpipe.evaluation.metrics import is_constant, pearson

_Z = 1.959963984540054
_NOTHING_LEFT = 1e-6  # of a standardised variable, once the controls have explained all of it


class Estimate(NamedTuple):
    value: float = nan
    low: float = nan
    high: float = nan

    def named(self, name: str) -> dict[str, float]:
        """As three cells of a table's row."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def mean_of(values: ArrayLike) -> Estimate:
    """With Student's interval."""
    x = np.asarray(values, dtype=np.float64)
    if len(x) < 2:
        return Estimate(float(x[0]) if len(x) else nan)
    from scipy import stats  # slow to import, and most commands never need it

    mean, reach = float(x.mean()), stats.t.ppf(0.975, len(x) - 1) * x.std(ddof=1) / sqrt(len(x))
    return Estimate(mean, mean - float(reach), mean + float(reach))


def share_of(hits: ArrayLike) -> Estimate:
    """With Wilson's interval, which stays between 0 and 1 in a small group."""
    x = np.asarray(hits, dtype=np.float64)
    if not (n := len(x)):
        return Estimate()
    share, weight = float(x.mean()), n + _Z**2
    centre = (n * share + _Z**2 / 2) / weight
    reach = _Z * sqrt(n * share * (1 - share) + _Z**2 / 4) / weight
    return Estimate(share, max(centre - reach, 0.0), min(centre + reach, 1.0))


def correlation(a: ArrayLike, b: ArrayLike, given: ArrayLike | None = None) -> Estimate:
    """Pearson's r with Fisher's interval, on the rows that have every value.

    With `given` [rows, controls] it is the partial correlation: that of what a linear fit on the
    controls leaves of either side.
    """
    columns = np.column_stack([a, b] if given is None else [a, b, given]).astype(np.float64)
    columns = columns[np.isfinite(columns).all(axis=1)]
    if len(columns) < 3 or is_constant(columns[:, 0]) or is_constant(columns[:, 1]):
        return Estimate()
    columns = columns[:, [not is_constant(column) for column in columns.T]]
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    pair, controls, rank = columns[:, :2], columns[:, 2:], 0
    if controls.size:
        weights, _, found, _ = np.linalg.lstsq(controls, pair)
        pair, rank = pair - controls @ weights, int(found)
    freedom = len(pair) - 3 - rank
    r = pearson(*pair.T) if freedom >= 0 and pair.std(axis=0).min() > _NOTHING_LEFT else nan
    if isnan(r) or freedom < 1:
        return Estimate(r)
    if abs(r) == 1:
        return Estimate(r, r, r)
    return Estimate(r, *(tanh(atanh(r) + side * _Z / sqrt(freedom)) for side in (-1, 1)))
