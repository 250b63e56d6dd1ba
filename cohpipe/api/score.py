"""score."""

from dataclasses import dataclass, replace

from cohpipe.api.against_labels import correlation
from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.preprocessing.steps.parts import no_scorer
from cohpipe.progress import log
from cohpipe.ready.weights import HOW_TO_FIT, scorer_for
from cohpipe.reports.summary import Metrics
from cohpipe.scoring.free import FreeScorer
from cohpipe.scoring.loading import load_free
from cohpipe.scoring.prediction import Prediction


@dataclass(frozen=True)
class Scored:
    rows: list[dict[str, object]]  # one for each input row, in order
    predictions: list[Prediction]
    metrics: Metrics | None


def score(request: Request) -> Scored:
    corpus = request.read(for_scoring=True)
    predictions = free_scorer(request, corpus).predict(corpus.documents)
    rows = [score_row(*pair) for pair in zip(corpus.documents, predictions, strict=True)]
    return Scored(rows, predictions, correlation(corpus, predictions))


def free_scorer(request: Request, corpus: Corpus | None = None) -> FreeScorer:
    """Only the texts of `corpus` can keep flow on the rules that an older cache has them on."""
    if request.method is None and not scorer_for(recipe := request.load_recipe()):
        log.warning(
            "%s Scoring by flow, which sees little of order. %s", no_scorer(recipe), HOW_TO_FIT
        )
        request = replace(request, method="flow")
    plan = request.plan(corpus=corpus) if request.method == "flow" else request.ready_plan(corpus)
    return load_free(plan, request.execution.device)


def score_row(document: Document, found: Prediction) -> dict[str, object]:
    return {
        "id": found.id,
        "prediction": found.prediction,
        **found.parts,
        "label": document.label,
        "flags": "; ".join(found.flags),
    }
