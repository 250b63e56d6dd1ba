"""Means, shares and correlations with 95% intervals. An undefined figure is NaN."""

from math import atanh, isnan, nan, sqrt, tanh
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohpipe.evaluation.metrics import Floats, is_constant, pearson

Clusters: TypeAlias = NDArray[np.int64] | None  # equal for rows that are not independent

_Z = 1.959963984540054
_NOTHING_LEFT = 1e-6  # of a standardised variable, once the controls have explained all of it


class Estimate(NamedTuple):
    value: float = nan
    low: float = nan
    high: float = nan

    def named(self, name: str) -> dict[str, float]:
        """As three cells of a table's row."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def mean_of(values: ArrayLike, clusters: Clusters = None) -> Estimate:
    """With Student's interval."""
    x = np.asarray(values, dtype=np.float64)
    if len(x) < 2:
        return Estimate(float(x[0]) if len(x) else nan)
    effect, quantile = _clustering(x, np.arange(len(x)) if clusters is None else clusters)
    mean, reach = float(x.mean()), quantile * float(x.std(ddof=1)) * sqrt(effect / len(x))
    return Estimate(mean, mean - reach, mean + reach)


def share_of(hits: ArrayLike, clusters: Clusters = None) -> Estimate:
    """With Wilson's interval, which stays between 0 and 1 in a small group."""
    x = np.asarray(hits, dtype=np.float64)
    if not len(x):
        return Estimate()
    effect, z = _clustering(x, clusters)
    share, n = float(x.mean()), len(x) / effect
    centre = (n * share + z**2 / 2) / (n + z**2)
    reach = z * sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return Estimate(share, max(centre - reach, 0.0), min(centre + reach, 1.0))


def correlation(
    a: ArrayLike, b: ArrayLike, given: ArrayLike | None = None, clusters: Clusters = None
) -> Estimate:
    """Pearson's r with Fisher's interval, on the rows that have every value.

    With `given` [rows, controls] it is the partial correlation: that of what a linear fit on the
    controls leaves of either side.
    """
    columns = np.column_stack([a, b] if given is None else [a, b, given]).astype(np.float64)
    whole = np.isfinite(columns).all(axis=1)
    columns = columns[whole]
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
    x, y = (pair / pair.std(axis=0)).T
    influence = x * y - r * (x * x + y * y) / 2
    effect, z = _clustering(influence, None if clusters is None else clusters[whole])
    return Estimate(r, *(tanh(atanh(r) + side * z * sqrt(effect / freedom)) for side in (-1, 1)))


def _clustering(influence: Floats, clusters: Clusters) -> tuple[float, float]:
    """How many times clusters widen a figure's variance, and the quantile that their number asks.

    `influence` is what each row adds to the figure. One cluster gives no interval.
    """
    if clusters is None:
        return 1.0, _Z
    from scipy import stats  # slow to import, and most commands never need it

    centred = influence - influence.mean()
    sums = np.bincount(np.unique(clusters, return_inverse=True)[1], centred)
    if len(sums) < 2:
        return 1.0, nan
    apart = len(centred) * centred.var(ddof=1)
    effect = len(sums) * sums.var(ddof=1) / apart if apart else 1.0
    return max(float(effect), 1.0), float(stats.t.ppf(0.975, len(sums) - 1))
