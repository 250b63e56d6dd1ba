"""Examples to learn from, and what each kind should say of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from math import nan
from random import Random

from cohpipe.files import checksum
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Kind, Suspect
from cohpipe.ready.fit.drafts import Draft, Library, Text
from cohpipe.ready.models.evidence import Evidence
from cohpipe.text.tidying import tidy

LENGTHS = {
    1: 0.5,
    2: 4,
    3: 10,
    4: 13,
    5: 16,
    6: 18,
    7: 10,
    8: 9,
    10: 6,
    12: 8,
    21: 3,
    30: 1.5,
}  # lines
WORDS_A_LINE = 24  # at most, on average, as encoding takes the time
FROM_THE_START = 0.65  # of the drafts of texts that have their opening
LOWER_CASE, TOKENISED, UNPARAGRAPHED = 0.03, 0.06, 0.4  # shares; none of these is a fault


def broken_drafts(library: Library, count: int) -> list[Draft]:
    """From each text in turn. The same texts always give the same drafts."""
    seeds = [(checksum(" ".join(e.text for e in t.lines[:3]).encode()), t) for t in library.texts]
    rounds = product(range(count), sorted(seeds, key=lambda pair: pair[0]))
    return [
        _broken(_cut_from(text, library, Random(f"{seed} {turn}")))
        for turn, (seed, text) in islice(rounds, count)
    ]


def _cut_from(text: Text, library: Library, random: Random) -> Draft:
    if random.random() < TOKENISED:
        text = replace(text, lines=tuple(replace(e, text=_tokenised(e.text)) for e in text.lines))
    [count] = random.choices(list(LENGTHS), list(LENGTHS.values()))
    starts = text.opens and random.random() < FROM_THE_START
    first = 0 if starts else random.randint(0, max(len(text.lines) - count, 0))
    end = min(first + count, len(text.lines))
    while (
        end > first + 2
        and sum(len(e.text.split()) for e in text.lines[first:end]) > WORDS_A_LINE * count
    ):
        end -= 1
    draft, paragraphs = (
        Draft(text, range(first, end), library, random),
        random.random() > UNPARAGRAPHED,
    )
    draft.lines = [
        replace(line, starts_paragraph=paragraphs and at > 0 and line.starts_paragraph)
        for at, line in enumerate(draft.lines)
    ]
    return draft


def _broken(draft: Draft) -> Draft:
    """Perhaps with its lines moved, and then with any number of faults in single lines."""
    random, moving = draft.random, [kind for kind in FAULT_KINDS.values() if kind.moves_lines]
    shares = [kind.plantings for kind in moving]
    [chosen] = random.choices([*moving, None], [*shares, max(1 - sum(shares), 0)])
    if chosen and len(draft.lines) > 1:
        chosen.plant(draft)
    for kind in reversed(FAULT_KINDS.values()):
        if not kind.moves_lines and random.random() < kind.plantings:
            kind.plant(draft)
    if random.random() < LOWER_CASE and all(line.text.isascii() for line in draft.lines):
        draft.lines = [replace(line, text=line.text.lower()) for line in draft.lines]
    return draft


def whole_draft(text: Text, library: Library) -> Draft:
    return Draft(text, range(len(text.lines)), library, Random(0))


def truths(
    kind: Kind, draft: Draft, evidence: Evidence, suspects: Sequence[Suspect]
) -> list[float]:
    """For each suspect, its chance of being at fault; NaN where nobody knows."""
    found = []
    for each in suspects:
        marks = [mark for mark in draft.marks if (mark.kind, mark.line) == (kind.name, each.line)]
        covering = [
            m
            for m in marks
            if m.span is None or (m.span[0] < each.span[1] and each.span[0] < m.span[1])
        ]
        if not covering:
            found.append(nan if marks and kind.of_context else kind.truth(draft, evidence, each))
        else:
            agrees = each.other < 0 or covering[0].other in (-1, each.other)
            found.append(covering[0].chance if agrees else nan)
    return found


def _tokenised(sentence: str) -> str:
    return tidy(re.sub(r"([-\"()—]|[,.;:!?](?!\w))", r" \1 ", sentence))
