"""Examples to learn from: a few sentences of sound prose, often broken in a known way."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from cohpipe.ready.garbling import Vocabulary, garble
from cohpipe.ready.persons import new_pronouns
from cohpipe.ready.wording import tidy

BREAKS = {
    "intact": 19,
    "shuffle": 15,
    "swap": 19,
    "gaps": 6,
    "near intruder": 19,  # from the same document
    "far intruder": 6,
    "splice": 5,
    "medley": 2,
    "pronoun": 6,
    "repeat": 3,
}
LENGTHS = {1: 1, 2: 4, 3: 10, 4: 14, 5: 18, 6: 23, 7: 14, 8: 16}  # in sentences, with weights
MOST_WORDS = 170
DISTANT = 3  # sentences between a passage and its intruder, at least
GARBLED_SHARE, LOWER_SHARE, TOKENISED_SHARE, UNPARAGRAPHED_SHARE = 0.22, 0.07, 0.06, 0.5


@dataclass(frozen=True)
class Sound:
    """A text that is taken to be coherent."""

    sentences: Sequence[str]
    fresh: Sequence[bool]  # whether each sentence starts a paragraph
    subjects: Sequence[str]  # the common noun phrase with which each sentence starts, or ""
    source: str
    opens: bool  # false for an excerpt from the middle of a document


@dataclass(frozen=True)
class Line:
    """A sentence of an example, and what was done to it."""

    text: str
    place: int | None  # its number in the sound text; None if it comes from elsewhere
    stray: bool = False
    dangling: bool = False  # its subject became a pronoun
    slips: tuple[tuple[int, int], ...] = ()  # the spans of garbled words


@dataclass(frozen=True)
class Example:
    kind: str
    lines: tuple[Line, ...]
    fresh: tuple[bool, ...]  # by position, so that paragraph breaks never betray a break
    sound: Sound


class Breaker:
    def __init__(self, texts: Sequence[Sound]) -> None:
        self._texts = texts
        self._vocabulary = Vocabulary(each for text in texts for each in text.sentences)
        self._by_source = defaultdict[str, list[Sound]](list)
        for text in texts:
            self._by_source[text.source].append(text)

    def example(self, seed: str, kind: str | None = None) -> Example:
        """The seed alone decides it. A break that the passage does not allow leaves it intact."""
        random = Random(seed)
        sound = random.choice(self._texts)
        intact = _passage(sound, random)
        wanted = kind or random.choices(list(BREAKS), list(BREAKS.values()))[0]
        lines = self._broken(wanted, intact, sound, random) if len(intact) > 1 else intact
        first, paragraphs = intact[0].place or 0, random.random() > UNPARAGRAPHED_SHARE
        fresh = [paragraphs and each for each in sound.fresh[first + 1 : first + len(lines)]]
        fresh = [False, *fresh, *[False] * len(lines)][: len(lines)]
        done, spelling = wanted if lines != intact else "intact", random.random()
        lines = [replace(line, text=_respelt(line.text, spelling)) for line in lines]
        if not kind and random.random() < GARBLED_SHARE:
            for at in random.sample(range(len(lines)), min(len(lines), random.choice((1, 2, 4)))):
                other = _respelt(random.choice(sound.sentences), spelling)
                lines[at] = self._garbled(lines[at], other, spelling < LOWER_SHARE, random)
        return Example(done, tuple(lines), tuple(fresh), sound)

    def _broken(self, kind: str, lines: list[Line], sound: Sound, random: Random) -> list[Line]:
        count, at = len(lines), random.randrange(1, len(lines))
        match kind:
            case "shuffle":
                return random.sample(lines, count)
            case "swap":
                other = at - 1 if random.random() < 0.6 else random.randrange(at)
                order = {at: other, other: at}
                return [lines[order.get(place, place)] for place in range(count)]
            case "gaps":
                first = lines[0].place or 0
                later = range(first + 1, min(first + 3 * count, len(sound.sentences)))
                return [lines[0], *_lines(sound, sorted(random.sample(later, count - 1)))]
            case "near intruder" | "far intruder":
                found = self._elsewhere(sound, lines, kind == "near intruder", 1, random)
                at = at if random.random() < 0.92 else 0
                kept = lines[at + 1 :] if random.random() < 0.7 else lines[at:-1]
                return lines[:at] + found + kept if found else lines
            case "splice":
                found = self._elsewhere(sound, lines, random.random() < 0.4, count - at, random)
                return lines[:at] + found if found else lines
            case "medley":
                others = (self._elsewhere(sound, lines, False, 1, random) for _ in lines[1:])
                return [lines[0], *(line for found in others for line in found)]
            case "pronoun":
                return _with_pronoun(lines, sound, random)
            case "repeat":
                return [*lines[:at], replace(random.choice(lines[:at]), place=None), *lines[at:-1]]
        return lines

    def _elsewhere(
        self, sound: Sound, lines: list[Line], near: bool, count: int, random: Random
    ) -> list[Line]:
        """Consecutive sentences from far away in the same document, or from another one."""
        first = lines[0].place or 0
        close = range(first - DISTANT - count + 1, first + len(lines) + DISTANT)
        for _ in range(8):
            donor = random.choice(self._by_source[sound.source] if near else self._texts)
            donor = sound if near and random.random() < 0.7 else donor
            start = random.randrange(len(donor.sentences))
            if (start not in close if donor is sound else True) and near == (
                donor.source == sound.source
            ):
                taken = donor.sentences[start : start + count]
                return [Line(text, None, stray=at == 0) for at, text in enumerate(taken)]
        return []

    def _garbled(self, line: Line, other: str, lower: bool, random: Random) -> Line:
        words = garble(line.text, other, self._vocabulary, random)
        text, slips = "", []
        for word, wrong in words:
            start, text = len(text), f"{text}{word.lower() if lower else word} "
            slips += [(start, len(text) - 1)] * wrong
        return line if text[:-1] == line.text else replace(line, text=text[:-1], slips=tuple(slips))


def _passage(sound: Sound, random: Random) -> list[Line]:
    [count] = random.choices(list(LENGTHS), list(LENGTHS.values()))
    last_start = max(len(sound.sentences) - count, 0)
    first = 0 if random.random() < (0.3 if sound.opens else 0.1) else random.randint(0, last_start)
    lines = _lines(sound, range(first, min(first + count, len(sound.sentences))))
    while len(lines) > 2 and sum(len(line.text.split()) for line in lines) > MOST_WORDS:
        lines.pop()
    return lines


def _lines(sound: Sound, places: Sequence[int]) -> list[Line]:
    return [Line(sound.sentences[place], place) for place in places]


def _with_pronoun(lines: list[Line], sound: Sound, random: Random) -> list[Line]:
    """One subject becomes a "he" or a "she" of whom the passage has not spoken."""
    pronoun = random.choice(("He", "She"))
    for at in random.sample(range(len(lines)), len(lines)):
        if subject := sound.subjects[lines[at].place or 0]:
            text = pronoun + lines[at].text.removeprefix(subject)
            changed = [*lines[:at], replace(lines[at], text=text, dangling=True), *lines[at + 1 :]]
            if new_pronouns([line.text for line in changed])[at] == pronoun:
                return changed
    return lines


def _respelt(sentence: str, spelling: float) -> str:
    """Some examples come in lower case, tokenised or both, and are no less coherent for it."""
    if LOWER_SHARE / 2 < spelling < LOWER_SHARE / 2 + TOKENISED_SHARE:
        sentence = re.sub(r"([-\"()—]|[,.;:!?](?!\w))", r" \1 ", tidy(sentence))
    return tidy(sentence.lower() if spelling < LOWER_SHARE else sentence)
