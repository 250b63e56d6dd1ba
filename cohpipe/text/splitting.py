"""What both splitters share: a text's blocks in, its `Split` out, with long sentences cut."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from cohpipe.settings.recipe import NEWEST_RULES, Markup
from cohpipe.text.annotations import BLOCK_KINDS, NON_PROSE_KINDS, Split
from cohpipe.text.blocks.finder import Found, find_blocks, has_markup
from cohpipe.text.prose import Prose
from cohpipe.text.words import Span, paragraphs, plain_view

# The words of each sentence in the given stretches of a text; true asks for the ends of rules 2.
SentenceFinder = Callable[[str, Sequence[Span], bool], list[list[Span]]]

_STOPS = frozenset(".!?;:…—")
_CLAUSE_OPENERS = frozenset(
    {"although", "and", "because", "but", "however", "if", "or", "so", "then", "though"}
    | {"unless", "when", "whereas", "which", "while", "yet"}
)
_SUBJECTS = frozenset({"he", "i", "it", "she", "there", "they", "we", "you"})
_NAME = re.compile(  # as in collections.abc.Iterable, enum.IntEnum and os.path_join
    r"(?<![\w.])(?:[a-z_]\w++\.[a-z_]\w++(?>(?:\.\w++)+)|\w++\.(?:[A-Z]?[a-z]++[A-Z_]|\w++\(\))\w*+)"
)
_PLACEHOLDER = re.compile(
    r"\b(?:[a-z]++[,:]?|Figure|Table|Section|Chapter|Appendix|Equation|Theorem|Lemma|Eq\.|Fig\.)"
    r" \(?(X)(?=\)?\.)"
)
_BEFORE_CAPITAL = re.compile(r"(?<=[^\s.])\)?\. (?=[A-Z])")


@dataclass(frozen=True)
class TextSplitter:
    find: SentenceFinder
    max_words: int
    markup: Markup
    verbatim: bool  # whether a text without markup is split as it stands
    rules: int = NEWEST_RULES

    def __call__(self, texts: Sequence[str]) -> list[Split]:
        return [
            self._as_it_stands(text)
            if self.verbatim and not has_markup(text, self.markup, self.rules)
            else self._by_blocks(text)
            for text in texts
        ]

    def _as_it_stands(self, text: str) -> Split:
        stretches = list(paragraphs(text, plain_view(text)))
        split = _make_split(text, self.find(text, stretches, False), self.max_words)
        if self.markup == "none":
            return split
        blocks = [(number, 0) for number in Prose(text, split).paragraphs]
        return replace(split, blocks=_rows(blocks, 2), edits=_rows([], 3), non_prose=_rows([], 3))

    def _by_blocks(self, text: str) -> Split:
        found = find_blocks(text, self.markup, self.rules)
        starts = [0, *accumulate(len(line) + 1 for line in found.text.split("\n"))]
        stretches = [(starts[at], starts[at + 1] - 1) for at in range(len(found.stretches))]
        shown, pieces = _kept_whole(found, stretches) if self.rules > 2 else (found.text, stretches)
        split = _make_split(found.text, self.find(shown, pieces, True), self.max_words)
        blocks = [(each.paragraph, BLOCK_KINDS.index(each.kind)) for each in found.stretches]
        owners = np.searchsorted(starts, split.sentences[:, 0], side="right") - 1
        non_prose = [
            (start, end, NON_PROSE_KINDS.index(kind)) for start, end, kind in found.non_prose
        ]
        prose = Prose(text, replace(split, edits=found.edits))
        return Split(
            sentences=prose.to_source(split.sentences),
            words=prose.to_source(split.words),
            cut=split.cut,
            blocks=_rows(blocks, 2)[owners],
            edits=found.edits,
            non_prose=_rows(non_prose, 3),
        )


def _kept_whole(found: Found, stretches: Sequence[Span]) -> tuple[str, list[Span]]:
    """The text with a letter for each stop inside code or a dotted name, and its stretches, cut
    also at a stop after one. A splitter would take "X." or "`-q`." for an initial."""
    text, whole = found.text, found.whole.copy()
    for name in [*_NAME.finditer(text), *_PLACEHOLDER.finditer(text)]:
        whole[slice(*name.span(name.lastindex or 0))] = True
    shown = re.sub("[.!?]", lambda stop: "x" if whole[stop.start()] else stop[0], text)
    pieces: list[Span] = []
    for start, end in stretches:
        stops = _BEFORE_CAPITAL.finditer(shown, start, end)
        cuts = [stop.end() for stop in stops if whole[stop.start() - 1]]
        pieces += [(first, last - 1) for first, last in pairwise([start, *cuts, end + 1])]
    return shown, pieces


def _rows(rows: Sequence[Sequence[int]], width: int) -> NDArray[np.int32]:
    return np.array(rows, np.int32).reshape(-1, width)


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


def _make_split(text: str, sentences: Iterable[Sequence[Span]], max_words: int) -> Split:
    """A `Split` from the words of each sentence."""
    spans: list[Span] = []
    words: list[Span] = []
    cut: list[bool] = []
    for sentence in filter(None, sentences):
        pieces = cut_sentence(text, sentence, max_words)
        spans += [(piece[0][0], piece[-1][1]) for piece in pieces]
        cut += [len(pieces) > 1] + [False] * (len(pieces) - 1)
        words += sentence
    return Split(_rows(spans, 2), _rows(words, 2), np.array(cut, np.bool_))
