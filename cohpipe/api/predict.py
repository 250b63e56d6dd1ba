"""predict."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cohpipe.api.against_labels import Measured, correlation, run_metrics
from cohpipe.api.request import Request
from cohpipe.api.score import Scored
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.corpora.notices import counted
from cohpipe.errors import CohpipeError
from cohpipe.progress import log
from cohpipe.runs.run import Run
from cohpipe.scoring.loading import load_run
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import TRAINING_TEXT, RunScorer
from cohpipe.scoring.traits import TraitScorer


def predict(
    folder: Path, request: Request, *, head: str | None, fold: int | None, group: str | None
) -> Scored:
    scorer = run_scorer(folder, request, head)
    run, traits = scorer.run, scorer.traits if isinstance(scorer, TraitScorer) else {}
    corpus = request.read(for_scoring=True, like=run.record.spec, traits=list(traits))
    documents = in_group(corpus, group)
    predictions = scorer.predict(documents, fold)
    labelled = [in_group(each, group) for each in corpus.traits]
    rows = predict_rows(scorer, documents, predictions, labelled)
    measured = _to_measure(predictions)
    if traits:
        metrics: Measured | None = {
            f"{name}_{metric}": figures
            for (name, own), labels in zip(traits.items(), labelled, strict=False)
            for metric, figures in (
                run_metrics(own.run, labels, [each.traits.get(name, each) for each in measured])
                or {}
            ).items()
        }
    elif run.record.task == "ranking":
        metrics = correlation(corpus, measured)
    else:
        metrics = run_metrics(run, documents, measured)
    if metrics and any(TRAINING_TEXT in each.flags for each in measured):
        log.warning("These are all training texts, so the metrics say nothing of new ones.")
    elif metrics and (seen := sum(TRAINING_TEXT in each.flags for each in predictions)):
        log.warning("The metrics leave out %s.", counted(seen, "training text"))
    return Scored(rows, predictions, metrics)


def _to_measure(predictions: list[Prediction]) -> list[Prediction]:
    """With the training texts unscored, as they flatter a run; unless there are no others."""
    new = [Prediction(each.id) if TRAINING_TEXT in each.flags else each for each in predictions]
    return new if any(each.score is not None for each in new) else predictions


def run_scorer(folder: Path, request: Request, head: str | None) -> RunScorer:
    if request.method:
        raise CohpipeError(
            f"--method is for scoring with no run. Leave it out, or leave out {folder}."
        )
    device = request.execution.device
    return load_run(folder, head, request.recipe, request.settings, request.cache, device)


def in_group(corpus: Corpus, group: str | None) -> list[Document]:
    return [each if group is None else replace(each, group=str(group)) for each in corpus.documents]


def predict_rows(
    scorer: RunScorer,
    documents: Sequence[Document],
    predictions: Sequence[Prediction],
    labelled: Sequence[Sequence[Document]] = (),
) -> list[dict[str, object]]:
    """Each trait's columns begin with its name. `labelled` has the documents with its labels."""
    rows: list[dict[str, object]] = []
    for at, (document, found) in enumerate(zip(documents, predictions, strict=True)):
        columns = {} if found.traits else _columns(scorer.run, found, document.label)
        for trait, (name, own) in enumerate(found.traits.items()):
            label = labelled[trait][at].label if labelled else None
            columns |= {
                f"{name}_{k}": v for k, v in _columns(scorer.runs[trait], own, label).items()
            }
        doubts = {"flags": "; ".join(found.flags), "caution": found.caution}
        rows.append({"id": found.id, **columns, **doubts})
    return rows


def _columns(run: Run, found: Prediction, label: float | str | None) -> dict[str, object]:
    row: dict[str, object] = {"grade": found.grade, "prediction": found.prediction}
    if run.record.task == "regression":
        row |= {"rounded": found.rounded, "rescaled": found.rescaled}
    if run.record.task == "classification":
        row |= {f"p_{name}": found.probabilities.get(name) for name in run.record.classes}
    return {**row, "spread": found.spread, "label": label}
