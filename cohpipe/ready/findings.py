"""What a cached verdict says of a text: its score, and its faults in the writer's words."""

from dataclasses import dataclass

from cohpipe.evaluation.explanation import Fault
from cohpipe.ready.format_1.records import restored
from cohpipe.ready.passage import Passage
from cohpipe.ready.verdict import Verdict
from cohpipe.ready.weights import Weights
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose


@dataclass(frozen=True)
class Findings:
    prose: Prose
    passage: Passage
    verdict: Verdict
    record: Record

    @classmethod
    def of(cls, prose: Prose, record: Record, weights: Weights) -> "Findings":
        """Headings alone, or single words, are stored as if they were prose, for the heads."""
        passage = Passage.of(prose, as_split=weights.format == 1)
        if weights.format == 1:
            verdict = restored(record, passage)
        else:
            names = ("chances", "faulty", "starts", "ends", "others")
            verdict = Verdict(tuple(weights.kinds), *(record[name] for name in names))
        judged = prose.body_count and passage.can_cohere
        return cls(prose, passage, verdict if judged else verdict.only_fluency(), record)

    def faults(self) -> tuple[Fault, ...]:
        lines = self.passage.lines
        return tuple(
            Fault(
                sentence=lines[fault.line].sentence,
                kind=kind.name,
                probability=chance,
                message=kind.message(self.passage, fault),
                part=kind.part,
                span=self.passage.in_source(self.prose, fault.line, fault.span),
                other=lines[fault.other].sentence if fault.other >= 0 else None,
            )
            for kind, fault, chance in self.verdict.faults()
        )
