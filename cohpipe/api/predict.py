"""predict."""

from dataclasses import replace
from pathlib import Path

from cohpipe.api.against_labels import correlation, run_metrics
from cohpipe.api.request import Request
from cohpipe.api.score import Scored
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.progress import log
from cohpipe.runs.run import Run
from cohpipe.scoring.loading import load_run
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import RunScorer


def predict(
    folder: Path, request: Request, *, head: str | None, fold: int | None, group: str | None
) -> Scored:
    scorer = run_scorer(folder, request, head)
    run = scorer.run
    corpus = request.read(for_scoring=True, like=run.record.spec)
    documents = in_group(corpus, group)
    predictions = scorer.predict(documents, fold)
    rows = [predict_row(run, *pair) for pair in zip(documents, predictions, strict=True)]
    ranking = run.record.task == "ranking"
    metrics = (
        correlation(corpus, predictions) if ranking else run_metrics(run, documents, predictions)
    )
    if metrics and (seen := scorer.count_seen(documents, fold)):
        log.warning("The models have seen %d of these texts, which flatters the metrics.", seen)
    return Scored(rows, predictions, metrics)


def run_scorer(folder: Path, request: Request, head: str | None) -> RunScorer:
    device = request.execution.device
    return load_run(folder, head, request.recipe, request.settings, request.cache, device)


def in_group(corpus: Corpus, group: str | None) -> list[Document]:
    return [each if group is None else replace(each, group=str(group)) for each in corpus.documents]


def predict_row(run: Run, document: Document, found: Prediction) -> dict[str, object]:
    row: dict[str, object] = {"id": found.id, "prediction": found.prediction}
    if run.record.task == "regression":
        row |= {"rounded": found.rounded, "rescaled": found.rescaled}
    if run.record.task == "classification":
        row |= {f"p_{name}": found.probabilities.get(name) for name in run.record.classes}
    return {**row, "spread": found.spread, "label": document.label, "flags": "; ".join(found.flags)}
