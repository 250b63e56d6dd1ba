"""The errors and warnings that cohpipe raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class CohpipeError(Exception):
    """A problem that the user can mend. The message names the place, the cause and the fix."""


class CohpipeWarning(UserWarning):
    """A text was scored although it is unlike the training data, or could not be scored."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the nearest choice if one is near, then all of them."""
    known = sorted(choices)
    nearest = get_close_matches(word, known, n=1)
    guess = f'Did you mean "{nearest[0]}"? ' if nearest else ""
    return f"{guess}Choose from: {', '.join(known)}."
