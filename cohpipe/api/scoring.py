"""predict, score and explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.explanation import Explanation
from cohpipe.evaluation.metrics import pearson
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.hardware import fastest_precision, resolve_device
from cohpipe.preprocessing.encoding.pretrained import is_folder, resolve_revision
from cohpipe.preprocessing.plan import Plan, make_plan
from cohpipe.progress import log
from cohpipe.reports.summary import Metrics, target_of
from cohpipe.runs.run import Run
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import FreeScorer, RunScorer
from cohpipe.settings.loading import divide, load_recipe, located
from cohpipe.training.groups import label_number

_MOVABLE = ("encoder", "splitter_model", "parser_model")  # where this machine has the same files
_FREE = ("precision", "batch_subwords", "shard_documents")


@dataclass(frozen=True)
class Scored:
    rows: list[dict[str, object]]  # one for each input row, in order
    predictions: list[Prediction]
    metrics: Metrics | None


def open_scorer(folder: Path, request: Request, head: str | None) -> RunScorer:
    run = Run(folder)
    run.verify()
    device = resolve_device(request.execution.device)
    return RunScorer(run, run_plan(run, request, device), device, head)


def run_plan(run: Run, request: Request, device: str = "cpu") -> Plan:
    """The run's recipe on this machine. Flags may move its models, but not change them."""
    recipe, given = run.record.recipe, divide(request.settings)[0]
    asked = load_recipe(request.recipe, None, given)
    for name in [*given, *(["name"] if request.recipe else [])]:
        if name not in (*_MOVABLE, *_FREE) and getattr(asked, name) != getattr(recipe, name):
            raise CohpipeError(
                f"{run.folder} was trained with the recipe's {name} set to "
                f"{getattr(recipe, name)}, and cannot score other features. Leave that flag out."
            )
    changes = {name: getattr(asked, name) for name in given if name in (*_MOVABLE, *_FREE)}
    recipe = replace(recipe, **changes)
    recipe = replace(recipe, encoder=located(recipe.encoder))
    if is_folder(run.record.recipe.encoder) and Path(recipe.encoder).is_dir():
        if resolve_revision(recipe) != recipe.revision:
            raise CohpipeError(
                f"The files in {recipe.encoder} are not those that {run.folder} was trained with. "
                "Give --encoder a copy of the original folder, or train again."
            )
    elif recipe.encoder != run.record.recipe.encoder:
        if not is_folder(recipe.encoder):
            raise CohpipeError(
                f"{run.folder} was trained with the encoder {run.record.recipe.encoder}. "
                "--encoder can only name a folder that holds a copy of it."
            )
        log.warning("Taking %s for a copy of %s.", recipe.encoder, run.record.recipe.encoder)
    if "precision" not in given and recipe.precision == "bfloat16" != fastest_precision(device):
        log.info("Encoding in float32, as this processor has no bfloat16; scores move slightly.")
        recipe = replace(recipe, precision="float32")
    plan = make_plan(recipe, request.cache, device)
    for step, tool in (("split", recipe.splitter), ("parse", recipe.parser)):
        if plan.keys[step] != run.record.keys[step]:
            log.warning(
                "The version or the model files of %s are not those that %s was trained with, so "
                "scores may move.",
                tool,
                run.folder,
            )
            break
    return plan


def free_scorer(request: Request) -> FreeScorer:
    return FreeScorer(request.plan(), resolve_device(request.execution.device))


def predict(
    folder: Path, request: Request, *, head: str | None, fold: int | None, group: str | None
) -> Scored:
    scorer = open_scorer(folder, request, head)
    run = scorer.run
    corpus = request.read(for_scoring=True, like=run.record.spec)
    documents = in_group(corpus, group)
    predictions = scorer.predict(documents, fold)
    rows = [_row(run, *pair) for pair in zip(documents, predictions, strict=True)]
    ranking = run.record.task == "ranking"
    metrics = (
        _correlation(corpus, predictions) if ranking else _metrics(run, documents, predictions)
    )
    if metrics and (seen := scorer.count_seen(documents, fold)):
        log.warning("The models have seen %d of these texts, which flatters the metrics.", seen)
    return Scored(rows, predictions, metrics)


def score(request: Request) -> Scored:
    corpus = request.read(for_scoring=True)
    predictions = free_scorer(request).predict(corpus.documents)
    rows = [_row(None, *pair) for pair in zip(corpus.documents, predictions, strict=True)]
    return Scored(rows, predictions, _correlation(corpus, predictions))


def explain(
    folder: Path | None,
    request: Request,
    *,
    ids: Sequence[str],
    head: str | None,
    fold: int | None,
    group: str | None,
) -> list[Explanation]:
    scorer = open_scorer(folder, request, head) if folder else None
    corpus = request.read(for_scoring=True, like=scorer.run.record.spec if scorer else None)
    known = [each.id for each in corpus.documents]
    for missing in sorted(set(ids) - set(known)):
        raise CohpipeError(
            f'{corpus.name} has no document with the id "{missing}". Its ids begin: '
            f"{', '.join(known[:5])}. `cohpipe export documents` lists them all."
        )
    documents = [each for each in in_group(corpus, group) if not ids or each.id in ids]
    return scorer.explain(documents, fold) if scorer else free_scorer(request).explain(documents)


def in_group(corpus: Corpus, group: str | None) -> list[Document]:
    return [each if group is None else replace(each, group=str(group)) for each in corpus.documents]


def _row(run: Run | None, document: Document, found: Prediction) -> dict[str, object]:
    row: dict[str, object] = {"id": found.id, "prediction": found.prediction}
    if run and run.record.task == "regression":
        row |= {"rounded": found.rounded, "rescaled": found.rescaled}
    if run and run.record.task == "classification":
        row |= {f"p_{name}": found.probabilities.get(name) for name in run.record.classes}
    if run:
        row["spread"] = found.spread
    return {**row, "label": document.label, "flags": "; ".join(found.flags)}


def _metrics(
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


def _correlation(corpus: Corpus, predictions: Sequence[Prediction]) -> Metrics | None:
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
