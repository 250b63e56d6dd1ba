"""What a document shows to be no fault, though the scorer took it for one.

The scorer reads a piece without its markup, and learnt from prose with no code in it. So it takes
a command for broken grammar, and a term from an earlier section for a stranger.
"""

import re
from bisect import bisect_left
from collections import Counter
from functools import cached_property
from itertools import pairwise

from cohpipe.checking.entries import opens_entry
from cohpipe.checking.judge import Finding
from cohpipe.corpora.lexicon import english_words
from cohpipe.ready.faults.base import Kind
from cohpipe.ready.passage import Line
from cohpipe.text.prose import Prose
from cohpipe.text.stems import WORD, is_content, stem
from cohpipe.text.words import Span

# The chances from which a doubtful fault is reported all the same.
LIKELY, SURE = 0.9, 0.985
LABEL_WORDS = 4
SUBJECT = 3  # uses of a name

_CODE_MARK = re.compile(r"`|</?(?:code|tt|kbd)\b")
_ALL_CODE = re.compile(r"\s?`+[^`]+`+\s?")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_NUMBERED = re.compile(r"^[ \t]*+(\d{1,3})[.)] ", re.MULTILINE)
_SET_OFF = re.compile(r"[][*_`]|</?(?:a|em|i|b|strong)\b")
_UNREAD = re.compile(r"\s*+(?:!\[|\[\]|<img\b)")  # a picture, or a link that a site will title


class Excuses:
    def __init__(self, prose: Prose) -> None:
        self._prose = prose

    def cover(self, finding: Finding, span: Span) -> bool:
        """`span` is where its words are in the document's text."""
        kind, line = finding.kind, finding.piece.passage.lines[finding.suspect.line]
        if kind.name == "unintroduced" and (self._used_before(span) or self._set_off(span)):
            return True
        if kind.name == "repeat" and self._lists_allow(finding):
            return True
        if kind.name == "connective" and self._code_marks:  # it rests on what the field knows
            return finding.chance < SURE
        if kind.part != "fluency":
            doubtful = self._is_doubtful(kind, line.sentence, span) or self._defines(finding)
            return self._is_code(line.sentence) or (finding.chance < LIKELY and doubtful)
        if self._is_label(line.sentence) or (kind.name == "cut-off" and self._goes_on(span)):
            return True
        if finding.chance >= SURE:
            return False
        if kind.name == "cut-off":  # a manual is terse: "The language to show it in."
            return self._set_off(span) or (line.ending == "stop" and bool(self._code_marks))
        beside_code = self._has_code(line.sentence) and not self._is_slip(span)
        # An entry often opens without a verb: "A list of names."
        return beside_code or self._set_off(span) or self._has_term(span) or opens_entry(line)

    def _is_doubtful(self, kind: Kind, sentence: int, span: Span) -> bool:
        if kind.name == "unintroduced":  # "the application", or the document's own subject
            last = WORD.findall(self._prose.quote(*span))[-1:]
            if all(each.islower() or self._counts[each.casefold()] >= SUBJECT for each in last):
                return True
        if kind.name == "repeat" and self._code_marks:  # a manual words parallel cases alike
            return True
        # A connective may rest on anything that the field knows, and a pronoun may point to code.
        follows_code = kind.part == "order" and sentence > 0 and self._has_code(sentence - 1)
        return kind.name == "connective" or follows_code or self._has_code(sentence)

    def _lists_allow(self, repeat: Finding) -> bool:
        lines = repeat.piece.passage.lines[repeat.suspect.other : repeat.suspect.line + 1]
        first, *between, last = lines
        if not (first.listed and last.listed):
            return False
        return self._in_two_items(first, last) or self._in_two_lists(first, between, last)

    def _in_two_lists(self, first: Line, between: list[Line], last: Line) -> bool:
        """Two procedures may share a step. Prose parts them, or the numbers start again."""
        if not all(line.listed for line in between):
            return True
        source, starts = self._prose.source, self._prose.split.sentences[:, 0]
        opening = source.rfind("\n", 0, starts[first.sentence]) + 1
        numbers = map(int, _NUMBERED.findall(source, opening, starts[last.sentence]))
        return any(a > b for a, b in pairwise(numbers))

    def _in_two_items(self, first: Line, last: Line) -> bool:
        """Items that open differently may go on alike, as in a list of changes."""
        items = self._prose.paragraphs
        return bool(items[last.sentence - 1] == items[last.sentence] != items[first.sentence])

    def _defines(self, finding: Finding) -> bool:
        """An entry's first paragraph lists facts about its head, which the scorer does not read."""
        lines, paragraphs = finding.piece.passage.lines, self._prose.paragraphs
        own = paragraphs[lines[finding.suspect.line].sentence]
        return any(opens_entry(line) and paragraphs[line.sentence] == own for line in lines)

    def _is_code(self, sentence: int) -> bool:
        start, end = self._prose.split.sentences[sentence].tolist()
        return bool(_ALL_CODE.fullmatch(self._prose.source, max(start - 1, 0), end + 1))

    def _has_code(self, sentence: int) -> bool:
        start, end = self._prose.split.sentences[sentence].tolist()
        marks = self._code_marks
        return bisect_left(marks, start - 1) < bisect_left(marks, end + 1)

    def _set_off(self, span: Span) -> bool:
        """Whether some of the words are code, a link or in emphasis."""
        return bool(_SET_OFF.search(self._prose.source, max(span[0] - 1, 0), span[1] + 1))

    def _goes_on(self, span: Span) -> bool:
        return bool(_UNREAD.match(self._prose.source, span[1]))

    def _is_label(self, sentence: int) -> bool:
        """A caption, a term to be defined, a slogan or a column of words is no sentence."""
        words = self._prose.sentences[sentence].split()
        if len(words) <= LABEL_WORDS:
            return is_content(words[-1].strip(".,"))
        return " " not in self._prose.source[slice(*self._prose.split.sentences[sentence])]

    def _is_slip(self, span: Span) -> bool:
        """Code elsewhere in a sentence does not explain "the a"."""
        return all(w.isalpha() and not is_content(w) for w in self._prose.quote(*span).split())

    def _has_term(self, span: Span) -> bool:
        """A name, or what no dictionary or grammar has and the document uses more than once."""
        words = WORD.findall(self._prose.quote(*span))
        folded, known = [word.casefold() for word in words], english_words("lexicon")
        return (
            not self._names.isdisjoint(words)
            or any(word not in known and self._counts[word] > 1 for word in folded)
            or any(is_content(a) and self._counts[a, b] > 1 for a, b in pairwise(folded))
        )

    def _used_before(self, span: Span) -> bool:
        own = (stem(word) for word in WORD.findall(self._prose.quote(*span)) if is_content(word))
        return any(self._first_use.get(each, span[0]) < span[0] for each in own)

    @cached_property
    def _code_marks(self) -> list[int]:
        return [match.start() for match in _CODE_MARK.finditer(self._prose.source)]

    @cached_property
    def _names(self) -> set[str]:
        prose = self._prose
        body = (
            s for s, kind in zip(prose.sentences, prose.kinds, strict=True) if kind != "heading"
        )
        return {name for sentence in body for name in _NAME.findall(sentence)}

    @cached_property
    def _counts(self) -> Counter[object]:
        """Of words and of their pairs."""
        words = WORD.findall(self._prose.text.casefold())
        return Counter([*words, *pairwise(words)])

    @cached_property
    def _first_use(self) -> dict[str, int]:
        """The words of headings and of code count."""
        first: dict[str, int] = {}
        for word in WORD.finditer(self._prose.source):
            first.setdefault(stem(word[0]), word.start())
        return first
