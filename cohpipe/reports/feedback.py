"""What an explanation means for the writer: what holds together, and where to revise."""

import math
import re
from dataclasses import dataclass
from itertools import count, pairwise

from cohpipe.evaluation.explanation import Explanation, Link

TITLES = {
    "off-topic": "Off topic",
    "repeat": "Repeats",
    "order": "Out of order",
    "reference": "Unclear reference",
    "hard-to-read": "Hard to read",
}
_SOUND = {
    "topic": "Your sentences keep to their subject.",
    "order": "Your sentences come in an order that a reader can follow.",
    "repetition": "Your sentences do not repeat one another.",
    "fluency": "Your sentences read smoothly.",
}
# A part can be middling all through a text, with no one sentence at fault. Order is near 0.9 where
# the scorer has no evidence either way, as it often has none in shuffled sentences.
_PRAISED_FROM = {"topic": 0.9, "order": 0.95, "repetition": 0.9, "fluency": 0.9}
_SHORTEST_STRETCH = 3
_CONTENT_WORD = re.compile(r"[^\W\d_]{4,}")


@dataclass(frozen=True)
class Place:
    """A sentence to revise: a fault or, where none were looked for, the end of a weak link."""

    sentence: int  # counted from 0
    kind: str
    title: str
    message: str
    probability: float | None = None

    @property
    def likelihood(self) -> str:
        if self.probability is None:
            return ""
        return "over 99% likely" if self.probability > 0.99 else f"{self.probability:.0%} likely"


def places(explanation: Explanation, most: int | None = None) -> list[Place]:
    """In the order of the text. With `most`, a sentence has one place at most, and the surest of
    each kind come first, so that a learner's many slips of grammar do not crowd out the rest."""
    if explanation.checked:
        faults = sorted(explanation.faults, key=lambda fault: -fault.probability)
        found = [
            Place(f.sentence, f.kind, TITLES.get(f.kind, f.kind), f.message, f.probability)
            for f in faults
        ]
    else:
        links = sorted(explanation.links, key=lambda link: link.strength)
        found = [_weak(link) for link in links if link.weak]
    if most is not None:
        surest: dict[int, Place] = {}
        for place in found:
            surest.setdefault(place.sentence, place)
        turns = {kind: count() for kind in {place.kind for place in found}}
        found = sorted(surest.values(), key=lambda place: next(turns[place.kind]))[:most]
    return sorted(found, key=lambda place: place.sentence)


def strengths(explanation: Explanation) -> list[str]:
    """Only what the evidence bears out, so the list may be empty."""
    faulty = {fault.part for fault in explanation.faults}
    found = [
        praise
        for part, praise in _SOUND.items()
        if part not in faulty and (explanation.parts.get(part) or 0) >= _PRAISED_FROM[part]
    ]
    marked = {place.sentence for place in places(explanation)}
    if explanation.faults:
        edges = [-1, *sorted(marked), len(explanation.sentences)]
        before, after = max(pairwise(edges), key=lambda pair: pair[1] - pair[0])
        if after - before > _SHORTEST_STRETCH:
            found.append(f"No fault was found in sentences {before + 2} to {after}.")
    sound = [link for link in explanation.links if not marked & {link.sentence - 1, link.sentence}]
    if link := max(filter(_shares_a_word, sound), key=lambda link: link.strength, default=None):
        first, second = link.focus
        same = first.casefold() == second.casefold()
        found.append(
            f"Sentence {link.sentence + 1} picks up where sentence {link.sentence} leaves off: "
            + (f"both speak of “{first}”." if same else f"“{first}” returns in “{second}”.")
        )
    return found


def shown_scores(explanation: Explanation) -> dict[str, str | None]:
    """Each trait's grade as it is printed or, without traits, the only one, under "".

    What was not trained on labels gives no grade, so its score is shown.
    """
    if explanation.grades or explanation.grade is not None:
        grades = explanation.grades or {"": explanation.grade}
        return {name: _as_label(grade) for name, grade in grades.items()}

    def shown(value: float | str | None) -> str | None:
        if value is None or isinstance(value, str):
            return value
        minute = explanation.trained and 0 < abs(value) < 0.01  # a run's score may have any unit
        return format(value, "#.3g" if minute else "z.2f") if math.isfinite(value) else None

    scores = explanation.traits or {"": explanation.prediction}
    return {name: shown(value) for name, value in scores.items()}


def shown_label(explanation: Explanation) -> str | None:
    """A run of several traits has no one label."""
    return None if explanation.traits else _as_label(explanation.label)


def _as_label(value: float | str | None) -> str | None:
    """As a corpus has it: 3 and 3.5."""
    if value is None or isinstance(value, str):
        return value
    return f"{value:z.10g}" if math.isfinite(value) else None


def _weak(link: Link) -> Place:
    message = (
        f"The step from sentence {link.sentence} to sentence {link.sentence + 1} is among the "
        "weakest in this text. Check that a reader can see how the second follows from the first."
    )
    return Place(link.sentence, "weak-link", "Weak link", message)


def _shares_a_word(link: Link) -> bool:
    first, second = (_CONTENT_WORD.findall(words.casefold()) for words in link.focus)
    return not link.carried and any(
        words[-1] in other for words, other in ((first, second), (second, first)) if words
    )
