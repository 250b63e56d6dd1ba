"""Ways to make one sentence hard to read. Each marks the words at which a reader stumbles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from random import Random

Words = list[tuple[str, bool]]  # each word, and whether it is out of place

KINDS = {
    "replace": 5,
    "insert": 4,
    "scramble": 2,
    "salad": 1,
    "drop": 3,
    "stutter": 1.5,
    "splice": 3,
    "misspell": 2,
    "truncate": 1,
}


class Vocabulary:
    """A corpus's words. Rare ones are drawn more often than they occur, as a failing generator
    draws them."""

    def __init__(self, sentences: Iterable[str]) -> None:
        counts = Counter(word for each in sentences for word in each.split() if word.isalpha())
        self._words = sorted(counts) or ["word"]
        self._weights = list(accumulate(max(counts[word], 1) ** 0.6 for word in self._words))

    def draw(self, random: Random, count: int) -> Words:
        return [(w, True) for w in random.choices(self._words, cum_weights=self._weights, k=count)]


def garble(sentence: str, other: str, vocabulary: Vocabulary, random: Random) -> Words:
    """The sentence with one to three slips. `other` is a sentence on the same subject."""
    words = [(word, False) for word in sentence.split()]
    for _ in range(random.choice((1, 1, 2, 3))):
        if len(words) >= 5:
            [kind] = random.choices(list(KINDS), list(KINDS.values()))
            words = _slip(kind, words, other.split(), vocabulary, random)
    return words


def _slip(
    kind: str, words: Words, other: Sequence[str], vocabulary: Vocabulary, random: Random
) -> Words:
    at = random.randrange(1, len(words) - 2)
    end = min(at + random.choice((1, 1, 2, 3)), len(words) - 1)
    before, inside, after = words[:at], words[at:end], words[end:]
    match kind:
        case "replace":
            return before + vocabulary.draw(random, len(inside)) + after
        case "insert":
            return before + vocabulary.draw(random, len(inside)) + inside + after
        case "scramble":
            return before[:-1] + _marked((before[-1:] + inside)[::-1]) + after
        case "salad":
            bare = [word.strip(".!?") or word for word, _ in words]
            mixed = random.sample([bare[0].lower(), *bare[1:]], len(bare))
            return [(word, True) for word in f"{' '.join(mixed)}.".capitalize().split()]
        case "drop":
            return before[:-1] + _marked(before[-1:] + after[:1]) + after[1:]
        case "stutter":
            return before + inside + _marked(inside) + after
        case "splice":
            tail = [(word, False) for word in other[random.randrange(len(other)) :]]
            return before[:-1] + _marked(before[-1:] + tail[:1]) + tail[1:]
        case "misspell":
            at = max(range(at - 1, end + 1), key=lambda place: len(words[place][0]))
            return [*words[:at], (_misspelt(words[at][0], random), True), *words[at + 1 :]]
    return [*before, (f"{inside[0][0].rstrip(',;:')}.", True)]


def _marked(words: Words) -> Words:
    return [(word, True) for word, _ in words]


def _misspelt(word: str, random: Random) -> str:
    at = random.randrange(max(len(word) - 1, 1))
    pair = word[at : at + 2]
    return word[:at] + random.choice((pair[::-1], pair[0], pair[0] + pair)) + word[at + 2 :]
