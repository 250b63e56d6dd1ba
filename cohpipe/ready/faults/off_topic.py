"""A sentence that leaves the subject."""

from collections.abc import Iterator
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from cohpipe.ready.faults.base import QUOTED_WORDS, Kind, Suspect, quoted, whole_line
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.models.mentions import follow_entities
from cohpipe.ready.passage import Passage
from cohpipe.text.tagging import tagged

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

NEIGHBOURS, FAR_BACK = 3, 30  # lines
SHORT_LINE = 70  # characters
SET_APART, NEW_SUBJECT, LISTED = 0.1, 0.7, 0.9


class OffTopic(Kind):
    name, title, part = "off-topic", "Off topic", "topic"
    finds = "a sentence that leaves the subject"
    example = (
        "Our school planted an orchard last spring. The pupils chose twelve apple trees and dug "
        "the holes. [The central bank raised interest rates to slow inflation.] Each class now "
        "waters one of the trees during dry weeks."
    )
    views, sign_count = ("line", "mentions"), 13
    marked_as, softening = ("salience",), 0.7
    plantings, moves_lines, usual_share, false_share = 0.26, True, 0.1, 0.003

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        meanings, count = evidence.meanings, len(evidence.meanings)
        for at in range(count) if count > 1 else ():
            before = range(max(at - NEIGHBOURS, 0), at)
            after = range(at + 1, min(at + 1 + NEIGHBOURS, count))
            signs = []
            for lines in (before, after, range(max(at - FAR_BACK, 0), at)):
                near = evidence.covered(at, lines) if lines else np.zeros(1)
                cosines = meanings[lines] @ meanings[at] if lines else np.zeros(1)
                signs += [near.mean(), near.max(), cosines.mean(), cosines.max()]
            across = (meanings[before] @ meanings[after].T).sum() / max(len(before) * len(after), 1)
            yield whole_line(evidence.passage, at, signs=[*signs, across])

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        at, line = suspect.line, passage.lines[suspect.line]
        if passage.set_apart(at):
            return SET_APART
        following = [n for n in (at + 1, at + 2) if n < len(passage.lines)]
        same = [n for n in following if passage.paragraphs[n] == passage.paragraphs[at]]
        taken_up = any(passage.stems[at] & passage.stems[n] for n in same)
        if taken_up and (line.starts_paragraph or at == 0):
            return NEW_SUBJECT
        announced = passage.signposts(at) or passage.texts[max(at - 1, 0)].endswith(":")
        return LISTED if line.listed or announced else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        at = fault.line
        near = [*passage.stems[max(at - NEIGHBOURS, 0) : at], *passage.stems[at + 1 :][:NEIGHBOURS]]
        heard = set().union(*near)
        strange = [
            each
            for each in follow_entities([passage.lines[at]]).mentions
            if each.stems and not each.stems & heard and 1 < each.words <= QUOTED_WORDS
            if "C" not in tagged(passage.texts[at][slice(*each.span)]).classes  # "three years"
        ]
        advice = "Show how it connects, or move it to where it belongs."
        if not strange:
            return f"{quoted(passage, fault)} seems to leave the subject. {advice}"
        words = quoted(passage, Suspect(at, max(strange, key=lambda each: len(each.stems)).span))
        return f"This sentence turns to {words}, which those around it do not mention. {advice}"

    def plant(self, draft: "Draft") -> None:
        random, places = draft.random, draft.original_places
        at = random.randrange(1, len(places)) if random.random() < 0.93 else 0
        [way] = random.choices(("near", "far", "splice", "medley"), (12, 6, 2, 5))
        if way == "medley":
            others = [line for _ in places[1:6] for line in _of_like_length(draft)]
            draft.arrange([places[0], *others])
            strays = range(1, len(others) + 1)
        else:
            count = len(places) - at if way == "splice" else 1
            if not (found := draft.borrow(count, near=way == "near")):
                return
            rest = places[at + 1 :] if random.random() < 0.7 else places[at:-1]
            draft.arrange([*places[:at], *found, *([] if way == "splice" else rest)])
            strays = range(at, at + 1)
        for line in strays:
            # A paragraph may change the subject, at a small cost.
            turns = way == "splice" and (draft.lines[line].starts_paragraph or not line)
            draft.mark(self, line, chance=0.15 if turns else 1.0)

    def truth(self, draft: "Draft", evidence: Evidence, suspect: Suspect) -> float:
        unsure = draft.places[suspect.line] is None or draft.has_fault_of_context(suspect.line)
        return nan if unsure else 0.0


def _of_like_length(draft: "Draft") -> list[str]:
    """A foreign line, if any, whose style does not give it away. Short ones are the hardest."""
    drawn = [line for _ in range(8) for line in draft.borrow(1, near=False)]
    length = min(len(draft.lines[0].text), SHORT_LINE)
    return sorted(drawn, key=lambda line: abs(len(line) - length))[:1]
