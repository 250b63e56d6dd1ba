"""Which of several systems writes better, and how sure that is. See docs/systems.md.

The unit of chance is the prompt, with all its answers. Resampling prompts gives a mean the standard
error sd / sqrt(n), which is known without drawing, so intervals are Student's. Draws would also
put a floor under p, which the correction for a hundred pairs would lift above 0.05.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import log, sqrt
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from cohpipe.evaluation.explanation import Parts
from cohpipe.evaluation.metrics import Floats
from cohpipe.evaluation.significance import holm

Interval = tuple[float, float]

LEVEL = 0.05
SECOND_LEVEL = 0.01  # of the test with unscored answers as 0, so that both together keep to LEVEL
OTHER_LENGTH = 1.1  # the ratio of two systems' lengths from which it may explain a difference
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Tally:
    """What is counted in one answer."""

    score: float | None
    parts: Parts
    words: int
    sentences: int
    faults: Mapping[str, int]  # by kind, for each kind that was looked for


@dataclass(frozen=True)
class System:
    name: str
    texts: int
    unscored: int
    missing: int  # the prompts that only other systems answered
    mean: float | None  # of its scored answers; each prompt counts once
    interval: Interval | None
    mean_of_all: float  # with each unscored answer as 0
    words: float  # in an answer, on average
    template: bool  # whether it says much the same to every prompt, while another does not
    parts: Parts
    faults: dict[str, float]  # by kind, in 100 sentences


@dataclass(frozen=True)
class Estimate:
    difference: float | None = None
    interval: Interval | None = None
    p: float | None = None

    @property
    def sure(self) -> bool:
        return self.p is not None and self.p < LEVEL


@dataclass(frozen=True)
class Difference:
    """a's mean minus b's. Each `p` is corrected for the number of pairs, and no interval is."""

    a: str
    b: str
    difference: float | None
    interval: Interval | None
    p: float | None
    better: str | None  # the one that is surely so
    pairs: int | None  # the prompts on which both have a score; None if answers are not paired
    missing: int | None  # the other prompts that either answered
    of_all: Estimate  # with each unscored answer as 0
    length_ratio: float | None  # a's words over b's
    at_equal_length: Estimate  # its p is not corrected; undefined where the lengths are alike
    length_alone: bool  # whether a sure difference could be one of length alone


@dataclass(frozen=True)
class _Means:
    """One system's mean for each prompt; NaN where it has none."""

    score: Floats
    of_all: Floats
    length: Floats  # the log of the words, of scored answers


def compare_systems(
    names: Sequence[str],
    prompts: Sequence[str | None],
    tallies: Sequence[Tally],
    baseline: str | None = None,
    templates: Collection[str] = (),
) -> tuple[list[System], list[Difference]]:
    """The systems, best first, and every pair, or only each one against the `baseline`.

    The three sequences have an item for each answer. If no answer has a prompt, none is paired.
    Systems rank by their means, but the first must lead with unscored answers as 0.
    The systems in `templates` rank last, and none but the baseline can be better than another.
    """
    units = dict[Hashable, int]()
    places = np.array([units.setdefault(p or at, len(units)) for at, p in enumerate(prompts)])
    shared = np.array([isinstance(each, str) for each in units])
    rows = defaultdict(list)
    for at, name in enumerate(names):
        rows[name].append(at)
    means, systems = {}, []
    for name, own in rows.items():
        counted = [tallies[at] for at in own]
        means[name] = _means(places[own], counted, len(units))
        systems.append(_system(name, counted, means[name], shared, name in templates))
    systems.sort(key=lambda each: (each.template, each.mean is None, -(each.mean or 0), each.name))
    first = max(systems, key=lambda each: (not each.template, each.mean_of_all))
    systems.sort(key=lambda each: each is not first)
    ranked = [each.name for each in systems]
    pairs = [(a, baseline) for a in ranked if a != baseline] if baseline else []
    found = [
        _difference(a, b, means[a], means[b], paired=bool(shared.any()))
        for a, b in pairs or combinations(ranked, 2)
    ]
    corrected = holm([each.p for each in found]), holm([each.of_all.p for each in found])
    barred = set(templates) - {baseline}
    return systems, [_decided(*each, barred) for each in zip(found, *corrected, strict=True)]


def _means(places: NDArray[np.int64], tallies: Sequence[Tally], units: int) -> _Means:
    scores = np.array([each.score for each in tallies], dtype=float)
    lengths = np.log([max(each.words, 1) for each in tallies]) + 0 * scores

    def by_unit(values: Floats) -> Floats:
        known = ~np.isnan(values)
        sums, counts = (np.bincount(places[known], w, units) for w in (values[known], None))
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)

    return _Means(by_unit(scores), by_unit(np.nan_to_num(scores)), by_unit(lengths))


def _system(
    name: str, tallies: Sequence[Tally], means: _Means, shared: NDArray[np.bool_], template: bool
) -> System:
    scored, faults = [each for each in tallies if each.score is not None], Counter[str]()
    for each in tallies:
        faults.update(each.faults)
    sentences = max(sum(each.sentences for each in tallies), 1)
    parts = {
        part: [value for each in scored if (value := each.parts.get(part)) is not None]
        for part in tallies[0].parts
    }
    mean = _estimate(means.score)
    return System(
        name=name,
        texts=len(tallies),
        unscored=len(tallies) - len(scored),
        missing=int(np.isnan(means.of_all[shared]).sum()),
        mean=mean.difference,
        interval=mean.interval
        and (max(mean.interval[0], _least(scored)), min(mean.interval[1], 1)),
        mean_of_all=float(np.nanmean(means.of_all)),
        words=fmean(each.words for each in tallies),
        template=template,
        parts={part: fmean(values) if values else None for part, values in parts.items()},
        faults={kind: 100 * count / sentences for kind, count in faults.items()},
    )


def _least(scored: Sequence[Tally]) -> float:
    """Flow, which has no parts, runs from -1."""
    return 0.0 if scored[0].parts else -1.0


def _difference(a: str, b: str, first: _Means, second: _Means, *, paired: bool) -> Difference:
    def between(x: Floats, y: Floats) -> Estimate:
        return _estimate(x - y) if paired else _estimate(x, y)

    scores, gap = between(first.score, second.score), between(first.length, second.length)
    both = int((~np.isnan(first.score - second.score)).sum())
    either = int((~np.isnan(first.of_all) | ~np.isnan(second.of_all)).sum())
    unlike = abs(gap.difference or 0) > log(OTHER_LENGTH)
    return Difference(
        a,
        b,
        scores.difference,
        scores.interval,
        scores.p,
        better=None,
        pairs=both if paired else None,
        missing=either - both if paired else None,
        of_all=between(first.of_all, second.of_all),
        length_ratio=None if gap.difference is None else float(np.exp(gap.difference)),
        at_equal_length=_at_equal_length(first, second, paired) if unlike else Estimate(),
        length_alone=unlike,
    )


def _decided(
    found: Difference, p: float | None, p_of_all: float | None, barred: Collection[str]
) -> Difference:
    """To be better, a system must also be ahead when unscored answers count as 0. Else it could
    win by saying little wherever it would do badly."""
    scores, of_all = Estimate(found.difference, None, p), replace(found.of_all, p=p_of_all)
    ahead, level = of_all.difference or 0, found.at_equal_length
    on_scores = scores.sure and (scores.difference or 0) * ahead > 0
    stays = level.sure and (level.difference or 0) * ahead > 0
    on_all = p_of_all is not None and p_of_all < SECOND_LEVEL
    leader = found.a if ahead > 0 else found.b
    return replace(
        found,
        p=p,
        of_all=of_all,
        better=leader if (on_scores or on_all) and leader not in barred else None,
        length_alone=found.length_alone and on_scores and not stays,
    )


def _estimate(first: Floats, second: Floats | None = None) -> Estimate:
    """The mean of the defined values, less that of an independent `second` sample (Welch)."""
    samples = [each[~np.isnan(each)] for each in (first, second) if each is not None]
    sizes = np.array([len(each) for each in samples])
    if not sizes.all():
        return Estimate()
    mean = float(samples[0].mean() - sum(each.mean() for each in samples[1:]))
    if sizes.min() < 2:
        return Estimate(mean)
    variances = np.array([each.var(ddof=1) for each in samples]) / sizes
    if sqrt(variances.sum()) < _ROUNDING:  # all alike: the chance that so many signs agree
        p = 1.0 if abs(mean) < _ROUNDING else 0.5 ** float(sizes.min() - 1)
        return Estimate(mean, (mean, mean), p)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return _student(mean, sqrt(variances.sum()), freedom)


def _at_equal_length(first: _Means, second: _Means, paired: bool) -> Estimate:
    """The difference that is left in a least-squares fit of the scores on the log lengths."""
    if paired:
        scores, lengths = first.score - second.score, first.length - second.length
        design = np.c_[np.ones(len(scores)), lengths]
    else:
        scores, lengths = np.r_[first.score, second.score], np.r_[first.length, second.length]
        design = np.c_[np.arange(len(scores)) < len(first.score), np.ones(len(scores)), lengths]
    design, scores = design[~np.isnan(scores)], scores[~np.isnan(scores)]
    fit, _, rank, _ = np.linalg.lstsq(design, scores)
    if rank < design.shape[1] or len(scores) <= rank:
        return Estimate()
    freedom = len(scores) - int(rank)
    variance = ((scores - design @ fit) ** 2).sum() / freedom * np.linalg.inv(design.T @ design)
    return _student(float(fit[0]), max(sqrt(variance[0, 0]), _ROUNDING), freedom)


def _student(mean: float, error: float, freedom: float) -> Estimate:
    reach = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(mean) / error))
    return Estimate(mean, (mean - reach, mean + reach), p)
