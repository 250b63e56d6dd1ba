"""Whether a difference between two runs is more than chance. See docs/statistics.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, inf, log10

import numpy as np
from numpy.typing import ArrayLike

from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.bootstrap import sampling_errors
from cohpipe.evaluation.metrics import Floats
from cohpipe.evaluation.outcomes import Outcomes, seed_scores

_RANGES = {"rmse": (0.0, inf), "pearson": (-1.0, 1.0), "qwk": (-1.0, 1.0)}  # else 0 to 1
_DIGITS = 12  # past these, equal scores differ by the order in which they were summed
ENOUGH_CLUSTERS = 20  # for an interval to hold its 95%
POOLED_GAP = 0.05  # between a figure within folds and the pooled one, before it needs a warning


@dataclass(frozen=True)
class Difference:
    """Run a's mean score minus run b's. What is undefined is None."""

    difference: float | None
    interval: tuple[float, float] | None  # 95%, over documents and seeds
    p_bootstrap: float | None  # two-sided, from the same draws as the interval
    p_seeds: float | None  # the papers' two-sample t-test, which takes the documents as fixed


def compare_pair(
    a: Outcomes, b: Outcomes, metric: str, *, resamples: int = 2000, seed: int = 0
) -> Difference:
    """Compare two runs on the same documents and folds. Their seeds may differ."""
    scores_a, scores_b = _scores(a, metric), _scores(b, metric)
    if not (len(scores_a) and len(scores_b)):
        return Difference(None, None, None, None)
    size = max(scores_a.max(), scores_b.max()) if metric == "rmse" else 1  # in the labels' unit
    digits = _DIGITS - floor(log10(size or 1))
    difference = round(float(scores_a.mean() - scores_b.mean()), digits)
    p_seeds = _two_sample_p(scores_a, scores_b)
    errors = sampling_errors([a, b], [1, -1], metric, resamples, seed)
    if errors is None:
        return Difference(difference, None, None, p_seeds)
    draws = np.round(difference + errors, digits)
    beyond = min(np.sum(draws <= 0), np.sum(draws >= 0))
    p_bootstrap = min(1.0, float(2 * (beyond + 1) / (len(draws) + 1)))
    low, high = _RANGES.get(metric, (0.0, 1.0))
    return Difference(difference, _middle(draws, low - high, high - low), p_bootstrap, p_seeds)


def interval(
    outcomes: Outcomes, metric: str, *, resamples: int = 2000, seed: int = 0
) -> tuple[float, float] | None:
    """The 95% interval of one run's mean score, over documents and seeds."""
    scores = _scores(outcomes, metric)
    errors = sampling_errors([outcomes], [1], metric, resamples, seed) if len(scores) else None
    if errors is None:
        return None
    return _middle(scores.mean() + errors, *_RANGES.get(metric, (0.0, 1.0)))


def cautions(outcomes: Outcomes, metric: str) -> list[str]:
    """What a reader must know before trusting a run's score on `metric` and its interval."""
    found = []
    within, pooled = _scores(outcomes, metric), _scores(outcomes.pooled(), metric)
    if len(within) and len(pooled):
        a, b = float(within.mean()), float(pooled.mean())
        if abs(a - b) > POOLED_GAP * (b if metric == "rmse" else 1):
            found.append(
                f"The {metric} is {a:z.3f} within folds but {b:z.3f} with all folds pooled: the "
                "folds differ in level or in size, which an average of folds hides. Trust the "
                "pooled figure where scores must be comparable between folds."
            )
    return [*found, *filter(None, [too_few_clusters(outcomes)])]


def too_few_clusters(outcomes: Outcomes) -> str | None:
    if not outcomes.clustered or (worth := round(outcomes.effective_units)) >= ENOUGH_CLUSTERS:
        return None
    count = len(np.unique(outcomes.unit))
    uneven = f", so uneven that they count as {worth}" * (count >= ENOUGH_CLUSTERS)
    return (
        f"The test documents form {count} cluster{'s' * (count > 1)} of --fold-by{uneven}. "
        f"That is too few: with under {ENOUGH_CLUSTERS}, an interval is only a rough guide."
    )


def one_sample_p(scores: ArrayLike, value: float) -> float | None:
    """The papers' test of reproducibility: a t-test of the seeds' scores against one figure."""
    defined = _defined(scores)
    if len(defined) < 2 or not _varies(defined):
        return None
    from scipy import stats  # slow to import, and most commands never need it

    return float(stats.ttest_1samp(defined, value).pvalue)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down correction, in the order given. A None stays, and counts as no test."""
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tests):
        highest = max(highest, (len(tests) - rank) * p)
        corrected[place] = min(highest, 1.0)
    return corrected


def _two_sample_p(a: Floats, b: Floats) -> float | None:
    if min(len(a), len(b)) < 2 or not (_varies(a) or _varies(b)):
        return None
    from scipy import stats

    # From the moments, because `ttest_ind` warns when the seeds of one side all agree.
    moments = [moment for side in (a, b) for moment in (side.mean(), side.std(ddof=1), len(side))]
    return float(stats.ttest_ind_from_stats(*moments).pvalue)


def _scores(outcomes: Outcomes, metric: str) -> Floats:
    if metric not in outcomes.metrics:
        raise CohpipeError(
            f'The metric "{metric}" does not apply to this run. {suggest(metric, outcomes.metrics)}'
        )
    return _defined(seed_scores(outcomes, metric)[metric])


def _defined(scores: ArrayLike) -> Floats:
    values = np.asarray(scores, dtype=np.float64)
    return values[~np.isnan(values)]


def _varies(scores: Floats) -> bool:
    return bool(np.ptp(scores) > 10.0**-_DIGITS * np.abs(scores).max())


def _middle(draws: Floats, lowest: float, highest: float) -> tuple[float, float]:
    low, high = np.clip(np.quantile(draws, [0.025, 0.975]), lowest, highest)
    return float(low), float(high)
