"""Cutting over-long sentences, and putting a `Split` together."""

from collections.abc import Iterable, Sequence

import numpy as np

from cohpipe.preprocessing.annotations import Split
from cohpipe.preprocessing.language.characters import Span

_STOPS = frozenset(".!?;:…—")
_CLAUSE_OPENERS = frozenset(
    {"although", "and", "because", "but", "however", "if", "or", "so", "then", "though"}
    | {"unless", "when", "whereas", "which", "while", "yet"}
)
_SUBJECTS = frozenset({"he", "i", "it", "she", "there", "they", "we", "you"})


def _boundary_strength(text: str, words: Sequence[Span], at: int) -> int:
    """How good a place the gap before word `at` is for a cut."""
    if words[at - 1][1] == words[at][0]:
        return 0
    before, first, *rest = (text[start:end].lower() for start, end in words[at - 1 : at + 2])
    if not first[0].isalnum():
        return 1
    if before in _STOPS:
        return 7
    opens = first in _CLAUSE_OPENERS
    if before == ",":
        return 6 if opens or first in _SUBJECTS else 4
    if opens:
        return 5 if _SUBJECTS.intersection(rest) else 3
    return 2


def cut_sentence(text: str, words: Sequence[Span], max_words: int) -> list[Sequence[Span]]:
    """Pieces of at most `max_words` words (0: no limit), ending at the best clause boundary that
    leaves no piece under a quarter of the limit. Punctuation marks count as words."""
    pieces, start = [], 0
    shortest = max(1, max_words // 4)
    while 0 < max_words < len(words) - start:
        places = range(start + shortest, min(start + max_words, len(words) - shortest) + 1)
        end = max(places, key=lambda at: (_boundary_strength(text, words, at), at))
        pieces.append(words[start:end])
        start = end
    return [*pieces, words[start:]]


def make_split(text: str, sentences: Iterable[Sequence[Span]], max_words: int) -> Split:
    """A `Split` from the words of each sentence."""
    spans: list[Span] = []
    words: list[Span] = []
    cut: list[bool] = []
    for sentence in sentences:
        pieces = cut_sentence(text, sentence, max_words)
        spans += [(piece[0][0], piece[-1][1]) for piece in pieces]
        cut += [len(pieces) > 1] + [False] * (len(pieces) - 1)
        words += sentence
    return Split(
        sentences=np.array(spans, np.int32).reshape(-1, 2),
        words=np.array(words, np.int32).reshape(-1, 2),
        cut=np.array(cut, np.bool_),
    )
