"""The words that a text's foci are made of (Jeon and Strube 2022, section 5.1)."""

from collections import Counter
from collections.abc import Iterable, Sequence

_PERSONS = (
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves",
    "he him his himself she her hers herself it its itself they them their theirs themselves",
)
PRONOUNS = frozenset(" ".join(_PERSONS).split())


def count_words(text: str, spans: Iterable[Sequence[int]]) -> Counter[str]:
    """What stands at the spans, in lower case. A span that starts at -1 is no span."""
    found = (" ".join(text[start:end].lower().split()) for start, end in spans if start >= 0)
    return Counter(filter(None, found))


def most_frequent(counts: Counter[str], most: int) -> list[tuple[str, int, float]]:
    """Words with their counts and shares. Ties go by the alphabet, not by the order of the rows."""
    total, ranked = counts.total(), sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [(words, count, count / total) for words, count in ranked[:most]]


def pronoun_share(counts: Counter[str]) -> float:
    """Of personal, possessive and reflexive pronouns that stand alone; NaN if there is nothing."""
    return sum(counts[word] for word in PRONOUNS) / counts.total() if counts else float("nan")
