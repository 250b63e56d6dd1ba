"""A run's held-out predictions, and the scores that they add up to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.metrics import Floats, Target, measure, metric_names

Indices: TypeAlias = NDArray[np.intp]

_COLUMNS = ("group", "fold", "seed", "document", "unit", "label", "prediction")


@dataclass(frozen=True)
class Outcomes:
    """Parallel arrays, with a row for each prediction."""

    group: NDArray[np.object_]
    fold: NDArray[np.integer[Any]]
    seed: NDArray[np.integer[Any]]
    document: NDArray[np.integer[Any]]  # position in the corpus; folds and ranking can repeat it
    unit: NDArray[np.integer[Any]]  # what the bootstrap draws: equal for equal texts
    label: NDArray[np.floating[Any]]
    prediction: NDArray[np.floating[Any]]
    targets: Mapping[str, Target]  # by group
    clustered: bool = False  # whether the units are the sets that --fold-by keeps together

    @property
    def seeds(self) -> list[int]:
        return [int(seed) for seed in np.unique(self.seed)]

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that apply to at least one group."""
        names = (name for target in self.targets.values() for name in metric_names(target))
        return tuple(dict.fromkeys(names))

    @property
    def effective_units(self) -> float:
        """The number of units, less where a few hold most of the documents (Kish's formula)."""
        _, first = np.unique(self.document, return_index=True)
        _, sizes = np.unique(self.unit[first], return_counts=True)
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def where(self, rows: NDArray[np.bool_] | Indices) -> "Outcomes":
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def pooled(self) -> "Outcomes":
        """As one fold, so that a metric is taken over all folds' predictions at once."""
        return replace(self, fold=np.zeros_like(self.fold))

    def of_group(self, name: str) -> "Outcomes":
        if name not in self.targets:
            raise CohpipeError(f'The run has no group "{name}". {suggest(name, self.targets)}')
        return replace(self.where(self.group == name), targets={name: self.targets[name]})

    def cells(self, group: str) -> Iterator[tuple[int, int, Indices]]:
        """The fold, the seed and the rows of each of a group's models."""
        in_group = np.flatnonzero(self.group == group)
        for fold in np.unique(self.fold[in_group]):
            in_fold = in_group[self.fold[in_group] == fold]
            for seed in np.unique(self.seed[in_fold]):
                yield int(fold), int(seed), in_fold[self.seed[in_fold] == seed]


def joined(pieces: Sequence[Outcomes]) -> Outcomes:
    """The rows of all, which must number their documents and units alike."""
    columns: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in pieces]) for n in _COLUMNS}
    return replace(pieces[0], **columns)


def seed_scores(outcomes: Outcomes, only: str | None = None) -> dict[str, Floats]:
    """For each metric, or `only` one, a value for each seed, in the order of `outcomes.seeds`.

    A metric is taken in each fold, then averaged over folds, then over groups without weights.
    Either mean leaves out what is undefined.
    """
    seeds, names = outcomes.seeds, (only,) if only else outcomes.metrics
    folds = np.unique(outcomes.fold).tolist()
    table = np.full((len(names), len(seeds), len(outcomes.targets), len(folds)), np.nan)
    for index, (group, target) in enumerate(outcomes.targets.items()):
        for fold, seed, rows in outcomes.cells(group):
            scores = measure(target, outcomes.label[rows], outcomes.prediction[rows], only)
            values = [scores.get(name, np.nan) for name in names]
            table[:, seeds.index(seed), index, folds.index(fold)] = values
    return dict(zip(names, defined_mean(defined_mean(table)), strict=True))


def summarise(outcomes: Outcomes) -> dict[str, dict[str, float | None]]:
    """For each metric, its mean and sample standard deviation over seeds; None if undefined."""
    summary: dict[str, dict[str, float | None]] = {}
    for name, scores in seed_scores(outcomes).items():
        defined = scores[~np.isnan(scores)]
        summary[name] = {
            "mean": float(defined.mean()) if len(defined) else None,
            "sd": float(defined.std(ddof=1)) if len(defined) > 1 else None,
        }
    return summary


def defined_mean(values: ArrayLike, axis: int = -1) -> Floats:
    """The mean of what is not NaN; unlike `np.nanmean`, silent where nothing is left."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.sum(~np.isnan(values), axis))
