"""Which move may mend a line that is out of order."""

from dataclasses import replace

from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.passage import Passage
from cohpipe.ready.verdict import Verdict


def proposed_move(verdict: Verdict, evidence: Evidence) -> tuple[int, Passage] | None:
    """The line that is most surely out of order, and the passage with it one place earlier."""
    found = [(p, fault.line) for kind, fault, p in verdict.faults() if kind.name == "order"]
    if not (safe := [(chance, at) for chance, at in found if _may_swap(evidence, at)]):
        return None
    at, lines = max(safe)[1], list(evidence.passage.lines)
    first, second = lines[at - 1 : at + 1]
    lines[at - 1 : at + 1] = replace(first, text=second.text), replace(second, text=first.text)
    return at, Passage(tuple(lines))


def _may_swap(evidence: Evidence, at: int) -> bool:
    """Only whole sentences of one paragraph. The line that moves up and the one after it lose
    their predecessor, so neither may have a pronoun, which could be stranded."""
    pair = evidence.passage.lines[at - 1 : at + 1]
    if pair[1].starts_paragraph or any(line.ending != "stop" or line.span[0] for line in pair):
        return False
    mentions = evidence.entities.mentions
    return not any(m.line in (at, at + 1) and m.form in ("pronoun", "pointing") for m in mentions)
