"""A sentence that says again what an earlier one said, in the same words or in others."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cohpipe.ready.faults.base import Kind, Suspect, named, quoted, whole_line
from cohpipe.ready.models.evidence import Evidence, Floats
from cohpipe.ready.models.overlap import Index, plain_words, triples
from cohpipe.ready.passage import Passage
from cohpipe.text.tagging import tagged

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft
    from cohpipe.ready.models.further import Entailment

NEAREST, MOST_ALIKE = 8, 3  # the earlier lines that each one is compared with
FEWEST_WORDS = 3
LEAST_ENTAILED = 0.06
SURE = 0.995  # of a copy, word for word

SOUND, SOUND_COPY = 0.15, 0.7  # what a repeat counts for where sound texts have them

_SUMS_UP = re.compile(
    r"\W*(?:(?:so|and|but),? )?(?:in (?:conclusion|summary|short|sum|brief|the end)|to (?:conclude|"
    r"sum|summari[sz]e)|overall|all in all|(?:that|this)(?:'s| is) why"
    r"|for (?:all )?these reasons)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|without|unless)\b|n't\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


class Repeat(Kind):
    name, title, part = "repeat", "Repeats", "repetition"
    finds = "a sentence that only says again what an earlier one said"
    example = (
        "The museum will close for repairs in May. Its roof has leaked since the winter. "
        "[The museum will be closed for repairs in May.] Visitors can use the annex instead."
    )
    views, sign_count = ("line", "other line"), 23
    marked_as, consults = ("duplication",), "entailment"
    plantings, moves_lines, of_context, false_share = 0.08, True, False, 0.002

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        passage, by_stems, by_triples = evidence.passage, Index(), Index()
        words, first_with = [*map(plain_words, passage.texts)], dict[tuple[str, ...], int]()
        for at, own in enumerate(passage.stems):
            shared = by_stems.add(at, own) + by_triples.add(at, triples(words[at]))
            twin = first_with.setdefault(words[at], at)
            if not (at and words[at]) or (len(words[at]) < FEWEST_WORDS and twin == at):
                continue
            alike = sorted(shared, key=lambda other: (shared[other], other))[-MOST_ALIKE:]
            others = sorted({*alike, *range(max(at - NEAREST, 0), at)})
            merits = [
                evidence.covered(at, [other]).mean() + 0.1 * shared[other] / len(words[at])
                for other in others
            ]
            other = twin if twin < at else others[int(np.argmax(merits))]
            usual = float(np.median(merits)) if len(merits) > 2 else 0.0
            yield whole_line(passage, at, other, [*_likeness(evidence, at, other), usual])

    def ask(self, model: "Entailment", suspects: Sequence[tuple[Passage, Suspect]]) -> Floats:
        return model([(own.texts[each.other], own.texts[each.line]) for own, each in suspects])

    def allowed(self, said: Floats) -> Floats:
        """However sure the network is, what surely does not follow is no repeat."""
        return np.minimum(np.exp(said[:, 1]) / LEAST_ENTAILED, 1)

    def corrected(self, passage: Passage, suspect: Suspect, chance: float) -> float:
        return max(chance, SURE) if _is_copy(passage, suspect) else chance

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        """A conclusion and a topic sentence restate, and so does each entry of a reference."""
        at, other, copy = suspect.line, suspect.other, _is_copy(passage, suspect)
        apart = passage.sections[at] != passage.sections[other]
        if apart or passage.lines[at].after == "block" or passage.lines[at].ending == "open":
            return SOUND_COPY if copy else SOUND
        if copy:
            return 1.0 if len(plain_words(passage.texts[at])) > FEWEST_WORDS else SOUND_COPY
        return SOUND if _may_restate(passage, suspect) else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        other = named(passage, fault.other, fault.line)
        if _may_restate(passage, fault):
            return (
                f"{quoted(passage, fault)} repeats {other}. A reminder can help here, so keep the "
                "point and try it in new words."
            )
        return (
            f"{quoted(passage, fault)} says much the same as {other}. If it adds something, join "
            "the two; if not, keep one."
        )

    def plant(self, draft: "Draft") -> None:
        """A copy, whole or shortened, or else a sound parallel: a copy with other facts."""
        random, places = draft.random, draft.original_places
        at = random.randrange(1, len(places))
        other, way = random.randrange(at) if random.random() < 0.7 else at - 1, random.random()
        text = draft.lines[other].text
        found = tagged(text)
        if len(found.words) < 6:
            return
        if way < 0.3:
            joints = [m.start() for m in re.finditer("[,I&W]", found.classes) if m.start() > 5]
            text = (
                text[: found.spans[random.choice(joints)][0]].strip(", ") + "." if joints else text
            )
        elif way > 0.65:
            facts = [m.start() for m in re.finditer("[NCJ]", found.classes)]
            for word in sorted(random.sample(facts, min(len(facts), 2 + len(facts) // 6)))[::-1]:
                start, end = found.spans[word]
                text = (
                    text[:start] + draft.word_like(found.tags[word], found.words[word]) + text[end:]
                )
        draft.arrange([*places[:at], text, *places[at:-1]])
        if way <= 0.65 or text == draft.lines[other].text:
            draft.mark(self, at, other=other)
        else:
            draft.doubt_grammar(at)


def _is_copy(passage: Passage, suspect: Suspect) -> bool:
    return plain_words(passage.texts[suspect.line]) == plain_words(passage.texts[suspect.other])


def _may_restate(passage: Passage, suspect: Suspect) -> bool:
    """Whether it is a topic sentence or part of a conclusion."""
    at, other, paragraphs = suspect.line, suspect.other, passage.paragraphs
    leads_or_ends = passage.lines[at].starts_paragraph or paragraphs[at] == paragraphs[-1] >= 2
    sums_up = at > other + 1 and _SUMS_UP.match(passage.texts[at])
    return bool(sums_up) or (leads_or_ends and paragraphs[at] != paragraphs[other])


def _likeness(evidence: Evidence, at: int, other: int) -> list[float]:
    passage = evidence.passage
    new, old = passage.texts[at], passage.texts[other]
    own, earlier = passage.stems[at], passage.stems[other]
    runs, earlier_runs = triples(plain_words(new)), triples(plain_words(old))
    forth, back = evidence.covered(at, [other]), evidence.covered(other, [at])
    return [
        *(forth.mean(), forth.min(), float(np.median(forth)), back.mean(), back.min()),
        evidence.meanings[at] @ evidence.meanings[other],
        len(own & earlier) / (len(own) + 1),
        len(own & earlier) / (len(earlier) + 1),
        len(runs & earlier_runs) / (len(runs) + 1),
        *(
            math.log1p(len(each)) / 2
            for each in (own - earlier, earlier - own, runs & earlier_runs)
        ),
        math.log1p(len(own)) / 2,
        own <= earlier,
        plain_words(new) == plain_words(old),
        not set(_NUMBER.findall(new)) <= set(_NUMBER.findall(old)),
        bool(_DENIAL.search(new)) != bool(_DENIAL.search(old)),
        other == at - 1,
        math.log(min(at - other, 20)) / 2,
        passage.paragraphs[at] == passage.paragraphs[other],
        other == 0,
        at == len(passage.lines) - 1,
    ]
