"""A verdict's faults in words that a writer can act on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cohpipe.evaluation.explanation import Fault
from cohpipe.ready.models.overlap import stems
from cohpipe.ready.persons import new_pronouns
from cohpipe.ready.verdict import KINDS, Verdict
from cohpipe.text.annotations import Parse
from cohpipe.text.prose import Prose

NEIGHBOURS = 3  # on each side; their noun phrases name the subject at hand
LONGEST_PHRASE = 5  # words

Phrase = tuple[str, str, int]  # its words, its head noun and its role


def faults(verdict: Verdict, prose: Prose, parse: Parse) -> tuple[Fault, ...]:
    phrases, pronouns = _phrases(prose, parse), new_pronouns(prose.sentences)
    found = []
    for at, kind in verdict.faults():
        echoed, precedes = verdict.others[at].tolist()
        other = {"repeat": echoed, "order": precedes}.get(kind, -1)
        message = _message(kind, at, other, phrases, pronouns[at])
        chance = float(verdict.chances[at, list(KINDS).index(kind)])
        found.append(Fault(at, kind, chance, message, KINDS[kind], None if other < 0 else other))
    return tuple(found)


def _message(kind: str, at: int, other: int, phrases: Sequence[list[Phrase]], pronoun: str) -> str:
    around = [*phrases[max(at - NEIGHBOURS, 0) : at], *phrases[at + 1 : at + 1 + NEIGHBOURS]]
    own = _subject([phrases[at]])
    about = f", about {own}," if own else ""
    if kind == "repeat":
        return f"This sentence{about} repeats sentence {other + 1}. Cut it, or say something new."
    if kind == "hard-to-read":
        return (
            "This sentence is hard to read. Read it aloud, and look for a word that is missing, "
            "wrong or out of place."
        )
    if kind == "reference":
        return f'"{pronoun or "He or she"}" has no one to refer to. Name the person first.'
    if kind == "off-topic":
        usual, new = _subject(around, unlike=[phrases[at]]), _subject([phrases[at]], unlike=around)
        turn = f": it turns from {usual} to {new}" if usual and new else ""
        return f"This sentence leaves the subject{turn}. Show how it connects, or take it out."
    if other >= 0:
        return f"This sentence{about} would read better before sentence {other + 1}."
    return (
        f"This sentence{about} does not follow from the one before it. Move it, or add the step "
        "between them."
    )


def _subject(sentences: Sequence[list[Phrase]], unlike: Sequence[list[Phrase]] = ()) -> str:
    """The phrase, in quotes, whose head most of the sentences share; then the highest role."""
    taken = {head for each in unlike for _, head, _ in each}
    uses = Counter(head for each in sentences for head in {head for _, head, _ in each})
    free = [phrase for each in sentences for phrase in each if phrase[1] not in taken]
    best = max(free, key=lambda phrase: (uses[phrase[1]], phrase[2]), default=None)
    return f'"{best[0]}"' if best else ""


def _phrases(prose: Prose, parse: Parse) -> list[list[Phrase]]:
    """Each sentence's short noun phrases that name something, as a pronoun does not."""
    found: list[list[Phrase]] = [[] for _ in prose.sentences]
    owners = np.searchsorted(prose.split.sentences[:, 1], parse.phrases[:, 0], side="right")
    for at, (start, end) in enumerate(parse.phrases.tolist()):
        if (head := stems(parse.entities[at])) and parse.lengths[at] <= LONGEST_PHRASE:
            found[owners[at]].append((prose.quote(start, end), min(head), int(parse.roles[at])))
    return found
