"""A text as the ready scorer reads it: the lines that it judges, and the windows over them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np

from cohpipe.text.blocks.shapes import is_title_case
from cohpipe.text.clauses import clauses
from cohpipe.text.prose import Prose
from cohpipe.text.stems import stems
from cohpipe.text.tidying import tidy, untidied
from cohpipe.text.words import Span

WINDOW_LINES, WINDOW_SUBWORDS = 12, 508
BEFORE, AFTER = 2, 1  # the lines that a window gives each judged one as context, if they fit
ASIDE_CHARACTERS = 2000
MOSTLY = 0.75

_LEADS = (":", ";", ",")
_TITLE = re.compile(r".{0,120}[\w?!.]")
_SIGNPOST = re.compile(
    r":$|^see\b|\b(?:I (?:dis)?agree|(?:my|personal) opinion|(?:several|these|two|three) reasons"
    r"|this (?:essay|article|paper|report|chapter|section|guide))\b",
    re.IGNORECASE,
)
_TWO_WORDS = re.compile(r"[^\W\d]\W*\s.*[^\W\d]")


@dataclass(frozen=True)
class Line:
    """A sentence, or one clause of a run of them. Headings and code are no lines."""

    text: str  # tidied
    starts_paragraph: bool = False  # one of several sentences: lone line breaks excuse nothing
    # "open": it may go on in what follows, be that a clause, a list or code.
    ending: Literal["stop", "no stop", "open"] = "stop"
    listed: bool = False  # an item of a list, or in a quotation that is set off
    after: Literal["prose", "heading", "block"] = "prose"
    aside: str = ""  # the words of that heading or block
    sentence: int = 0  # its number in the text
    span: Span = (0, 0)  # in that sentence
    written_as: int = 0  # the number of that sentence before the text was put in another order


@dataclass(frozen=True)
class Passage:
    lines: tuple[Line, ...]

    @classmethod
    def of(
        cls, prose: Prose, order: Sequence[int] | None = None, *, as_split: bool = False
    ) -> "Passage":
        """In another `order` the sentences move, and the paragraph breaks stay. `as_split` takes
        each sentence as the splitter gave it, with no eye for titles or clauses."""
        order = order or range(len(prose.sentences))
        sentences, kinds = [prose.sentences[at] for at in order], [prose.kinds[at] for at in order]
        if set(kinds) == {"heading"}:
            kinds = ["paragraph"] * len(kinds)
        elif not as_split and _has_plain_title(prose) and set(prose.kinds[1:]) != {"heading"}:
            kinds[order.index(0)] = "heading"
        paragraphs, blocks = prose.paragraphs.tolist(), _blocks(prose)
        sizes = Counter(
            each for each, kind in zip(paragraphs, kinds, strict=True) if kind != "heading"
        )
        lines, heading, aside = list[Line](), False, ""
        for at, (sentence, kind) in enumerate(zip(sentences, kinds, strict=True)):
            aside += blocks.get(at, "")
            if kind == "heading":
                heading, aside = True, f"{aside} {sentence}"[-ASIDE_CHARACTERS:]
                continue
            starts = bool(lines) and paragraphs[at] != paragraphs[lines[-1].sentence]
            ends = at + 1 == len(kinds) or paragraphs[at + 1] != paragraphs[at]
            leads = at + 1 in blocks or kinds[at + 1 : at + 2] in (["item"], ["quotation"])
            stopped = not sentence.rstrip()[-1:].isalnum() and sentence.rstrip()[-1:] not in ",:;"
            line = Line(
                "",
                starts and sizes[paragraphs[at]] > 1,
                "stop" if stopped else "open" if leads or not ends or kind == "item" else "no stop",
                kind in ("item", "quotation"),
                "heading" if heading else "block" if aside else "prose",
                aside,
                sentence=at,
                written_as=order[at],
            )
            lines += _lines(line, sentence, [(0, len(sentence))] if as_split else clauses(sentence))
            heading, aside = False, ""
        return cls(tuple(lines if as_split else _with_stops(lines)))

    @cached_property
    def texts(self) -> list[str]:
        return [line.text for line in self.lines]

    @cached_property
    def stems(self) -> list[set[str]]:
        return [stems(text) for text in self.texts]

    @cached_property
    def paragraphs(self) -> list[int]:
        return list(accumulate(int(line.starts_paragraph) for line in self.lines))

    @cached_property
    def sections(self) -> list[int]:
        return list(accumulate(int(line.after == "heading") for line in self.lines))

    @cached_property
    def undressed(self) -> "Passage":
        """Without a layout that the whole text has, which sets nothing off: a list or quotation
        and nothing else, or a heading, rule or unannounced block before most lines."""
        lines = self.lines
        if all(line.listed for line in lines):
            lines = tuple(replace(line, listed=False) for line in lines)
        parted = sum(b.after != "prose" and not a.text.endswith(":") for a, b in pairwise(lines))
        if parted > max(MOSTLY * (len(lines) - 1), 1):
            lines = tuple(replace(line, after="prose") for line in lines)
        return self if lines is self.lines else Passage(lines)

    @property
    def can_cohere(self) -> bool:
        """Coherence lies between sentences, so it takes two of more than one word."""
        return sum(bool(_TWO_WORDS.search(text)) for text in self.texts) > 1

    def name(self, at: int) -> str:
        """What a message calls the line: its sentence's number, as people count."""
        return f"sentence {self.lines[at].sentence + 1}"

    def signposts(self, at: int) -> bool:
        """Whether the line announces something, or says where its writer stands. Such a line
        speaks of the text rather than of its subject."""
        return bool(_SIGNPOST.search(self.texts[at]))

    def set_apart(self, at: int) -> bool:
        """Whether a heading, code or a table parts the line from the one before. A heading over
        every sentence parts nothing."""
        following = self.lines[at + 1 : at + 2]
        return (
            at > 0
            and self.lines[at].after != "prose"
            and all(e.after != "heading" for e in following)
        )

    def in_source(self, prose: Prose, at: int, span: Span) -> Span:
        """Where a span of a line stands in the text as it was given."""
        line = self.lines[at]
        first, last = untidied(prose.sentences[line.written_as][slice(*line.span)], span)
        start = int(prose.spans[line.written_as, 0]) + line.span[0]
        [[first, last]] = prose.to_source(np.array([[start + first, start + last]])).tolist()
        return first, last


def _blocks(prose: Prose) -> dict[int, str]:
    """The beginning of the code or table before a sentence, by that sentence's number."""
    starts = [start for start, _, _ in prose.non_prose]
    following = np.searchsorted(prose.split.sentences[:, 0], starts).tolist()
    return {
        at: " " + prose.source[start : min(end, start + ASIDE_CHARACTERS)]
        for at, (start, end, kind) in zip(following, prose.non_prose, strict=True)
        if kind in ("code", "table", "rule")
    }


def _with_stops(lines: list[Line]) -> list[Line]:
    """Where most sentences end in a colon or comma that leads to nothing new, only to the next
    such sentence or to the same code again, it is their full stop."""
    idle = sum(
        a.text.endswith(_LEADS)
        and b.text.endswith(_LEADS)
        and a.sentence != b.sentence
        and (b.after != "block" or a.aside == b.aside)
        for a, b in pairwise(lines)
    )
    if idle <= max((len(lines) - 1) / 2, 1):
        return lines
    return [
        replace(line, text=f"{line.text[:-1]}.", ending="stop")
        if line.text.endswith(_LEADS)
        else line
        for line in lines
    ]


def _has_plain_title(prose: Prose) -> bool:
    """Pasting drops a title's style, and "Why keep bees?" then passes for a sentence."""
    title, paragraphs = prose.sentences[0], prose.paragraphs
    if len(paragraphs) < 3 or paragraphs[0] == paragraphs[1] or not _TITLE.fullmatch(title):
        return False
    longest = np.bincount(paragraphs, [*map(len, prose.sentences)]).max()
    return bool(longest >= 2 * len(title)) and (title[-1] != "." or is_title_case(title))


def _lines(line: Line, sentence: str, spans: Sequence[Span]) -> list[Line]:
    """A line for each span of a sentence. `line` is what they all would be together."""
    lines = list[Line]()
    for start, end in spans:
        text = tidy(sentence[start:end])
        if lines:
            line = replace(line, starts_paragraph=False, after="prose", aside="")
            text = (
                text if sentence.islower() or not text[0].isascii() else text[0].upper() + text[1:]
            )
        ending = line.ending if end == spans[-1][1] else "open"
        lines.append(replace(line, text=text, ending=ending, span=(start, end)))
    return lines


def windows(
    lengths: Sequence[int], limit: int, most: int = WINDOW_LINES
) -> list[tuple[range, range]]:
    """Overlapping windows over lines of so many subwords: (those seen, those judged).

    Each line is judged once. Windows are laid from the start, so an edit changes none that ends
    before it. No line may be longer than `limit`.
    """
    found, judged = [], 0
    while judged < len(lengths):
        start = max(judged - BEFORE, 0)
        while sum(lengths[start : judged + 1]) > limit:
            start += 1
        end = min(start + most, len(lengths))
        while sum(lengths[start:end]) > limit:
            end -= 1
        last = end if end == len(lengths) else max(end - AFTER, judged + 1)
        found.append((range(start, end), range(judged, last)))
        judged = last
    return found
