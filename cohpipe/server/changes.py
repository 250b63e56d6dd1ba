"""What changed between two checks of a text. The page keeps the earlier one; the server, none."""

import re
from dataclasses import dataclass

from pydantic import BaseModel, Field

from cohpipe.evaluation.explanation import Explanation
from cohpipe.reports.feedback import places

_MOST_PLACES, _LONGEST_QUOTE = 200, 300
_ALIKE = 0.5  # the share of words in common at which an edited sentence is still the same one


class Marked(BaseModel):
    title: str
    sentence: str = Field(max_length=_LONGEST_QUOTE)


class Check(BaseModel):
    """As much of a check as the next one is compared with."""

    figures: dict[str, float]  # the score or grade under "", and the parts or traits
    marked: list[Marked] = Field(max_length=_MOST_PLACES)

    @classmethod
    def of(cls, explanation: Explanation) -> "Check":
        shown = explanation.prediction if explanation.grade is None else explanation.grade
        figures = {"": shown, **explanation.parts, **(explanation.grades or explanation.traits)}
        texts = explanation.sentence_texts
        return cls(
            figures={name: value for name, value in figures.items() if isinstance(value, float)},
            marked=[
                Marked(title=place.title, sentence=texts[place.sentence][:_LONGEST_QUOTE])
                for place in places(explanation)[:_MOST_PLACES]
            ],
        )


@dataclass(frozen=True)
class Changes:
    moved: dict[str, float]  # the difference of the figures as they are shown, to two decimals
    gone: list[Marked]
    new: list[Marked]


def changes(before: Check, now: Check) -> Changes:
    """Sentences are matched by their words, as an edit changes their numbers."""
    gone, new = list(before.marked), list(now.marked)
    for least in (1, _ALIKE):
        earlier = [(each, _words(each)) for each in gone]
        for each in list(new):
            words = _words(each)
            for at, (old, its) in enumerate(earlier):
                if old.title == each.title and len(words & its) >= least * len(words | its):
                    new.remove(each)
                    gone.remove(earlier.pop(at)[0])
                    break
    moved = {
        name: round(round(value, 2) - round(before.figures[name], 2), 2)
        for name, value in now.figures.items()
        if name in before.figures
    }
    return Changes(moved, gone, new)


def _words(marked: Marked) -> set[str]:
    return set(re.findall(r"\w+", marked.sentence.casefold()))
