"""Lines that repeat an earlier one word for word are set aside before a passage is read.

To an encoder a copy is perfectly in place, and so seems everything around it. Padding a text with
copies would raise its other parts.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Suspect, whole_line
from cohpipe.ready.models.overlap import plain_words
from cohpipe.ready.passage import Passage
from cohpipe.ready.verdict import Verdict


def copies_in(passage: Passage) -> list[Suspect]:
    """Those that are faults. Each names the line that it copies."""
    first_with, repeat = dict[tuple[str, ...], int](), FAULT_KINDS["repeat"]
    firsts = (first_with.setdefault(plain_words(text), at) for at, text in enumerate(passage.texts))
    found = (whole_line(passage, at, first) for at, first in enumerate(firsts) if first < at)
    return [each for each in found if repeat.weight(passage, each) == 1]


def without(passage: Passage, copies: Sequence[Suspect]) -> Passage:
    """A paragraph that began with a copy begins with the line after it."""
    kept, paragraphs = _kept(len(passage.lines), copies), passage.paragraphs
    return Passage(
        tuple(
            replace(passage.lines[at], starts_paragraph=paragraphs[at] > paragraphs[before])
            for before, at in zip([0, *kept], kept, strict=False)
        )
    )


def with_copies(verdict: Verdict, passage: Passage, copies: Sequence[Suspect]) -> Verdict:
    """The verdict on a passage, from that on the passage without its copies."""
    if not copies:
        return verdict
    kept, column = _kept(len(passage.lines), copies), verdict.kinds.index("repeat")
    whole = Verdict.blank(verdict.kinds, len(passage.lines))
    for name, array in verdict.record.items():
        whole.record[name][kept] = array
    whole.others[kept] = np.array([*kept, -1])[verdict.others]
    whole.chances[:, column] = np.nan_to_num(whole.chances[:, column])
    for copy in copies:
        at = copy.line, column
        whole.chances[at], whole.faulty[at] = (
            FAULT_KINDS["repeat"].corrected(passage, copy, 0),
            True,
        )
        (whole.starts[at], whole.ends[at]), whole.others[at] = copy.span, copy.other
    return whole


def _kept(lines: int, copies: Sequence[Suspect]) -> list[int]:
    return sorted(set(range(lines)) - {copy.line for copy in copies})
