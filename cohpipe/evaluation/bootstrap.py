"""The paired bootstrap: how runs' scores would move with other documents and other seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import Floats, from_sums, metric_names, row_terms
from cohpipe.evaluation.outcomes import Indices, Outcomes, defined_mean

_WEIGHTS_AT_ONCE = 1_000_000  # bounds the memory, whatever the corpus and the resamples
# Drawn with replacement, two clusters in a fold gave 95% intervals that covered 63%. So up to this
# many clusters are left out one at a time (the jackknife), and only more are drawn.
_LEFT_OUT_IN_TURN = 1000


@dataclass(frozen=True)
class _Model:
    """What one (group, fold, seed) adds to the sums, for each unit that it was tested on."""

    seed: int  # its position in the run's seeds
    units: Indices
    terms: Floats  # [terms, units]


def sampling_errors(
    runs: Sequence[Outcomes], signs: Sequence[int], metric: str, resamples: int, seed: int
) -> Floats | None:
    """Draws of the error of a signed sum of the runs' mean scores; None if it is undefined.

    Resampling documents and then seeds would count a model's luck on single documents three
    times. So documents are resampled, and seeds add only the variance between them that the
    choice of documents does not explain.
    """
    rng = np.random.default_rng(seed)
    tables = resampled_scores(runs, metric, resamples, rng)
    tables = [table[~np.isnan(table[:, 0])] for table in tables]
    defined = np.asarray(~np.isnan(np.vstack(tables)[:, 1:]).any(axis=0))
    if not all(map(len, tables)) or defined.sum() < max(2, len(defined) / 2):
        return None
    # Centred, since a metric's bias in small folds would shift the interval off the score.
    kept = [table[:, 1:][:, defined] for table in tables]
    moves = [each - each.mean(axis=1, keepdims=True) for each in kept]  # [seeds, resamples]
    jackknife = _leaves_out(runs)
    if jackknife:
        moves = [each * np.sqrt(len(defined) - 1) for each in moves]
    errors = np.asarray(signs) @ np.array([each.mean(axis=0) for each in moves])
    uncertainty = 0.0  # the sum of variance^2 / degrees of freedom
    if jackknife:
        uncertainty = errors.var() ** 2 / max(_leading(runs).effective_units - 1, 1)
        errors = rng.normal(0, errors.std(), resamples)
    for table, own in zip(tables, moves, strict=True):
        if (seeds := len(table)) > 1:
            explained = own.var(axis=0, ddof=1).mean()
            variance = max(table[:, 0].var(ddof=1) - explained, 0.0) / seeds
            errors += rng.normal(0, np.sqrt(variance), len(errors))
            uncertainty += variance**2 / (seeds - 1)
    if uncertainty > 0:
        # A variance taken from a few seeds or clusters needs Student's tails, as in Welch's test.
        freedom = min(errors.var() ** 2 / uncertainty, 1e6)
        errors *= np.sqrt(freedom / rng.chisquare(freedom, len(errors)))
    return np.asarray(errors)


def resampled_scores(
    runs: Sequence[Outcomes], metric: str, resamples: int, rng: np.random.Generator
) -> list[Floats]:
    """For each run, [seeds, 1 + resamples]: `seed_scores` on the data, then on each resample.

    Texts are drawn within each group and clusters across groups, as one may span several. One draw
    serves every fold, seed and run. For the jackknife there is one resample for each cluster.
    """
    leading, groups = _leading(runs), sorted(runs[0].targets)
    by_group: list[list[Floats]] = [[] for _ in runs]
    seed_counts, jackknife = [len(run.seeds) for run in runs], _leaves_out(runs)
    for stratum in [groups] if leading.clustered else [[group] for group in groups]:
        units = np.unique(leading.unit[np.isin(leading.group, stratum)])
        resamples = len(units) if jackknife else resamples
        filling = []
        for group in stratum:
            documents, own = _units(runs, group)
            for run, seeds, collected in zip(runs, seed_counts, by_group, strict=True):
                collected.append(np.full((seeds, 1 + resamples), np.nan))
                models = _models(run, group, metric, documents, np.searchsorted(units, own))
                filling.append((collected[-1], list(models)))
        for columns, weights in _weights(len(units), resamples, None if jackknife else rng):
            for table, of_run in filling:
                for seed in {model.seed for model in of_run}:
                    sums = [m.terms @ weights[m.units] for m in of_run if m.seed == seed]
                    folds = [from_sums(metric, of_fold) for of_fold in sums]
                    table[seed, columns] = defined_mean(folds, axis=0)
    return [defined_mean(tables, axis=0) for tables in by_group]


def _leading(runs: Sequence[Outcomes]) -> Outcomes:
    """The run whose units are drawn."""
    return next((run for run in runs if run.clustered), runs[0])


def _leaves_out(runs: Sequence[Outcomes]) -> bool:
    leading = _leading(runs)
    return leading.clustered and len(np.unique(leading.unit)) <= _LEFT_OUT_IN_TURN


def _units(runs: Sequence[Outcomes], group: str) -> tuple[Indices, Indices]:
    """A group's documents, sorted, and the unit of each."""
    leading = _leading(runs)
    rows = leading.group == group
    documents, first = np.unique(leading.document[rows], return_index=True)
    for run in runs:
        if not np.array_equal(np.unique(run.document[run.group == group]), documents):
            raise CohpipeError(
                f'The runs were tested on different documents in group "{group}", so they '
                "cannot be paired. Train both on the same corpus and folds."
            )
    return documents.astype(np.intp), leading.unit[rows][first].astype(np.intp)


def _models(
    run: Outcomes, group: str, metric: str, documents: Indices, units: Indices
) -> Iterator[_Model]:
    target, seeds = run.targets[group], run.seeds
    if metric not in metric_names(target):
        return
    for _, seed, rows in run.cells(group):
        labels, predictions = (
            side[rows].astype(np.float64) for side in (run.label, run.prediction)
        )
        terms = row_terms(target, metric, labels, predictions)
        if terms is None:
            continue
        row_units = units[np.searchsorted(documents, run.document[rows])]
        tested, places = np.unique(row_units, return_inverse=True)
        summed = np.array([np.bincount(places, weights=term) for term in terms.T], np.float64)
        yield _Model(seeds.index(seed), tested, summed)


def _weights(
    units: int, resamples: int, rng: np.random.Generator | None
) -> Iterator[tuple[slice, Floats]]:
    """Blocks [units, resamples] of how often each unit is drawn; the first is the data itself.

    Without `rng`, each unit is left out in turn.
    """
    if not units:
        return
    yield slice(0, 1), np.ones((units, 1))
    if rng is None:
        yield slice(1, None), 1 - np.eye(units)
        return
    block = max(1, _WEIGHTS_AT_ONCE // units)
    for start in range(0, resamples, block):
        size = min(block, resamples - start)
        drawn = rng.integers(units, size=(size, units)) * size + np.arange(size)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=units * size).reshape(units, size)
        yield slice(1 + start, 1 + start + size), counts.astype(np.float64)
