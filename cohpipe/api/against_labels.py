"""How well new predictions agree with the labels that came with their texts."""

import math
from collections.abc import Sequence

import numpy as np

from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.evaluation.metrics import pearson
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.progress import log
from cohpipe.reports.summary import Metrics, target_of
from cohpipe.runs.run import Run
from cohpipe.scoring.prediction import Prediction
from cohpipe.training.groups import label_number


def run_metrics(
    run: Run, documents: Sequence[Document], predictions: Sequence[Prediction]
) -> Metrics | None:
    record = run.record

    def number(value: float | str | None) -> float | None:
        if record.task == "regression":
            return value if isinstance(value, float) else None
        name = record.class_name(value)
        return None if name is None else record.classes.index(name)

    rows = [
        (record.groups[0] if len(record.groups) == 1 else document.group, label, predicted)
        for document, found in zip(documents, predictions, strict=True)
        if (label := number(document.label)) is not None
        and (predicted := number(found.prediction)) is not None
    ]
    pairs = zip(documents, predictions, strict=True)
    if unlike := sum(d.label is not None and p.score is not None for d, p in pairs) - len(rows):
        log.warning("%d labels are not of the run's kind, so the metrics leave them out.", unlike)
    if not rows:
        return None
    groups, labels, values = zip(*rows, strict=True)
    zeros, positions = np.zeros(len(rows), dtype=np.int64), np.arange(len(rows))
    targets = {name: target_of(run, name) for name in dict.fromkeys(groups)}
    columns = np.array(labels, dtype=float), np.array(values, dtype=float)
    return summarise(
        Outcomes(
            np.array(groups, dtype=object), zeros, zeros, positions, positions, *columns, targets
        )
    )


def correlation(corpus: Corpus, predictions: Sequence[Prediction]) -> Metrics | None:
    """A score on no label's scale can only be correlated with the labels."""
    pairs = [
        (label_number(corpus, document), found.score)
        for document, found in zip(corpus.documents, predictions, strict=True)
        if document.label is not None and found.score is not None
    ]
    if not pairs or (corpus.task == "classification" and not corpus.ordered):
        return None
    from scipy.stats import rankdata

    labels, scores = np.array(pairs).T
    found = {
        "pearson": pearson(labels, scores),
        "spearman": pearson(rankdata(labels), rankdata(scores)),
    }
    return {name: {"mean": None if math.isnan(r) else r, "sd": None} for name, r in found.items()}
