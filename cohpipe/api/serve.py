"""serve: a scorer that stays loaded, and answers as the commands do."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cohpipe.analysis.card import card_of
from cohpipe.api.predict import in_group, predict_rows, run_scorer
from cohpipe.api.request import Request
from cohpipe.api.score import score_row, untrained_scorer
from cohpipe.corpora.corpus import Document
from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.explanation import Explanation
from cohpipe.scoring.scorers import RunScorer

_WINDOWS = 256  # about ten essays' worth, so that checking one again after an edit is quick

EXAMPLE = (
    "Our town should turn the old railway line into a public garden. The line has stood empty for "
    "twenty years, and weeds have covered its tracks. A garden would give this land a use again."
    "\n\n"
    "Children would gain the most. Many of them have no park within a mile of their homes. My "
    "cousin's phone stopped charging after its software update last week. With a path along the "
    "line, they could walk to school without crossing the main road."
    "\n\n"
    "Some people say that the project would cost too much. But the cost is small beside what the "
    "council spends on fences each year. She has already offered to donate the first trees. The "
    "council should vote for the garden this spring."
)


class Service:
    """Call `score` and `explain` from one thread at a time."""

    def __init__(
        self,
        request: Request,
        run: Path | None = None,
        *,
        head: str | None = None,
        fold: int | None = None,
        group: str | None = None,
    ) -> None:
        request = replace(request, settings={"remembered_windows": _WINDOWS, **request.settings})
        self._request, self._fold, self._group = request, fold, group
        self._scorer = run_scorer(run, request, head) if run else untrained_scorer(request)
        runs = self._scorer.runs if isinstance(self._scorer, RunScorer) else ()
        self.cards = [card_of(each) for each in runs]
        known = tuple(dict.fromkeys(name for each in runs for name in each.record.groups))
        if len(known) > 1 and group not in (None, *known):
            raise CohpipeError(f'{run} has no group "{group}". {suggest(str(group), known)}')
        self.groups = () if len(known) < 2 else known if group is None else (group,)
        self._runs = runs
        # Models load on first use. A missing one should stop the start, not the first request.
        [example] = self.explain(self.documents([EXAMPLE], next(iter(self.groups), None)))
        self.model = example.model

    def documents(self, texts: Sequence[str], group: str | None = None) -> list[Document]:
        corpus = replace(self._request, data=texts).read(for_scoring=True)
        return in_group(corpus, self._group if group is None else group)

    def scale(self, group: str) -> str:
        """A sentence that says what a run's grades can be."""
        said = {}
        for record in (run.record for run in self._runs):
            own = group if len(record.groups) > 1 else record.groups[0]
            if scale := record.scales.get(own) if record.task == "regression" else None:
                said[record.label] = (
                    f"from {scale.low:g} to {scale.high:g}, in steps of {scale.step:g}"
                )
            elif record.classes:
                order = ", lowest first" * record.ordered
                said[record.label] = f"one of these{order}: {', '.join(record.classes)}"
        if len(set(said.values())) == 1:
            return f"A grade is {said.popitem()[1]}."
        return " ".join(f"{trait} is {each}." for trait, each in said.items())

    def score(self, documents: Sequence[Document]) -> list[dict[str, object]]:
        """The rows of `cohpipe score`, or of `cohpipe predict`."""
        if not isinstance(self._scorer, RunScorer):
            return list(map(score_row, documents, self._scorer.predict(documents)))
        return predict_rows(self._scorer, documents, self._scorer.predict(documents, self._fold))

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        if isinstance(self._scorer, RunScorer):
            return self._scorer.explain(documents, self._fold)
        return self._scorer.explain(documents)
