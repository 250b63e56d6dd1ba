"""A text that is being cleaned, and remembers where each of its characters came from."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.text.annotations import BlockKind, NonProse, NonProseKind
from cohpipe.text.words import code_points

Edit = tuple[int, int, str]  # a span, and the one character that takes its place, or none

# Control characters are taken out of a text first, so a draft can use them as its own signs.
# These say which kind of block begins. No sentence runs across FRESH.
PARAGRAPH, HEADING, ITEM, QUOTATION, FRESH = "\x10\x11\x12\x13\x14"
# These stand for characters that Markdown made literal, until nothing can take them for markup.
_LITERALS, _STAND_INS = "<&>*|", "\x01\x02\x03\x04\x05"
PROTECT = str.maketrans(_LITERALS, _STAND_INS)
BACKSLASH = "\x06"
RESTORE = str.maketrans(_STAND_INS + BACKSLASH, _LITERALS + "\\")


@dataclass
class Line:
    start: int  # of its words, after any marks
    text: str
    indent: int
    kind: BlockKind
    gap: int  # before it: 0 a line break, 1 a blank line, 2 what no sentence crosses
    quoted: bool
    skip: NonProseKind | None = None
    runs_on: bool = False  # whether its markup shows that it goes on from the line before

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Draft:
    """Character i of `text` stands for `starts[i]` to `ends[i]` of the original."""

    def __init__(self, original: str, rules: int) -> None:
        self._original = self.text = original
        self.rules = rules  # 2 or 3. What is stored was read on them, so neither may change.
        self.is_markdown = False
        self._whole = np.zeros(len(original), np.bool_)
        self.starts = np.arange(len(original), dtype=np.int32)
        self.ends = self.starts + 1
        self.non_prose: list[NonProse] = []

    def edit(self, edits: Iterable[Edit]) -> None:
        """Of two edits that overlap, the one that starts first, or else is longer, is made."""
        kept, parts, done = np.ones(len(self.text), np.bool_), [], 0
        for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if done <= start < end:
                parts += [self.text[done:start], new]
                kept[start + len(new) : end] = False
                self.ends[start], done = self.ends[end - 1], end
        if parts:
            self.text = "".join([*parts, self.text[done:]])
            self.starts, self.ends = self.starts[kept], self.ends[kept]

    def replace(self, pattern: re.Pattern[str], new: str | Callable[[str], str | None]) -> None:
        """Edit each match. A function may give None, to leave its match as it is."""
        found = (
            (match, new if isinstance(new, str) else new(match[0]))
            for match in pattern.finditer(self.text)
        )
        self.edit((*match.span(), each) for match, each in found if each is not None)

    def skip(self, start: int, end: int, kind: NonProseKind, sign: str = FRESH) -> Edit:
        """Note that a stretch is no prose, and give the edit that takes it out."""
        self.non_prose.append(NonProse(int(self.starts[start]), int(self.ends[end - 1]), kind))
        return start, end, sign

    def keep_whole(self, start: int, end: int) -> None:
        """Note that no sentence ends inside a stretch, such as inline code."""
        if start < end:
            self._whole[self.starts[start] : self.ends[end - 1]] = True

    def whole(self) -> NDArray[np.bool_]:
        """For each character, whether it lies in such a stretch."""
        return self._whole[self.starts]

    def written(self, start: int, end: int) -> str:
        """The original from character `start` up to character `end`, with its markup."""
        return self._original[self.starts[start] : self.starts[end]]

    def all_edits(self) -> NDArray[np.int32]:
        """The rows (start, end, code point or 0 for none) that make `text` of the original."""
        codes, original = code_points(self.text), code_points(self._original)
        changed = (self.ends - self.starts > 1) | (codes != original[self.starts])
        gaps = np.stack([np.append(0, self.ends), np.append(self.starts, len(original))], axis=1)
        removed = np.pad(gaps[gaps[:, 0] < gaps[:, 1]], ((0, 0), (0, 1)))
        rows = np.concatenate([np.stack([self.starts, self.ends, codes], axis=1)[changed], removed])
        return rows[np.argsort(rows[:, 0])].astype(np.int32)
