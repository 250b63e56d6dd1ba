"""score."""

from dataclasses import dataclass

from cohpipe.api.against_labels import correlation
from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.reports.summary import Metrics
from cohpipe.scoring.loading import load_free
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import FreeScorer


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
    """Only the texts of `corpus` can keep it on the rules that an older cache has them on."""
    return load_free(request.plan(corpus=corpus), request.execution.device)


def score_row(document: Document, found: Prediction) -> dict[str, object]:
    return {
        "id": found.id,
        "prediction": found.prediction,
        **found.parts,
        "label": document.label,
        "flags": "; ".join(found.flags),
    }
