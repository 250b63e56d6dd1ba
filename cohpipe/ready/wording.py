"""A sentence as the ready scorer reads it."""

import re

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the and that are was were been being for with you your they their them this these those
        not but have has had can could would should will may might must from our she his her him its
        what when which who whom where why how there here because about more most than some any into
        out just like then all very one said also such other only over after before while does did
        both each many much now too own same nor yet upon get got don""",
    )
)

_STRAIGHT = str.maketrans("‘’“”`", "''\"\"'")
_LOOSE = re.compile(r" (?=[,.;:!?%)\]]+(?: |$)|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($\[]) ")


def tidy(sentence: str) -> str:
    """Without the marks of typesetting or of a tokenizer, which say nothing about coherence."""
    straight = " ".join(sentence.translate(_STRAIGHT).replace("''", '"').split())
    closed = _LOOSE.sub("", straight)
    return f"{closed}." if closed[-1:].isalnum() else closed
