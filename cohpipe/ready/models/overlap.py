"""What the words alone tell: how a sentence ties to its neighbours, and to earlier ones."""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cohpipe.text.stems import WORD, stems

CUES = 16  # the width of `cues`
REMEMBERED = 16  # the latest sentences in which a word stood; this keeps the search linear

_HE, _SHE = ("he", "him", "his", "himself"), ("she", "her", "hers", "herself")
_PRONOUN = re.compile(rf"\b(?:{'|'.join(_HE + _SHE)})\b", re.IGNORECASE)


def new_pronouns(sentences: Sequence[str]) -> list[str]:
    """For each sentence, the pronoun with which the text first speaks of a he or a she, or ""."""
    found, met = [], set[bool]()
    for sentence in sentences:
        words = _PRONOUN.findall(sentence)
        found.append(next((word for word in words if (word.lower() in _HE) not in met), ""))
        met.update(word.lower() in _HE for word in words)
    return found


def cues(sentences: Sequence[str], starts_paragraph: Sequence[bool]) -> NDArray[np.float32]:
    """For each sentence of a window: its place, its size, and the words that it shares with the
    previous sentence, the next, all before, all after and all others."""
    own, rows = [stems(each) for each in sentences], []
    for at, pronoun in enumerate(new_pronouns(sentences)):
        before, after = own[:at], own[at + 1 :]
        groups = (before[-1:], after[:1], before, after, before + after)
        shared = [len(own[at] & set().union(*group)) for group in groups]
        place = [at == 0, at == 1, not after, starts_paragraph[at], bool(pronoun)]
        shares = (count / (len(own[at]) + 1) for count in shared)
        rows.append([*place, *map(math.log1p, [len(own[at]), *shared]), *shares])
    return np.array(rows, dtype=np.float32)


def ties(sentences: Sequence[str]) -> float:
    """The logarithm of how much more often words recur in the very next sentence than they would
    in a random order. Each word counts by one over its number of sentences."""
    own = [stems(each) for each in sentences]
    uses = Counter(word for each in own for word in each)
    found = math.fsum(
        1 / uses[word] for one, following in pairwise(own) for word in one & following
    )
    by_chance = sum(count - 1 for count in uses.values()) / len(own)
    return math.log((found + 1) / (by_chance + 1))


def plain_words(sentence: str) -> tuple[str, ...]:
    return tuple(WORD.findall(sentence.casefold()))


def triples(words: Sequence[str]) -> set[tuple[str, str, str]]:
    return set(zip(words, words[1:], words[2:], strict=False))


class Index:
    """The sentences in which words, or runs of words, have lately stood."""

    def __init__(self) -> None:
        self._places = defaultdict[Hashable, deque[int]](lambda: deque(maxlen=REMEMBERED))

    def add(self, sentence: int, keys: Collection[Hashable]) -> Counter[int]:
        """How many of the keys each earlier sentence had."""
        shared = Counter(other for key in keys for other in self._places[key])
        for key in keys:
            self._places[key].append(sentence)
        return shared
