"""An example in the making: some lines of a text, and the faults that were put into them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from math import nan
from random import Random
from typing import NamedTuple

from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Kind
from cohpipe.ready.models.mentions import Mention, follow_entities
from cohpipe.ready.passage import Line
from cohpipe.text.tagging import tagged
from cohpipe.text.words import Span

DISTANT = 3  # lines between a draft and what it borrows from its own text, at least
FAMOUS = 6  # sources


class Mark(NamedTuple):
    kind: str  # one that no kind knows only says that the line is not sound
    line: int
    span: Span | None = None  # None: the whole line
    other: int = -1
    chance: float = 1.0


@dataclass(frozen=True)
class Text:
    """A text to learn from. One without `marks` is sound, and faults are planted in it."""

    lines: tuple[Line, ...]
    source: str
    opens: bool = True  # false for an excerpt from the middle of a document
    edited: bool = True  # false if it may have slips of grammar that are not marked
    marks: tuple[Mark, ...] | None = None
    planted: bool = False  # true if the marked faults were written on purpose

    def mentions_of(self, head: str) -> Sequence[Mention]:
        return self.mentions.get(head, ())

    @cached_property
    def mentions(self) -> dict[str, list[Mention]]:
        found = defaultdict(list)
        for mention in follow_entities(self.lines).mentions:
            found[mention.head].append(mention)
        return dict(found)


class Library:
    """The sound texts that drafts are cut from, and borrow from."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self.texts, self.by_source = texts, defaultdict[str, list[Text]](list)
        self.by_tag, counts = defaultdict[str, list[str]](list), Counter[str]()
        named = set()
        for text in texts:
            self.by_source[text.source].append(text)
            named |= {
                (head, text.source) for head, m in text.mentions.items() if m[0].form == "name"
            }
            counts.update(w for line in text.lines for w in line.text.split() if w.isalpha())
            found = tagged(text.lines[-1].text)
            for word, tag in zip(found.words, found.tags, strict=True):
                self.by_tag[tag].append(word)
        self.sources_naming = Counter(head for head, _ in named)
        self.words = sorted(counts) or ["word"]
        # Rare words are drawn more often than they occur, as a failing generator draws them.
        self.word_weights = list(accumulate(max(counts[word], 1) ** 0.6 for word in self.words))


class Draft:
    def __init__(self, text: Text, places: range, library: Library, random: Random) -> None:
        self.text, self.random, self._library, self._range = text, random, library, places
        self.lines = list(text.lines[places.start : places.stop])
        self.places: list[int | None] = list(places)  # in `text`; None for a line from elsewhere
        self.marks = list(text.marks or ())

    @property
    def original_places(self) -> list[int]:
        return list(self._range)

    @property
    def is_sound(self) -> bool:
        """Whether it is a sound text as far as it goes, from its opening."""
        return self.text.opens and not self.marks and self.places == list(range(len(self.places)))

    def arrange(self, rows: Sequence[int | str]) -> None:
        """Make it these lines of its text, or new ones. Paragraph breaks stay, so that they never
        betray a move."""
        self.places = [row if isinstance(row, int) else None for row in rows]
        texts = [self.text.lines[row].text if isinstance(row, int) else row for row in rows]
        self.lines = [replace(old, text=new) for old, new in zip(self.lines, texts, strict=False)]

    def rewrite(self, line: int, span: Span, words: str) -> Span:
        text = self.lines[line].text
        self.lines[line] = replace(self.lines[line], text=text[: span[0]] + words + text[span[1] :])
        return span[0], span[0] + len(words)

    def drop_stop(self, line: int) -> None:
        self.lines[line] = replace(self.lines[line], ending="no stop")

    def mark(
        self, kind: Kind, line: int, span: Span | None = None, other: int = -1, chance: float = 1.0
    ) -> None:
        self.marks.append(Mark(kind.name, line, span, other, chance))

    def doubt_grammar(self, line: int) -> None:
        self.marks.append(Mark("hard-to-read", line, chance=nan))

    def is_marked(self, line: int, kind: str | None = None) -> bool:
        return any(mark.line == line and kind in (None, mark.kind) for mark in self.marks)

    def has_fault_of_context(self, line: int) -> bool:
        """Or a repeat, or a mark of no known kind. Other kinds may then see a fault there too."""
        kinds = (FAULT_KINDS.get(mark.kind) for mark in self.marks if mark.line == line)
        return any(kind is None or kind.of_context or kind.moves_lines for kind in kinds)

    def undisturbed(self, line: int, before: int = 1) -> bool:
        """Whether the line has no such fault, and so many before it are those of its text."""
        place, first = self.places[line], max(line - before, 0)
        if place is None or self.has_fault_of_context(line):
            return False
        if line < before and not (place == line and self.text.opens):
            return False
        return self.places[first:line] == list(range(place - (line - first), place))

    def borrow(self, count: int, near: bool) -> list[str]:
        """Consecutive lines from far away in the same source, or from another; perhaps none."""
        close = range(self._range.start - DISTANT - count + 1, self._range.stop + DISTANT)
        for _ in range(8):
            donors = self._library.by_source[self.text.source] if near else self._library.texts
            donor = self.text if near and self.random.random() < 0.7 else self.random.choice(donors)
            start = self.random.randrange(len(donor.lines))
            if near == (donor.source == self.text.source) and not (
                donor is self.text and start in close
            ):
                return [line.text for line in donor.lines[start : start + count]]
        return []

    def any_words(self, count: int) -> list[str]:
        library = self._library
        return self.random.choices(library.words, cum_weights=library.word_weights, k=count)

    def word_like(self, tag: str, word: str) -> str:
        new = self.random.choice(self._library.by_tag.get(tag) or [word])
        return new[0].upper() + new[1:] if word[0].isupper() else new

    def is_famous(self, head: str) -> bool:
        return self._library.sources_naming[head] >= FAMOUS
