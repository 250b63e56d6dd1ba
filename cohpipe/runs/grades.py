"""A text's one grade, and the grades that a run gives to texts that it did not train on.

A model that is unsure stays near the mean, and would never give a top or a bottom grade. So each
fold's score is stretched away from the mean, and the grade is the point of the scale nearest to the
mean of those. Nothing is chosen, and no test text has a part in the stretch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.evaluation.metrics import Floats
from cohpipe.evaluation.outcomes import Outcomes
from cohpipe.runs.outcomes import run_outcomes
from cohpipe.runs.run import Run

# Stretched by k, a calibrated score's squared error is 1 - r² k (2 - k) of the labels' variance.
# Past 2 it would miss by more than a constant guess does.
MOST_STRETCH = 2.0

Models = Sequence[tuple[int, int]]  # each one's fold and seed


@dataclass(frozen=True)
class Stretch:
    centre: float  # the mean of the fold's training labels
    factor: float  # which takes its validation scores as far from there as their labels are

    def __call__(self, scores: Floats) -> Floats:
        return self.centre + self.factor * (scores - self.centre)


def stretches(run: Run, group: str, models: Models, baseline: str | None = None) -> list[Stretch]:
    """One for each model. The seeds of a fold share theirs."""
    validation = run_outcomes(run, part="validation", baseline=baseline)
    found = {}
    for fold in {fold for fold, _ in models}:
        own = validation.where(_rows_of(validation, group, [m for m in models if m[0] == fold]))
        centre = float(run.documents["label"][run.part(group, fold, "train")].mean())
        labels, scores = (
            float(np.linalg.norm(_by_document(own, values) - centre))
            for values in (own.label, own.prediction)
        )
        found[fold] = Stretch(centre, min(max(labels / (scores or np.inf), 1.0), MOST_STRETCH))
    return [found[fold] for fold, _ in models]


def held_out_grades(run: Run, baseline: str | None = None) -> Outcomes:
    """A row for each test text, graded as `predict` grades it, by those of its models that were
    tested on it. A class is given by its index. A `baseline` is graded in the same way."""
    test, record = run_outcomes(run, baseline=baseline), run.record
    used, values = np.zeros(len(test.document), dtype=bool), test.prediction.astype(np.float64)
    for group, models in _graders(run, baseline):
        used |= _rows_of(test, group, models)
        if record.task == "regression":
            for model, stretch in zip(models, stretches(run, group, models, baseline), strict=True):
                own = _rows_of(test, group, [model])
                values[own] = stretch(values[own])
    used &= ~leaked(run, test)
    graded = test.where(used)
    texts = graded.where(np.unique(graded.document, return_index=True)[1]).pooled()
    if record.task == "regression":
        means = zip(texts.group, _by_document(graded, values[used]), strict=True)
        grades = np.array([record.scales[group].nearest(mean) for group, mean in means])
    else:
        if baseline:
            shares = np.eye(len(record.classes))[values.astype(np.intp)]
        else:
            shares = np.vstack(run.predictions["probabilities"][run.predictions["part"] == "test"])
        grades = np.argmax([_by_document(graded, each) for each in shares[used].T], axis=0)
    return replace(texts, seed=texts.fold, prediction=grades.astype(np.float64))


def leaked(run: Run, test: Outcomes) -> NDArray[np.bool_]:
    """The test rows whose model had learnt from a copy, which a given split allowed before format
    3."""
    found, units = np.zeros(len(test.unit), dtype=bool), run.units
    for group, fold in set(zip(test.group, test.fold.tolist(), strict=True)):
        own = (test.group == group) & (test.fold == fold)
        found[own] = np.isin(test.unit[own], units[run.part(group, fold, "train", "validation")])
    return found


def _graders(run: Run, baseline: str | None) -> Iterator[tuple[str, Models]]:
    for group in run.record.groups:
        models = run.scoring_models(group)
        yield group, sorted({(fold, 0) for fold, _ in models}) if baseline else models


def _rows_of(outcomes: Outcomes, group: str, models: Models) -> NDArray[np.bool_]:
    each = [(outcomes.fold == fold) & (outcomes.seed == seed) for fold, seed in models]
    return np.asarray(np.any(each, axis=0) & (outcomes.group == group))


def _by_document(outcomes: Outcomes, values: NDArray[np.floating[Any]]) -> Floats:
    """The mean of each document's rows, in the order of the corpus."""
    places = np.unique(outcomes.document, return_inverse=True)[1]
    return np.asarray(np.bincount(places, values) / np.bincount(places), dtype=np.float64)
