"""A sentence without the marks of typesetting or of a tokenizer."""

import re

from cohpipe.text.words import Span

_STRAIGHT = str.maketrans("‘’“”`", "''\"\"'")
_LOOSE = re.compile(r" (?=[,.;:!?%)\]]+(?: |$)|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($\[]) ")


def tidy(sentence: str) -> str:
    """With straight quotes, no space before a stop or a clitic, and a stop at its end."""
    straight = " ".join(sentence.translate(_STRAIGHT).replace("''", '"').split())
    closed = _LOOSE.sub("", straight)
    return f"{closed}." if closed[-1:].isalnum() else closed


def untidied(sentence: str, span: Span) -> Span:
    """Where a span of `tidy(sentence)` stands in the sentence. Tidying moves only spaces."""
    spaced, tidied = sentence.translate(_STRAIGHT).replace("''", '" '), tidy(sentence)
    visible = [at for at, character in enumerate(spaced) if not character.isspace()]
    first, after = (len(tidied[:end].replace(" ", "")) for end in span)
    if not visible:
        return 0, len(sentence)
    last = len(visible) - 1
    return visible[min(first, last)], visible[min(max(after - 1, first), last)] + 1
