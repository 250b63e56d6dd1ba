"""Words at which a reader stumbles: missing, wrong, out of place, or no words at all."""

import re
from collections.abc import Iterator
from math import nan
from random import Random
from typing import TYPE_CHECKING

from cohpipe.ready.faults.base import Kind, Suspect, quoted
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.passage import Passage
from cohpipe.text.grammar import noun_phrases
from cohpipe.text.tagging import tagged

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

Words = list[tuple[str, bool]]  # each word, and whether it is out of place

SLIPS = {
    "replace": 5,
    "insert": 4,
    "scramble": 2,
    "salad": 1,
    "drop": 3,
    "stutter": 1.5,
    "splice": 3,
    "misspell": 2,
}
GIBBERISH, FRAGMENTS = 0.04, 0.04  # shares of the plantings, which take most of a draft's lines
LISTED = 0.9  # the items of a list need not be sentences

_WORD = re.compile(r"\S+")
_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "1234567890")


class HardToRead(Kind):
    name, title, part = "hard-to-read", "Hard to read", "fluency"
    finds = "words that are missing, wrong or out of place"
    example = (
        "The pupils dug the holes themselves. Each class waters [the of] trees one during weeks "
        "dry. The first apples should be ready in three years."
    )
    marked_as, softening = ("language",), 0.7
    plantings, of_context, usual_share, false_share = 0.22, False, 0.1, 0.0005

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        for at, text in enumerate(evidence.passage.texts):
            words = [match.span() for match in _WORD.finditer(text)]
            for first, second in zip(words, words[1:] or words, strict=False):
                yield Suspect(at, (first[0], second[1]))

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        return LISTED if passage.lines[suspect.line].listed else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        return (
            f"A reader may stumble near {quoted(passage, fault)}. Read the sentence aloud, and "
            "look for a word that is missing, wrong or out of place."
        )

    def plant(self, draft: "Draft") -> None:
        random = draft.random
        free, way = (
            [at for at in range(len(draft.lines)) if not draft.is_marked(at)],
            random.random(),
        )
        count = (
            len(free)
            if way < GIBBERISH + FRAGMENTS and random.random() < 0.8
            else random.choice((1, 2, 4))
        )
        for at in random.sample(free, min(len(free), count)):
            text = draft.lines[at].text
            if way < GIBBERISH or (way < GIBBERISH + FRAGMENTS and count > 2):
                new = _gibberish(draft) if way < GIBBERISH else _fragment(text, random)
                draft.rewrite(at, (0, len(text)), new)
                draft.mark(self, at)
                draft.places[at] = None
            elif len(words := [(word, False) for word in text.split()]) >= 5:
                for _ in range(random.choice((1, 1, 2, 3))):
                    words = _slipped(words, draft) if len(words) >= 5 else words
                draft.rewrite(at, (0, len(text)), " ".join(word for word, _ in words))
                for (_, wrong), match in zip(
                    words, _WORD.finditer(draft.lines[at].text), strict=False
                ):
                    if wrong and draft.lines[at].text != text:
                        draft.mark(self, at, match.span())

    def truth(self, draft: "Draft", evidence: Evidence, suspect: Suspect) -> float:
        return nan if draft.is_marked(suspect.line, "cut-off") or not draft.text.edited else 0.0


def _slipped(words: Words, draft: "Draft") -> Words:
    random = draft.random
    at = random.randrange(1, len(words) - 2)
    end = min(at + random.choice((1, 1, 2, 3)), len(words) - 1)
    before, inside, after = words[:at], words[at:end], words[end:]
    drawn = [(word, True) for word in draft.any_words(len(inside))]
    match random.choices(list(SLIPS), list(SLIPS.values()))[0]:
        case "replace":
            return before + drawn + after
        case "insert":
            return before + drawn + inside + after
        case "scramble":
            return before[:-1] + _marked((before[-1:] + inside)[::-1]) + after
        case "salad":
            bare = [word.strip(".!?") or word for word, _ in words]
            mixed = random.sample([bare[0].lower(), *bare[1:]], len(bare))
            return [(word, True) for word in f"{' '.join(mixed)}.".capitalize().split()]
        case "drop":
            return before[:-1] + _marked(before[-1:] + after[:1]) + after[1:]
        case "stutter":
            return before + inside + _marked(inside) + after
        case "splice":
            other = random.choice(draft.text.lines).text.split()
            tail = [(word, False) for word in other[random.randrange(len(other)) :]]
            return before[:-1] + _marked(before[-1:] + tail[:1]) + tail[1:]
    at = max(range(at - 1, end + 1), key=lambda place: len(words[place][0]))
    word, letter = words[at][0], random.randrange(max(len(words[at][0]) - 1, 1))
    pair = word[letter : letter + 2]
    slip = random.choice((pair[::-1], pair[0], pair[0] + pair))
    return [*words[:at], (word[:letter] + slip + word[letter + 2 :], True), *words[at + 1 :]]


def _marked(words: Words) -> Words:
    return [(word, True) for word, _ in words]


def _gibberish(draft: "Draft") -> str:
    random = draft.random
    count, way = random.randint(1, 9), random.randrange(4)
    if way == 0:
        words = [
            random.choice(_KEYS)[random.randrange(4) :][: random.randint(3, 5)]
            for _ in range(count)
        ]
    elif way == 1:
        words = [
            "".join(random.choices("".join(_KEYS[:3]), k=random.randint(2, 8)))
            for _ in range(count)
        ]
    else:
        words = draft.any_words(count + 2) if way == 2 else draft.any_words(1) * (count + 2)
    return f"{' '.join(words).capitalize()}."


def _fragment(text: str, random: Random) -> str:
    found = tagged(text)
    first, after = random.choice(noun_phrases(found.classes) or [(0, 1)])
    words = text[found.spans[first][0] : found.spans[after - 1][1]]
    return f"{words[0].upper()}{words[1:]}."
