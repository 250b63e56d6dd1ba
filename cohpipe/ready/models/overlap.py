"""What the words alone tell: how a sentence ties to its neighbours, and whether it repeats one."""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.persons import new_pronouns
from cohpipe.ready.wording import FUNCTION_WORDS

CUES, ECHOES = 16, 4  # the widths of `cues` and `echoes`
STEM_LETTERS = 5
REMEMBERED = 16  # the latest sentences in which a word stood; this keeps the search linear

_WORD = re.compile(r"[^\W_]+")


def stems(sentence: str) -> set[str]:
    """The beginnings of its content words."""
    words = _WORD.findall(sentence.casefold())
    return {
        w.removesuffix("s")[:STEM_LETTERS] for w in words if len(w) > 2 and w not in FUNCTION_WORDS
    }


def cues(sentences: Sequence[str], fresh: Sequence[bool]) -> NDArray[np.float32]:
    """For each sentence of a window: its place, its size, and the words that it shares with the
    previous sentence, the next, all before, all after and all others."""
    own, rows = [stems(each) for each in sentences], []
    for at, pronoun in enumerate(new_pronouns(sentences)):
        before, after = own[:at], own[at + 1 :]
        groups = (before[-1:], after[:1], before, after, before + after)
        shared = [len(own[at] & set().union(*group)) for group in groups]
        place = [at == 0, at == 1, not after, fresh[at], bool(pronoun), math.log1p(len(own[at]))]
        rows.append([*place, *map(math.log1p, shared), *(n / (len(own[at]) + 1) for n in shared)])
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


def echoes(sentences: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """How much each sentence has in common with the earlier one most like it, and which that is
    (-1: none). The columns are the shares of its word triples and of its content words, the
    logarithm of the number of such triples, and whether it has the very same words."""
    triples, content = _Index(), _Index()
    first_with: dict[tuple[str, ...], int] = {}
    rows, others = [], []
    for at, sentence in enumerate(sentences):
        words, own_stems = tuple(_WORD.findall(sentence.casefold())), stems(sentence)
        own_triples = set(zip(words, words[1:], words[2:], strict=False))
        by_triples, by_stems = triples.add(at, own_triples), content.add(at, own_stems)
        shares = {
            other: (
                by_triples[other] / (len(own_triples) + 1),
                by_stems[other] / (len(own_stems) + 1),
            )
            for other in sorted(by_triples.keys() | by_stems.keys())
        }
        best = max(shares, key=lambda other: sum(shares[other]), default=-1)
        twin = first_with.setdefault(words, at) if words else at
        rows.append([*shares.get(best, (0, 0)), math.log1p(by_triples[best]), twin != at])
        others.append(best if twin == at else twin)
    return np.array(rows, dtype=np.float32), np.array(others, dtype=np.int32)


class _Index:
    def __init__(self) -> None:
        self._places = defaultdict[Hashable, deque[int]](lambda: deque(maxlen=REMEMBERED))

    def add(self, sentence: int, keys: set[str] | set[tuple[str, str, str]]) -> Counter[int]:
        """How many of the keys each earlier sentence had."""
        shared = Counter(other for key in keys for other in self._places[key])
        for key in keys:
            self._places[key].append(sentence)
        return shared
