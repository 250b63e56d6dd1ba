"""The Python API that scores. docs/python.md has an example of each function."""

import math
import threading
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from cohpipe.api.options import Options, StrPath, listed, to_request
from cohpipe.api.predict import in_group, run_scorer
from cohpipe.api.request import Request
from cohpipe.api.score import untrained_scorer
from cohpipe.api.systems import Comparison, compare
from cohpipe.corpora import notices
from cohpipe.corpora.answers import Layout
from cohpipe.corpora.corpus import Document
from cohpipe.errors import CohpipeWarning
from cohpipe.evaluation.explanation import Explanation
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import RunScorer
from cohpipe.scoring.traits import TraitScorer

if TYPE_CHECKING:
    from cohpipe.api.training import Result, TraitResults

# Threads take turns, as they share the loaded models and what those remember. One call already
# uses every core.
_TURN = threading.RLock()


def score(texts: object, **options: Unpack[Options]) -> list[float]:
    """Each text's coherence, from 0 to 1 unless `method` is "flow". NaN for an empty text.

    `texts` is one string, any sequence of strings, a data frame, or the `Path` of a corpus.
    """
    request = _texts_request(texts, options)
    with _TURN:
        corpus = request.read(for_scoring=True)
        return _scores(untrained_scorer(request).predict(corpus.documents))


def explain(text: str, **options: Unpack[Options]) -> Explanation:
    """A text's score with its parts and faults, and its foci, with no run."""
    request = _texts_request([text], options)
    with _TURN:
        try:
            documents = request.read(for_scoring=True).documents
        except notices.UnreadableError as error:  # one garbled answer must not end an evaluation
            documents = (Document("1", "", unread=error.cause),)
        return untrained_scorer(request).explain(documents)[0]


def compare_systems(
    answers: object,
    *,
    by: str | Sequence[str] = (),
    paired_by: str | None = None,
    keep: Sequence[str] = (),
    baseline: str | None = None,
    page: StrPath | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Which system writes more coherently, as `cohpipe score --by` tells. Print it for the verdict.

    `answers` is a table or its path, and `by` its column of systems, or a column of answers for
    each. Without `by`, it maps each system's name to its texts, table or path.
    """
    if not by and not (isinstance(answers, Mapping) and len(answers) > 1):
        raise TypeError("Give `by`, or a dict of the answers of two or more systems.")
    sources = answers if not by and isinstance(answers, Mapping) else {"": answers}
    requests = {str(name): to_request(each, None, options) for name, each in sources.items()}
    layout = Layout(listed(by), paired_by, listed(keep))
    with _TURN:
        return compare(requests, layout, baseline, None if page is None else Path(page))[0]


class Scorer:
    """A loaded run. `group` names the model's group, where the run has several."""

    def __init__(self, scorer: RunScorer) -> None:
        self._scorer = scorer

    @property
    def traits(self) -> list[str]:
        """The names given to `label_columns`; none for a run of one label."""
        return list(self._scorer.traits) if isinstance(self._scorer, TraitScorer) else []

    def score(
        self, texts: object, *, group: str | None = None, fold: int | None = None
    ) -> list[Any]:
        """A raw score for each text, NaN for an empty one; `predict` has the `grade`. Doubts come
        as `CohpipeWarning`s.

        With classes, the score is the expected class index, from 0. With `traits`, a text gets a
        dict of each one's score.
        """
        return _scores(self.predict(texts, group=group, fold=fold))

    def predict(
        self, texts: object, *, group: str | None = None, fold: int | None = None
    ) -> list[Prediction]:
        """As `score`, with everything that `cohpipe predict` writes."""
        with _TURN:
            return self._scorer.predict(self._documents(texts, group), fold)

    def explain(
        self, text: str, *, group: str | None = None, fold: int | None = None
    ) -> Explanation:
        """A text's grade, as `predict` gives it, with its faults, foci and links."""
        with _TURN:
            return self._scorer.explain(self._documents([text], group), fold)[0]

    def _documents(self, texts: object, group: str | None) -> list[Document]:
        like = self._scorer.run.record.spec
        return in_group(_texts_request(texts, {}).read(for_scoring=True, like=like), group)


def load(
    run: "StrPath | Result | TraitResults",
    *,
    head: str | None = None,
    encoder: StrPath | None = None,
    device: str = "auto",
    cache: StrPath | None = None,
) -> Scorer:
    """Open a run for scoring. No code in its folder is executed.

    A run with your own head needs `head="package.module:Class"`. `encoder` is where an encoder's
    folder has moved to. Features are taken from the cache where it has them; it is not written.
    """
    request = to_request([], None, {"encoder": encoder, "device": device, "cache": cache})
    folder = run if isinstance(run, str | PathLike) else run.run
    return Scorer(run_scorer(Path(folder), request, head))


def _texts_request(texts: object, options: Mapping[str, Any]) -> Request:
    return to_request([texts] if isinstance(texts, str) else texts, None, options)


def _scores(predictions: Sequence[Prediction]) -> list[Any]:
    flagged: dict[tuple[str, ...], list[str]] = {}
    for at, each in enumerate(predictions):
        if each.flags:
            flagged.setdefault(each.flags, []).append(str(at))
    for flags, places in flagged.items():
        which = f"Text{'s' * (len(places) > 1)} {notices.listed(places, 20)}"
        warnings.warn(f"{which}: {'; '.join(flags)}.", CohpipeWarning, stacklevel=3)
    return [{k: _score(v) for k, v in each.traits.items()} or _score(each) for each in predictions]


def _score(found: Prediction) -> float:
    return math.nan if found.score is None else found.score
