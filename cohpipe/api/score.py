"""score."""

from collections.abc import Sequence
from dataclasses import dataclass

from cohpipe.api.against_labels import correlation
from cohpipe.api.request import Request
from cohpipe.corpora.answers import Answer, Layout, read_answers
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.steps.parts import no_scorer
from cohpipe.ready.weights import HOW_TO_FIT, scorer_for
from cohpipe.reports.summary import Metrics
from cohpipe.scoring.loading import load_untrained
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.untrained import UntrainedScorer


@dataclass(frozen=True)
class Scored:
    rows: list[dict[str, object]]  # one for each input row, in order
    predictions: list[Prediction]
    metrics: Metrics | None


def score(request: Request, keep: tuple[str, ...] = ()) -> Scored:
    answers, corpus = read_answers({"": request.source()}, Layout(keep=keep))
    predictions = untrained_scorer(request).predict([each.document for each in answers])
    return scored_answers(answers, predictions, corpus)


def scored_answers(
    answers: Sequence[Answer], predictions: Sequence[Prediction], corpus: Corpus | None
) -> Scored:
    """A column of the user's that has the name of one of ours is written as `input_NAME`."""
    rows = []
    for answer, found in zip(answers, predictions, strict=True):
        ours = score_row(answer.document, found)
        theirs = {f"input_{k}" if k in ours else k: v for k, v in answer.cells.items()}
        rows.append({"id": found.id, **theirs, **ours})
    return Scored(rows, list(predictions), correlation(corpus, predictions) if corpus else None)


def untrained_scorer(request: Request) -> UntrainedScorer:
    if request.method != "flow" and not scorer_for(recipe := request.load_recipe()):
        raise CohpipeError(
            f"{no_scorer(recipe)} {HOW_TO_FIT} Or ask for --method flow, which needs no scorer, "
            "but sees little of order and agrees poorly with people."
        )
    plan = request.scoring_plan("pool") if request.method == "flow" else request.ready_plan()
    return load_untrained(plan, request.execution.device)


def score_row(document: Document, found: Prediction) -> dict[str, object]:
    return {
        "id": found.id,
        "prediction": found.prediction,
        **found.parts,
        "label": document.label,
        "flags": "; ".join(found.flags),
    }
