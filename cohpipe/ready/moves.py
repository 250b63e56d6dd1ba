"""Which move may mend a line that is out of order."""

import re
from dataclasses import replace

from cohpipe.ready.passage import Passage
from cohpipe.ready.verdict import Verdict

_POINTS_BACK = re.compile(
    r"\b(?:s?he|him|his|hers?|its?|they|them|theirs?|this|these|those|such)\b|^that\b", re.I
)


def proposed_move(verdict: Verdict, passage: Passage) -> tuple[int, Passage] | None:
    """The line that is most surely out of order, and the passage with it one place earlier."""
    found = [(p, fault.line) for kind, fault, p in verdict.faults() if kind.name == "order"]
    if not (safe := [(chance, at) for chance, at in found if _may_swap(passage, at)]):
        return None
    at, lines = max(safe)[1], list(passage.lines)
    first, second = lines[at - 1 : at + 1]
    lines[at - 1 : at + 1] = replace(first, text=second.text), replace(second, text=first.text)
    return at, Passage(tuple(lines))


def _may_swap(passage: Passage, at: int) -> bool:
    """Only whole sentences of one paragraph. Both of them and the line after them get another
    predecessor, so none may have a pronoun, which could be stranded."""
    pair = passage.lines[at - 1 : at + 1]
    parted = pair[1].starts_paragraph or pair[1].after != "prose"
    if parted or any(line.ending != "stop" or line.span[0] for line in pair):
        return False
    return not any(map(_POINTS_BACK.search, passage.texts[at - 1 : at + 2]))
