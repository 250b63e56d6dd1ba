"""How well new predictions agree with the labels that came with their texts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cohpipe.corpora.corpus import ONE_GROUP, Corpus, Document, label_number
from cohpipe.evaluation.metrics import Target
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.evaluation.significance import ENOUGH_CLUSTERS, interval, too_few_clusters
from cohpipe.progress import log
from cohpipe.runs.copies import copy_key
from cohpipe.runs.outcomes import target_of
from cohpipe.runs.run import Run
from cohpipe.scoring.prediction import Prediction
from cohpipe.store.keys import document_key

Measured = dict[str, dict[str, Any]]  # metric -> "mean", "sd" and the 95% "interval"

_OF_THE_PREDICTION = ("pearson", "rmse")  # the others are of the grade


def run_metrics(
    run: Run, documents: Sequence[Document], predictions: Sequence[Prediction]
) -> Measured | None:
    record = run.record

    def number(value: float | str | None) -> float | None:
        if record.task == "regression":
            return value if isinstance(value, float) else None
        name = record.class_name(value)
        return None if name is None else record.classes.index(name)

    rows = [
        (document, label, predicted, number(found.grade))
        for document, found in zip(documents, predictions, strict=True)
        if (label := number(document.label)) is not None
        and (predicted := number(found.prediction)) is not None
    ]
    pairs = zip(documents, predictions, strict=True)
    if unlike := sum(d.label is not None and p.score is not None for d, p in pairs) - len(rows):
        log.warning("%d labels are not of the run's kind, so the metrics leave them out.", unlike)
    if not rows:
        return None
    labelled, labels, values, grades = zip(*rows, strict=True)
    groups = [record.groups[0] if len(record.groups) == 1 else each.group for each in labelled]
    targets = {name: target_of(run, name) for name in dict.fromkeys(groups)}
    outcomes = _outcomes(labelled, groups, labels, values, targets)
    graded = replace(outcomes, prediction=np.array(grades, dtype=float))
    return {
        name: _figure(outcomes if name in _OF_THE_PREDICTION else graded, name)
        for name in outcomes.metrics
    }


def correlation(corpus: Corpus, predictions: Sequence[Prediction]) -> Measured | None:
    """A score on no label's scale can only be correlated with the labels."""
    pairs = [
        (document, label_number(corpus, document), found.score)
        for document, found in zip(corpus.documents, predictions, strict=True)
        if document.label is not None and found.score is not None
    ]
    if not pairs or (corpus.task == "classification" and not corpus.ordered):
        return None
    from scipy.stats import rankdata

    labelled, labels, scores = zip(*pairs, strict=True)
    groups, targets = [ONE_GROUP] * len(pairs), {ONE_GROUP: Target("regression")}
    sides = {"pearson": (labels, scores), "spearman": (rankdata(labels), rankdata(scores))}
    return {
        name: _figure(_outcomes(labelled, groups, *own, targets), "pearson")
        for name, own in sides.items()
    }


def _outcomes(
    documents: Sequence[Document],
    groups: Sequence[str],
    labels: ArrayLike,
    values: ArrayLike,
    targets: Mapping[str, Target],
) -> Outcomes:
    """Copies of a text count once in an interval, as do the rows with one --fold-by value."""
    keys = [
        document_key(each.fold_by) if each.fold_by else copy_key(each.text) for each in documents
    ]
    units = np.unique(keys, return_inverse=True)[1]
    outcomes = Outcomes(
        group=np.array(groups, dtype=object),
        fold=np.zeros_like(units),
        seed=np.zeros_like(units),
        document=np.arange(len(units)),
        unit=units,
        label=np.array(labels, dtype=float),
        prediction=np.array(values, dtype=float),
        targets=targets,
        clustered=any(each.fold_by for each in documents),
    )
    if caution := too_few_clusters(outcomes):
        log.warning("%s", caution)
    elif units.max() + 1 < ENOUGH_CLUSTERS:
        log.warning("With under %d labelled texts, no interval can be given.", ENOUGH_CLUSTERS)
    return outcomes


def _figure(outcomes: Outcomes, metric: str) -> dict[str, Any]:
    """Draws from a few texts differ too little, so those get no interval."""
    enough = outcomes.clustered or len(np.unique(outcomes.unit)) >= ENOUGH_CLUSTERS
    reach = interval(outcomes, metric) if enough else None
    return {**summarise(outcomes)[metric], "interval": reach}
