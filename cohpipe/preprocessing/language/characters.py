"""A plain view of a text, with the same offsets, for tools that odd characters would mislead."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]

_INVISIBLE = frozenset({"Cc", "Cf", "Zs", "Zl", "Zp"})
_STRAIGHT = {
    **dict.fromkeys("‘’‚‛ʼ´`", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑", "-"),
}
_LINE_BREAK = r"(?>\r\n|[\n\r\x0b\x85\u2028])"
_BLANK = r"(?:[^\S\n\r\x0b\x85\u2028]|[\u200b-\u200f\u2060\ufeff])"
_PARAGRAPH_BREAK = re.compile(rf"{_LINE_BREAK}{_BLANK}*+{_LINE_BREAK}|[\x0c\u2029]")


def code_points(text: str) -> NDArray[np.int32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def is_visible(character: str) -> bool:
    """False for white space and for control and format characters, such as U+200B."""
    return unicodedata.category(character) not in _INVISIBLE


def _plain(character: str) -> str:
    if not is_visible(character):
        return " "
    if unicodedata.category(character) == "Cs":  # a lone surrogate cannot be encoded
        return "\ufffd"
    return _STRAIGHT.get(character, character)


def plain_view(text: str) -> str:
    """The text with straight quotes, and with a space for each invisible character."""
    return text.translate({ord(character): _plain(character) for character in set(text)})


def trimmed(view: str, start: int, end: int) -> Span | None:
    """A span of a plain view without the spaces at its ends; None if that leaves nothing."""
    part = view[start:end]
    first = end - len(part.lstrip(" "))
    return (first, start + len(part.rstrip(" "))) if first < end else None


def paragraphs(text: str, view: str) -> Iterator[Span]:
    """The visible stretches between blank lines. One line break is a space, as texts are often
    hard-wrapped."""
    start = 0
    for end in [*(match.end() for match in _PARAGRAPH_BREAK.finditer(text)), len(text)]:
        if span := trimmed(view, start, end):
            yield span
        start = end
