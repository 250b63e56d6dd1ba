"""The name, class and date above an essay."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from cohpipe.corpora.lexicon import english_words
from cohpipe.text.blocks.shapes import is_finished, is_title_case, may_be_heading
from cohpipe.text.words import listed

MOST_LINES = 8

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""(?:[a-z]{{3,6}}day,?\ )?
    (?:{_MONTH}\ {_DAY}(?:,?\ \d{{4}})? | {_DAY}\ (?:of\ )?{_MONTH}(?:,?\ \d{{4}})?
    | (?:{_MONTH}|spring|summer|fall|autumn|winter),?\ \d{{4}}
    | \d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}} | \d\d?/\d\d?)\.?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_FIELD = re.compile(
    r"(?:(?:student|full|my) )?(?:name|student|author|class|course|date|due|grade|period|teacher"
    r"|instructor|professor|subject|section|assignment|id|word count|from|to|cc|sent)"
    r"(?: date| id| number)? ?:",
    re.IGNORECASE,
)
_CLASS = re.compile(
    r"\b(?:period|per\.|grade|class|year|form|block|section|hour|room|english|eng|ela|history)"
    r" ?\d|\d(?:st|nd|rd|th) (?:period|grade|block|hour)"
    r"|(?-i:\A[A-Z][A-Za-z]+[ -]?\d{3,4}[A-Z]?\Z)",
    re.IGNORECASE,
)
_TEACHER = re.compile(r"(?:Mrs?|Ms|Miss|Dr|Prof|Professor)\.? [A-Z]")
_NAME_PART = r"(?:[A-ZÀ-Þ]['’]?[A-Z]?[a-zß-ž]++(?:-?[A-Z][a-zß-ž]++)?|[A-Z]\.)"
_NAME = re.compile(
    r"(?:(?P<byline>(?:[Ww]ritten )?[Bb]y:|[Ww]ritten [Bb]y|by) |By )?"
    rf"(?P<name>{_NAME_PART}(?:(?>(?: (?:de|del|van|von|der|bin|al))*) {_NAME_PART}){{1,2}})"
)
_ALSO_NAMES = listed(
    """baker bell ben bill black bob brown carter cook cooper fisher fox frank grace gray green hall
    harry hill hunter jack john khan king lee lily long mark martin mason max peter price reed
    rose stone turner walker ward wei white wood young"""
)
WORD_COUNT = re.compile(r"[(\[]?(?:word count:? [\d,]+|[\d,]+ words)[])]?", re.IGNORECASE)


def name_lines(lines: Sequence[str]) -> Iterator[int]:
    """Which of the first two lines is the writer's name, with no date or class to show it. Unlike
    a title, it has no common word, and the text does not use its words."""
    for at, line in enumerate(lines[:-1][:2] if lines and may_be_heading(lines[0]) else ()):
        match, rest = _NAME.fullmatch(line), lines[at + 1 :]
        if match and not rest[0][0].islower() and any(map(is_finished, rest)):
            words = {word.lower() for word in match["name"].split() if word[0].isupper()}
            used = words.intersection(re.findall(r"\w+", " ".join(rest).lower()))
            common = (words - _ALSO_NAMES) & english_words("lexicon", names=False)
            if match["byline"] or not (common or used):
                yield at


def header_lines(lines: Sequence[str]) -> range:
    """Which of a text's first lines give its writer, class and date. A title may stand above."""
    lines = lines[: MOST_LINES + 2]
    for first in (0, 1) if lines and may_be_heading(lines[0]) else (0,):
        brief = list(takewhile(_is_brief, lines[first : len(lines) - 1]))
        formal = list(takewhile(lambda line: _is_detail(line) or _is_name(line), brief))
        dates = [at + 1 for at, line in enumerate(brief) if _DATE.match(line)]
        details = [at + 1 for at, line in enumerate(formal) if _is_detail(line)]
        if dates and (dates[0] > 2 or len(brief[0].split()) <= 3):  # else a headline, and its date
            details.append(dates[0])
        count = max(details, default=0)
        if details and formal and all(map(_is_detail, formal[:count])) and len(formal) > count:
            count += not any(map(_has_name, formal[:count]))  # the name comes last
        if count > 1 or (count and _is_whole_header(lines[first])):
            return range(first, first + count)
    return range(0)


def _has_name(detail: str) -> bool:
    return _FIELD.match(detail) is not None or _is_whole_header(detail)


def _is_brief(line: str) -> bool:
    return _is_detail(line) or _is_name(line) or (len(line.split()) <= 8 and line[-1].isalnum())


def _is_name(line: str) -> bool:
    titled = len(line.split()) <= 5 and is_title_case(line.removeprefix("by "))
    return titled and (line[-1].isalnum() or line[-2:-1].isupper())


def _is_detail(line: str) -> bool:
    if len(line.split()) > 12:
        return False
    if _DATE.match(line) or (_FIELD.match(line) and not is_finished(line)):
        return True
    about_class = _CLASS.search(line) or _TEACHER.match(line)
    short = len(line.split()) <= 5 and line[-1] not in ".!?,:"
    return bool(about_class and short) or _is_whole_header(line)


def _is_whole_header(line: str) -> bool:
    """As "Name: Ana Ruiz", or "Ana Ruiz, Period 3, 4 May 2031"."""
    name, *rest = re.split(r", | [-–—|/·] |\t+| {2,}", line, maxsplit=1)
    dated = bool(rest and name) and _is_name(name) and _DATE.search(rest[0]) is not None
    whole = dated and len(name.split()) > 1 and not is_finished(line)
    return whole or line.lower().startswith(("name:", "student:"))
