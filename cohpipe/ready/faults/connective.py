"""A "however", "because" or "so" where the clauses do not stand in that relation."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cohpipe.ready.faults.base import Kind, Suspect, quoted
from cohpipe.ready.models.evidence import Evidence, Floats
from cohpipe.ready.passage import Passage

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft
    from cohpipe.ready.models.further import Cloze

# By how they join, and then by sense. Connectives that join alike can take each other's place.
CONNECTIVES = {
    "sentences": {
        "a contrast": "however|nevertheless|nonetheless|instead|in contrast|by contrast|"
        "on the other hand|on the contrary|even so|despite this|conversely",
        "a result": "therefore|thus|hence|consequently|as a result|for this reason|"
        "because of this|accordingly",
        "an example": "for example|for instance",
        "a likeness": "similarly|likewise",
    },
    "clauses": {"a contrast": "but|yet", "a result": "so"},
    "a clause under another": {"a contrast": "although|even though", "a reason": "because|since"},
    "a phrase": {"a contrast": "despite|in spite of", "a reason": "because of|thanks to|due to"},
}
# The single words whose chance in the connective's place speaks for a sense.
STAND_INS = {
    "a contrast": "however but yet nevertheless nonetheless instead still "
    "although though despite conversely",
    "a result": "so therefore thus hence consequently accordingly",
    "a reason": "because since as given",
    "an example": "specifically indeed notably",
    "a likeness": "similarly likewise also",
    "": "and then now meanwhile additionally furthermore moreover finally when after while with",
}
SET_APART = 0.1
RAMBLING = 30  # words in a sentence

_MEANING = {
    words: (joins, sense)
    for joins, senses in CONNECTIVES.items()
    for sense, listed in senses.items()
    for words in listed.split("|")
}
_CONNECTIVE = re.compile(rf"\b(?ai:{'|'.join(sorted(_MEANING, key=len, reverse=True))})\b")
_OTHER_USE = re.compile(
    r"(?:instead|as a result) of|thus far|so (?:that|far|much|many|long|as|on)\b"
    r"|yet (?:an|because)|but also|since (?:then|\d|the \d)",
    re.I,
)


class Connective(Kind):
    name, title, part = "connective", "Wrong connective", "order"
    finds = "a “however”, “because” or “so” where the clauses do not stand in that relation"
    example = (
        "It rained heavily all through the night. [However], the streets were flooded by morning. "
        "Several schools stayed closed."
    )
    consults = "cloze"
    plantings, usual_share, false_share = 0.4, 0.02, 0.002

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        return _connectives(evidence.passage.texts)

    def ask(self, model: "Cloze", suspects: Sequence[tuple[Passage, Suspect]]) -> Floats:
        """The log-chance, in the connective's place, of its own sense, of the likeliest other
        sense, and of a word that claims no relation."""
        gaps, senses = [], []
        for passage, each in suspects:
            text, (start, end) = passage.texts[each.line], each.span
            joins, sense = _MEANING[text[start:end].lower()]
            looks_back = each.line and (joins == "sentences" or (joins == "clauses" and not start))
            before = f"{passage.texts[each.line - 1]} " if looks_back else ""
            # The words that are tried in its place take a comma there.
            comma = "," if joins == "sentences" and not start and text[end : end + 1] == " " else ""
            gaps.append((before + text[:start], comma + text[end:]))
            senses.append(list(STAND_INS).index(sense))
        chances = model(gaps, [words.split() for words in STAND_INS.values()])
        own = np.arange(len(STAND_INS)) == np.array(senses)[:, None]
        others = np.where(own, -np.inf, chances)[:, :-1].max(1)
        return np.stack([chances[own], others, chances[:, -1]], axis=1)

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        near = passage.lines[max(suspect.line - 1, 0) : suspect.line + 1]
        apart = near[-1].after != "prose" or any(line.listed for line in near)
        return SET_APART if apart or _claims_little(passage, suspect) else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        sense = _sense(passage, fault)
        return (
            f"{quoted(passage, fault)} promises {sense}, which a reader may not see here. Make "
            "the link plain, or choose another word."
        )

    def plant(self, draft: "Draft") -> None:
        texts = [line.text for line in draft.lines]
        found = [
            each
            for each in _connectives(texts)
            if draft.undisturbed(each.line) and not draft.is_marked(each.line)
        ]
        if not found:
            return
        at, span = draft.random.choice(found)[:2]
        old = texts[at][slice(*span)]
        joins, sense = _MEANING[old.lower()]
        # Only a contrast and its opposites surely exclude each other.
        others = [s for s in CONNECTIVES[joins] if (s == "a contrast") != (sense == "a contrast")]
        [other] = draft.random.choices(
            others, [1 if s in ("an example", "a likeness") else 6 for s in others]
        )
        options = CONNECTIVES[joins][other].split("|")
        [new] = draft.random.choices(options, [4] + [1] * (len(options) - 1))
        if old.lower() != "since":  # which is as often of time
            new = new.capitalize() if old[0].isupper() else new
            draft.mark(self, at, draft.rewrite(at, span, new))


def _words(passage: Passage, suspect: Suspect) -> str:
    return passage.texts[suspect.line][slice(*suspect.span)].lower()


def _sense(passage: Passage, suspect: Suspect) -> str:
    return _MEANING[_words(passage, suspect)][1]


def _claims_little(passage: Passage, suspect: Suspect) -> bool:
    """Doubts about these are mostly wrong. Almost anything can be an example, a leading "So" may
    only move the talk on, and in a long run of clauses nobody knows which two a "but" joins."""
    words = _words(passage, suspect)
    joins, sense = _MEANING[words]
    rambles = joins == "clauses" and len(passage.texts[suspect.line].split()) > RAMBLING
    return sense == "an example" or (words, suspect.span[0]) == ("so", 0) or rambles


def _connectives(texts: Sequence[str]) -> Iterator[Suspect]:
    for at, text in enumerate(texts) if len(texts) > 1 else ():
        for match in _CONNECTIVE.finditer(text):
            joins, _ = _MEANING[match[0].lower()]
            opens = match.start() == 0 or text[: match.start()].endswith((", ", "; "))
            if (opens or joins != "clauses") and not _OTHER_USE.match(text, match.start()):
                yield Suspect(at, match.span())
