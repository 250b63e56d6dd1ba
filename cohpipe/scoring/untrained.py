"""Scoring and explaining with no run: by the ready scorer, or by flow."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cohpipe.corpora.corpus import Document
from cohpipe.evaluation.explanation import Explanation
from cohpipe.evaluation.systems import Tally
from cohpipe.inputs import PARTS
from cohpipe.pipeline.plan import Plan
from cohpipe.pipeline.runner import Pipeline
from cohpipe.ready.weights import read_weights
from cohpipe.scoring.explaining import explanation, with_faults
from cohpipe.scoring.flags import flags
from cohpipe.scoring.flow import mean_flow
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.reading import ReadDocument, read_chunks


class UntrainedScorer:
    """It is the ready scorer if the plan has the step `parts`."""

    def __init__(self, plan: Plan, device: str) -> None:
        self._pipeline = Pipeline(plan, device, write=False)
        self._ready = "parts" in plan.keys

    def predict(self, documents: Sequence[Document]) -> list[Prediction]:
        readings = self._read(documents, ["parts" if self._ready else "pool"])
        return [self._prediction(each) for each in readings]

    def tally(self, documents: Sequence[Document]) -> list[tuple[Prediction, Tally]]:
        """As `predict`, with what a comparison of systems counts in each text."""
        readings = self._read(documents, ["parts" if self._ready else "pool"])
        return [_tallied(each, self._prediction(each)) for each in readings]

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        recipe = self._pipeline.plan.recipe
        if self._ready:
            model = f"The ready scorer {Path(recipe.scorer).stem}."
            steps = ["parts"] if read_weights(recipe.scorer).format > 1 else ["pool", "parts"]
        else:
            model, steps = f"The training-free score of the {recipe.name} recipe.", ["pool"]
        return [
            with_faults(explanation(each, self._prediction(each), model), each)
            for each in self._read(documents, steps)
        ]

    def _read(self, documents: Sequence[Document], steps: Sequence[str]) -> Iterator[ReadDocument]:
        return (each for chunk in read_chunks(self._pipeline, documents, steps) for each in chunk)

    def _prediction(self, reading: ReadDocument) -> Prediction:
        name, prose = reading.document.id, reading.prose
        if prose and reading.findings:
            score, parts = reading.findings.verdict.score, reading.findings.verdict.parts
        elif prose and reading.pooled:
            score = mean_flow(prose.sentences, reading.pooled) if prose.body_count > 1 else None
            parts = {}
        else:
            unjudged = dict.fromkeys(PARTS if self._ready else ())
            return Prediction(name, flags=(reading.why_unscored,), parts=unjudged)
        raised = (*reading.document.flags, *flags(prose, None))
        if score is not None:  # a run of clauses is judged as several sentences
            raised = tuple(flag for flag in raised if flag != "one sentence")
        elif prose.body_count > 1:
            raised = (*raised, "under two sentences of more than one word")
        return Prediction(name, score, score, flags=raised, parts=parts)


def _tallied(reading: ReadDocument, found: Prediction) -> tuple[Prediction, Tally]:
    prose, verdict = reading.prose, reading.findings.verdict if reading.findings else None
    faults = dict.fromkeys(verdict.kinds if verdict else (), 0)
    for kind, _, _ in verdict.faults() if verdict else ():
        faults[kind.name] += 1
    size = (prose.word_count, prose.body_count) if prose and not prose.empty else (0, 0)
    return found, Tally(found.score, found.parts, *size, faults)
