"""Cutting a run of clauses, which is one sentence only by its punctuation."""

import re
from itertools import pairwise

from cohpipe.text.tagging import tagged
from cohpipe.text.words import Span

MOST_WORDS = 120  # in a clause; the splitter's own limit is lower, but can be turned off
# Sound sentences often join two clauses by a semicolon, and three by commas or by "and".
FEWEST_BY_SEMICOLONS, FEWEST_OTHERWISE = 3, 4

# Over the classes of `grammar.py`: a joint, then a subject and its verb.
_JOINT = re.compile(r"(?:[,;]&?|&)(?=R?(?:[Pp]|[DSd]?[JqC]{0,3}N{1,3})R?[AMVE])")
_SUBORDINATE = re.compile(r"[.tW]")
_DASHES = (";", "—", "–", "--", "|")


def clauses(sentence: str) -> list[Span]:
    """The spans of its clauses if it is such a run, and else its own."""
    found = tagged(sentence)
    pairs = zip(found.words, found.classes, strict=True)
    classes = "".join(";" if word in _DASHES else letter for word, letter in pairs)
    joints = [match.span() for match in _JOINT.finditer(classes)]
    semicolons = [(at, at + 1) for at, word in enumerate(found.words) if word == ";"]
    by_joints = _between(joints, classes)
    by_semicolons = _between(semicolons, classes)
    if len(by_semicolons) >= FEWEST_BY_SEMICOLONS and any(j[0] in dict(semicolons) for j in joints):
        cut = by_semicolons
    else:
        # Clauses under an "if" or a "that", or in a quotation, cannot stand alone.
        alone = len(by_joints) - 2 * len(_SUBORDINATE.findall(classes[:-1]))
        cut = by_joints if alone >= FEWEST_OTHERWISE else [(0, len(classes))]
    pieces = [(at, min(at + MOST_WORDS, b)) for a, b in cut for at in range(a, b, MOST_WORDS)]
    if len(pieces) < 2:
        return [(0, len(sentence))]
    return [(found.spans[first][0], found.spans[after - 1][1]) for first, after in pieces]


def _between(joints: list[Span], classes: str) -> list[Span]:
    """The stretches of words between joints. One too short for a clause stays with the next."""
    found, start = [], 0
    for (_, _), (end, resumed) in pairwise([(0, 0), *joints]):
        if end - start >= 3 and len(classes) - resumed >= 3:
            found.append((start, end))
            start = resumed
    return [*found, (start, len(classes))]
