"""What the network should say of each sentence of an example. NaN stands where nobody knows."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.breaks import Example
from cohpipe.ready.persons import new_pronouns

REACH = 3  # how many places back a sentence can be advised to move
OUTPUTS = (
    "misplaced",  # it does not follow the sentence before it; as the first one, it opens no text
    "stray",  # it belongs to another place or text
    "dangling",  # its "he" or "she" is nobody
    "garbled",
    *(f"before {places}" for places in range(1, REACH + 1)),
)
NEW_SUBJECT = 0.15  # a paragraph may change the subject, at a small cost


def targets(example: Example) -> NDArray[np.float32]:
    """[sentences, outputs]."""
    lines, rows = example.lines, []
    pronouns = new_pronouns([line.text for line in lines])
    for at, line in enumerate(lines):
        stray = NEW_SUBJECT if example.kind == "splice" and example.fresh[at] else 1.0
        earlier = [lines[at - back].place if back <= at else None for back in range(1, REACH + 1)]
        before = [nan if None in (p, line.place) else (line.place or 0) < (p or 0) for p in earlier]
        dangling = _dangling(example, at) if pronouns[at] else nan
        rows.append(
            [_misplaced(example, at), line.stray * stray, dangling, bool(line.slips), *before]
        )
    return np.array(rows, dtype=np.float32)


def _misplaced(example: Example, at: int) -> float:
    place = example.lines[at].place
    if at == 0:
        if place is None or (place == 0 and not example.sound.opens) or example.sound.fresh[place]:
            return nan  # a paragraph's first sentence could often open a text
        return place > 0
    previous = example.lines[at - 1].place
    return place is not None and previous is not None and place != previous + 1


def _dangling(example: Example, at: int) -> float:
    """For a sentence with the example's first "he" or "she"."""
    line = example.lines[at]
    uprooted = line.stray and example.kind in ("far intruder", "medley")
    if line.dangling or (_leads(line.text) and (uprooted or (at == 0 and line.place != 0))):
        return 1.0
    # A pronoun that still stands after its own predecessor has whom its writer gave it.
    return (
        0.0
        if line.place == 0 or (at and example.lines[at - 1].place == (line.place or 0) - 1)
        else nan
    )


def _leads(sentence: str) -> bool:
    """Whether the pronoun comes too early for its own sentence to name anyone."""
    return bool(new_pronouns([" ".join(sentence.split()[:2])])[0])
