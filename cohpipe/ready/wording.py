"""A sentence as the ready scorer reads it, and the pronouns in it."""

import re
from collections.abc import Sequence

PRONOUNS = {"he": ("he", "him", "his", "himself"), "she": ("she", "her", "hers", "herself")}

_PRONOUN = re.compile(rf"\b(?:{'|'.join(PRONOUNS['he'] + PRONOUNS['she'])})\b", re.IGNORECASE)
_STRAIGHT = str.maketrans("‘’“”`", "''\"\"'")
_LOOSE = re.compile(r" (?=[,.;:!?%)\]]+(?: |$)|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($\[]) ")


def tidy(sentence: str) -> str:
    """Without the marks of typesetting or of a tokenizer, which say nothing about coherence."""
    straight = " ".join(sentence.translate(_STRAIGHT).replace("''", '"').split())
    closed = _LOOSE.sub("", straight)
    return f"{closed}." if closed[-1:].isalnum() else closed


def new_pronouns(sentences: Sequence[str]) -> list[str]:
    """For each sentence, the pronoun with which the text first speaks of a he or a she, or ""."""
    found, met = [], set[str]()
    for sentence in sentences:
        words = _PRONOUN.findall(sentence)
        persons = ["he" if word.lower() in PRONOUNS["he"] else "she" for word in words]
        found.append(next((w for w, who in zip(words, persons, strict=True) if who not in met), ""))
        met.update(persons)
    return found
