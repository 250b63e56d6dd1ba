"""What an explanation means for the writer: what holds together, and where to revise."""

import math
from dataclasses import dataclass
from itertools import count, pairwise

from cohpipe.evaluation.explanation import Explanation, Link, Parts, Span
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.text.stems import stems

_SOUND = {
    "topic": "No sentence was found to leave the subject.",
    "order": "No gap was found between a sentence and the next.",
    "repetition": "No sentence was found to repeat another.",
    "fluency": "No sentence was found hard to read.",
}
# A part can be middling all through a text, or low in one sentence, with no fault to report.
_PRAISED_FROM, _IN_EACH_SENTENCE = 0.92, 0.7
_SHORTEST_STRETCH = 3


@dataclass(frozen=True)
class Place:
    """A sentence to revise: a fault or, where none were looked for, the end of a weak link."""

    sentence: int  # counted from 0
    kind: str
    title: str
    message: str
    probability: float | None = None
    span: Span | None = None  # of the words at fault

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
            Place(f.sentence, f.kind, FAULT_KINDS[f.kind].title, f.message, f.probability, f.span)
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
    return sorted(found, key=lambda place: (place.sentence, place.span))


def strengths(explanation: Explanation) -> list[str]:
    """Only what the evidence bears out, so the list may be empty."""
    faulty = {fault.part for fault in explanation.faults}
    found = [
        praise
        for part, praise in _SOUND.items()
        if part not in faulty
        and (explanation.parts.get(part) or 0) >= _PRAISED_FROM
        and not any(_doubted(each, part) for each in explanation.sentence_parts)
    ]
    marked = {place.sentence for place in places(explanation)}
    if explanation.faults:
        edges = [-1, *sorted(marked), len(explanation.sentences)]
        before, after = max(pairwise(edges), key=lambda pair: pair[1] - pair[0])
        if after - before > _SHORTEST_STRETCH:
            found.append(f"No fault was found in sentences {before + 2} to {after}.")
    doubted = marked | {
        at
        for at, parts in enumerate(explanation.sentence_parts)
        if any(_doubted(parts, part) for part in parts)
    }
    sound = [each for each in explanation.links if not doubted & {each.sentence - 1, each.sentence}]
    if link := max(filter(_repeats_a_phrase, sound), key=lambda link: link.strength, default=None):
        found.append(
            f"Sentences {link.sentence} and {link.sentence + 1} are tied together: both speak of "
            f"“{link.focus[1]}”."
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


def _doubted(parts: Parts, part: str) -> bool:
    return (value := parts.get(part)) is not None and value < _IN_EACH_SENTENCE


def _repeats_a_phrase(link: Link) -> bool:
    """Words that a writer used twice are no accident of the phrase finder."""
    first, second = (words.casefold() for words in link.focus)
    return not link.carried and first == second and bool(stems(first))
