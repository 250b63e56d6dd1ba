"""What a line of plain text looks like: finished or wrapped, a title, a row."""

import re
from collections.abc import Collection, Sequence
from statistics import median

from cohpipe.text.words import ENDING, OPENERS, TITLE, listed

HEADING_WORDS = 14
NARROWEST_WRAP = 40  # in characters, where the text itself shows no narrower one

_FINISHED = re.compile(rf"{ENDING}\Z")
_INNER_END = re.compile(r"[a-z][.!?][\"'”’)]? +[A-Z]")
_ABBREVIATED = re.compile(rf"\b{TITLE}\.\Z")
_TRAILING = re.compile(r"[,;]|\.(?![.\w])|\W++\Z")  # cannot begin a sentence
_GREETING = re.compile(r"(?:dear|hello|hi|hey)\b[^,]{0,40}[,:]", re.IGNORECASE)
_LAST_WORD = re.compile(r"[\w'’]*\Z")
_FIRST_WORD = re.compile(r"[\"'“‘(\[]*+(\w*)")
# No sentence ends in the first words, and few end in the second.
_UNFINISHED = listed("a an the my our your their its of and or but nor than whose because very")
_OPEN_ENDED = listed(
    """about are as at be been between by can could for from had has have her his if in into is may
    must on should that these they to was we were when which while who will with would"""
)
_BEFORE_NAMES = listed("at between by into was were")  # and seldom at the end of a heading
_SUBJECTS = listed("he i it my our she there they this we you")
_SMALL_WORDS = _UNFINISHED | _OPEN_ENDED

_RULE = re.compile(r"(?:[-*_=~#•·+|:—–─━═⁂] *+){3,}|⁂")


def is_finished(line: str) -> bool:
    tail = line[-30:]
    return _FINISHED.search(tail) is not None and _ABBREVIATED.search(tail) is None


def has_inner_end(line: str) -> bool:
    return _INNER_END.search(line) is not None


def may_be_wrapped(line: str) -> bool:
    return len(line) >= NARROWEST_WRAP or _last_word(line) in _SMALL_WORDS


def may_be_heading(line: str) -> bool:
    short = len(line) < 20 * HEADING_WORDS and len(line.split()) <= HEADING_WORDS
    asks = line.endswith(("?", "!")) and len(line.split()) > 2 and is_title_case(line)
    bare = not is_finished(line) and not line.endswith((",", ";", ":"))
    return short and (asks or bare) and not line[0].islower() and not _INNER_END.search(line)


def is_title_case(line: str) -> bool:
    words = [word for word in line.split() if word[0].isalpha()]
    capitals = all(word[0].isupper() or word in _SMALL_WORDS for word in words)
    return capitals and bool(words) and words[0][0].isupper() and words[-1][0].isupper()


def is_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None


def is_row(line: str) -> bool:
    """Whether it could be a row of a table: cells parted by bars or tabs, or a border."""
    tabbed = "\t" in line and not is_finished(line) and len(line.split()) <= 6 * line.count("\t")
    return line.count("|") > 1 or is_rule(line) or (tabbed and not _has_mark(line))


def _has_mark(line: str) -> bool:
    """Word processors put a tab after a list's bullet or number."""
    first = line.partition("\t")[0]
    return len(first) <= 4 and not first[-1].isalnum()


def in_series(mark: str, marks: Collection[str]) -> bool:
    """Whether a letter or Roman numeral numbers a list, unlike the initial in "A. Smith"."""
    if len(mark) > 1 or (mark in "iI" and 2 * mark in marks):
        return True
    first = "a" if mark.islower() else "A"
    series = map(chr, range(ord(first), max(ord(mark), ord(first) + 1) + 1))
    return all(letter in marks for letter in series) or (mark in "vV" and len(marks) > 4)


def _last_word(line: str) -> str:
    match = _LAST_WORD.search(line[-20:])
    return match[0] if match else ""


def _first_word(line: str) -> str:
    match = _FIRST_WORD.match(line)
    return match[1] if match else ""


class Wrapping:
    """Tells a line that was broken to fit a page from one that its writer ended."""

    def __init__(self, lines: Sequence[str], after_blank: Sequence[bool]) -> None:
        self._lines, self._after_blank = lines, after_blank
        # Whether a stop follows before the next blank line, so that the writer uses stops.
        self._stopped = [is_finished(line) or bool(_INNER_END.search(line)) for line in lines]
        for at in reversed(range(1, len(lines))):
            self._stopped[at - 1] |= self._stopped[at] and not after_blank[at]
        wrapped = [
            len(lines[at - 1])
            for at in range(1, len(lines))
            if not after_blank[at] and lines[at][0].islower() and not is_finished(lines[at - 1])
        ]
        self._width = median(wrapped) if wrapped else None
        self._is_wrapped = len(wrapped) > 2 and median(wrapped) >= 1.4 * NARROWEST_WRAP

    def heads(self, at: int) -> bool:
        return may_be_heading(self._lines[at]) and (
            self._stopped[at + 1] or is_title_case(self._lines[at])
        )

    def runs_on(self, at: int, opening: str, *, alone: bool) -> bool:
        """Whether line `at` goes on from the one before. `opening` is the first of the lines that
        have run on so far, and is that one before if it is `alone`."""
        before, line, blank = self._lines[at - 1], self._lines[at], self._after_blank[at]
        word, last = _first_word(line), _last_word(before)
        full = not blank and self._is_full(before, line)
        if _TRAILING.match(line) or _ABBREVIATED.search(before[-9:]):
            return True
        if alone and _GREETING.fullmatch(before):
            return False
        if is_finished(before):
            return full and self._width is not None
        if before.endswith(":"):
            return full and self._width is not None and self._stopped[at]
        if last in _UNFINISHED or (before[-1] == "-" and before[-2:-1].isalpha()):
            return not (blank and word.lower() in OPENERS and word[:1].isupper())
        open_ended = last in _OPEN_ENDED or before[-1] in ",;(–—"
        title = alone and may_be_heading(before) and is_title_case(before)
        if not word[:1].islower():
            opens = word.lower() in OPENERS and word != "I"
            if full and self._width is not None and not (opens and line[0].isalpha()):
                return self._stopped[at] or self._is_wrapped
            if opens or (title and not open_ended):
                return False
            inside = not alone or not may_be_heading(before)
            if blank:  # a page break, before a name or a number
                cut = last in _OPEN_ENDED and (inside or last in _BEFORE_NAMES)
                cut = cut or (inside and word.isdigit() and last.islower())
                return self._stopped[at] and (cut or (not alone and self._is_full(before, line)))
            unmeasured = self._width is None and inside and before[-1].isalnum()
            return self._stopped[at] and (full or last in _OPEN_ENDED or unmeasured)
        if title and (blank or word in OPENERS):
            return False
        if full and (self._stopped[at] or self._is_wrapped):
            return True
        capitalised = _first_word(opening)[:1].isupper()
        if word in (_SUBJECTS if capitalised else OPENERS):
            return self._stopped[at] and (open_ended or capitalised)
        return open_ended or capitalised or self._stopped[at]

    def _is_full(self, line: str, following: str) -> bool:
        """Whether the next word would not have fitted on it."""
        reach = len(line) + 1 + len(following.partition(" ")[0])
        if self._width is None:
            return 1.4 * NARROWEST_WRAP <= reach <= 3 * NARROWEST_WRAP > len(following)
        narrow = self._width < NARROWEST_WRAP / 2 + 5
        return not narrow and 0.85 * self._width <= reach and len(line) <= 1.5 * self._width + 10
