"""A sentence that does not follow from the one before it."""

from collections.abc import Iterator
from math import nan
from typing import TYPE_CHECKING

from cohpipe.ready.faults.base import Kind, Suspect, named, quoted, whole_line
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.passage import Passage

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

# A text may be an excerpt, or start in the middle of things on purpose.
OPENING, SET_APART, LISTED = 0.2, 0.1, 0.5


class Order(Kind):
    name, title, part = "order", "Out of order", "order"
    finds = "a sentence that does not follow from the one before it"
    example = (
        "A lorry driver was jailed for six years on Friday. Police found that he had been using "
        "his phone. [A lorry crashed on the ring road last May, killing a cyclist.]"
    )
    views, sign_count = ("line", "mentions"), 4
    marked_as, softening, least_chance = ("discontinuity",), 0.7, 0.7
    plantings, moves_lines, usual_share, false_share = 0.32, True, 0.1, 0.0007

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        meanings, last = evidence.meanings, len(evidence.meanings) - 1
        for at in range(last + 1) if last else ():
            before, after = max(at - 1, 0), min(at + 1, last)
            pairs = ((at, before), (at, max(at - 2, 0)), (at, after), (before, after))
            signs = [float(meanings[a] @ meanings[b]) * (a != b) for a, b in pairs]
            yield whole_line(evidence.passage, at, signs=signs)

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        if passage.set_apart(suspect.line):
            return SET_APART
        near = passage.lines[max(suspect.line - 1, 0) : suspect.line + 1]
        listed = any(line.listed for line in near) or passage.signposts(suspect.line)
        return OPENING if not suspect.line else LISTED if listed else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        words = quoted(passage, fault)
        if fault.other >= 0:
            return f"{words} would read better before {named(passage, fault.other, fault.line)}."
        return (
            f"The step from {named(passage, fault.line - 1, fault.line)} to {words} is hard to "
            "follow. Check their order, or add what links them."
        )

    def plant(self, draft: "Draft") -> None:
        random, places = draft.random, draft.original_places
        at, [way] = random.randrange(1, len(places)), random.choices(range(4), (10, 17, 5, 3))
        if way == 0:
            places = random.sample(places, len(places))
        elif way == 1:
            other = at - 1 if random.random() < 0.6 else random.randrange(at)
            places[at], places[other] = places[other], places[at]
        elif way == 2:  # as an extractive summary skips
            later = range(places[1], min(places[0] + 3 * len(places), len(draft.text.lines)))
            places[1:] = sorted(random.sample(later, len(places) - 1))
        else:
            places.reverse()
        draft.arrange(places)

    def truth(self, draft: "Draft", evidence: Evidence, suspect: Suspect) -> float:
        at, text = suspect.line, draft.text
        place, previous = draft.places[at], draft.places[at - 1]
        if place is None or draft.has_fault_of_context(at):
            return nan
        if at:
            unsure = previous is None or draft.has_fault_of_context(at - 1)
            return nan if unsure else float(place - 1 != previous)
        # A paragraph's first sentence could often open a text.
        unsure = text.lines[place].starts_paragraph or (place == 0 and not text.opens)
        return nan if unsure else float(place > 0)
