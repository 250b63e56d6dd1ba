"""A sentence, or the text, that stops in the middle."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cohpipe.ready.faults.base import Kind, Suspect, quoted
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.passage import Passage
from cohpipe.text.tagging import tagged

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

_LAST_WORDS = re.compile(r"(?:\S+ )?\S*\w(?=\W*$)")
# Over the classes of `grammar.py`: a word after which no sentence can end.
_NEEDS_MORE = re.compile(
    r"[DS&W]|[IT](?=[DSNJ])|t(?=[DPSN])|[DS]J(?=N)|P(?=[AMVE])|[AM](?=[DVEGJ])|[VE](?=[DS])"
)


class CutOff(Kind):
    name, title, part = "cut-off", "Cut off", "fluency"
    finds = "a sentence, or the text, that stops in the middle"
    example = "The storm closed the bridge for two days. Drivers had to go round [by the]"
    sign_count = 2
    plantings, of_context, usual_share, false_share = 0.18, False, 0.02, 0.0005

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        lines = evidence.passage.lines
        for at, line in enumerate(lines):
            tail = max(len(line.text) - 200, 0)
            goes_on = line.ending == "open" or line.text.endswith(":")
            if not goes_on and (words := _LAST_WORDS.search(line.text, tail)):
                yield Suspect(at, words.span(), signs=(line.ending == "no stop", line is lines[-1]))

    def message(self, passage: Passage, fault: Suspect) -> str:
        return f"The sentence stops after {quoted(passage, fault)}. Finish the thought."

    def plant(self, draft: "Draft") -> None:
        """Or only drop the stop, which cuts nothing off."""
        random, last = draft.random, len(draft.lines) - 1
        at = last if random.random() < 0.7 else random.randint(0, last)
        found = tagged(text := draft.lines[at].text)
        ends = [match.end() for match in _NEEDS_MORE.finditer(found.classes) if match.end() > 2]
        if draft.is_marked(at) or not text[-2:-1].isalnum():
            return
        if ends and random.random() < 0.55:
            end = found.spans[random.choice(ends) - 1][1]
            draft.rewrite(at, (end, len(text)), ".")
            draft.mark(self, at)
            if random.random() < 0.35:
                return
        draft.drop_stop(at)
