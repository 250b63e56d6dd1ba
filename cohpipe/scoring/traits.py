"""Scoring with a run of several traits: each text is read once, for all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cohpipe.corpora.corpus import Document
from cohpipe.evaluation.explanation import Explanation
from cohpipe.pipeline.plan import Plan
from cohpipe.runs.run import Run
from cohpipe.runs.verdict import joint_caution
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.reading import ReadDocument
from cohpipe.scoring.scorers import RunScorer


class TraitScorer(RunScorer):
    """A result is that of the first trait that scores the text, with every trait in `traits`."""

    def __init__(self, runs: Sequence[Run], plan: Plan, device: str, head: str | None) -> None:
        super().__init__(runs[0], plan, device, head)
        self._held: dict[str, ReadDocument] = {}  # by text
        self.runs = tuple(runs)
        self.traits = {
            str(run.record.label): RunScorer(run, plan, device, head, self._recall) for run in runs
        }

    def predict(self, documents: Sequence[Document], fold: int | None = None) -> list[Prediction]:
        return [each for some in self._chunks(documents) for each in self._predict(some, fold)]

    def explain(self, documents: Sequence[Document], fold: int | None = None) -> list[Explanation]:
        found = []
        for some in self._chunks(documents):
            predictions = self._predict(some, fold)
            leading = [_leading(each.traits) for each in predictions]
            explained = {
                name: iter(own.explain(_where(some, leading, name), fold))
                for name, own in self.traits.items()
                if name in leading
            }
            for name, prediction in zip(leading, predictions, strict=True):
                scores = {trait: each.prediction for trait, each in prediction.traits.items()}
                grades = {trait: each.grade for trait, each in prediction.traits.items()}
                first = replace(next(explained[name]), traits=scores, grades=grades)
                found.append(replace(first, flags=prediction.flags, caution=prediction.caution))
        return found

    def _predict(self, documents: Sequence[Document], fold: int | None) -> list[Prediction]:
        columns = [own.predict(documents, fold) for own in self.traits.values()]
        found = []
        for row in zip(*columns, strict=True):
            traits = dict(zip(self.traits, row, strict=True))
            # Traits with other training texts can word one flag with other figures.
            raised = {flag.split(" (")[0]: flag for each in row for flag in each.flags}
            first = replace(traits[_leading(traits)], flags=tuple(raised.values()), traits=traits)
            caution = joint_caution({name: each.caution for name, each in traits.items()})
            found.append(replace(first, caution=caution))
        return found

    def _chunks(self, documents: Sequence[Document]) -> Iterator[list[Document]]:
        """A few documents at a time, whose readings are held until the next few."""
        for chunk in self.read(documents):
            self._held = {each.document.text: each for each in chunk}
            yield [each.document for each in chunk]
        self._held = {}

    def _recall(self, documents: Sequence[Document]) -> Iterator[list[ReadDocument]]:
        """What one trait's scorer has read, the others find held."""
        held = self._held
        for chunk in self.read([each for each in documents if each.text not in held]):
            held.update((each.document.text, each) for each in chunk)
        yield [replace(held[each.text], document=each) for each in documents]


def _leading(traits: dict[str, Prediction]) -> str:
    """The first trait that has a score, as a group may lack some; else the first of all."""
    return min(traits, key=lambda name: traits[name].prediction is None)


def _where(documents: Sequence[Document], names: Sequence[str], name: str) -> list[Document]:
    return [each for each, own in zip(documents, names, strict=True) if own == name]
