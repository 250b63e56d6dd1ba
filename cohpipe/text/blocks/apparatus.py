"""What stands around the prose in any format: contents, captions, references and citations."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from cohpipe.corpora.formats.markdown import CAPTION
from cohpipe.text.annotations import NonProseKind
from cohpipe.text.blocks.draft import Draft, Line
from cohpipe.text.blocks.shapes import is_finished, is_rule

_REFERENCES = re.compile(
    r"(?:[\dIVX]+\.? )?(?:(?:list of |notes and |selected )?(?:references?|bibliography|sources)"
    r"(?: list| cited| used)?|(?:works?|literature) (?:cited|consulted)|citations):?",
    re.IGNORECASE,
)
_CONTENTS = re.compile(r"(?:table of )?contents:?|list of (?:figures|tables)", re.IGNORECASE)
_APPENDIX = re.compile(r"(?:Appendi(?:x|ces)|APPENDI(?:X|CES)|Acknowledge?ments)\b.{0,60}(?<!\.)\Z")
_DATED = re.compile(r"\b(?:1[5-9]|20)\d\d[a-z]?\b|\bn\.d\.|https?://|www\.|\bdoi\b|\bpp?\. \d")
_ENTRY = re.compile(
    r"\[\d+\] |[\w'’-]+, (?:[A-Z]\.|[A-Z]\w+(?: [A-Z]\w*)?\.)|.{3,80}\(\d{4}\w?\)\."
)
_LEADER = re.compile(r"(?:\. ?|…){4}\s?(?:\d{1,4}|[ivx]{1,5})\Z")
_PAGED = re.compile(r"[\s.](?:\d{1,4}|[ivx]{1,5})\Z")
_LONGEST_CAPTION = 120  # words

_NUMBERS = r"\[[1-9]\d{0,2}(?:(?:, ?|[–-])\d{1,3}){0,9}\]"
_CITATION = re.compile(
    rf" ?(?:{_NUMBERS}(?>(?:[,–-]? ?{_NUMBERS}){{0,20}})|\[citation needed\]"
    r"|\[-?@[\w:-][^][]{0,200}+\]|【\d[^【】]{0,80}+】)(?![\w(])"
)
_AS_NOUN = re.compile(  # as in "shown in [3]" and "it returns [1, 2]"
    r"(?:\A|\n|[=:]|\b(?:in|by|of|from|see|to|and|or|as|is|are|like|gives|returns|becomes|[a-z]))\Z",
    re.IGNORECASE,
)


def mark_apparatus(lines: Sequence[Line]) -> None:
    done = 0
    for at in range(len(lines)):
        if at >= done:
            kind, count = _starting_at(lines, at)
            for each in lines[at : (done := at + count)]:
                each.skip = kind


def _starting_at(lines: Sequence[Line], at: int) -> tuple[NonProseKind, int]:
    """What begins at this line, and its number of lines: 0 for nothing."""
    line, below = lines[at], (lines[each] for each in range(at + 1, len(lines)))
    if _CONTENTS.fullmatch(line.text):
        count = len([*takewhile(_is_listed, below)])
        return "contents", count + 1 if count > 1 else 0
    if _REFERENCES.fullmatch(line.text) and (line.gap or is_finished(lines[at - 1].text)):
        count = sum(map(len, _entries(below)))
        return "references", count + 1 if count else 0
    if line.gap and line.kind == "paragraph" and CAPTION.match(line.text):
        own = [line, *takewhile(lambda each: not each.gap, below)]
        return "caption", len(own) * (sum(len(x.text.split()) for x in own) <= _LONGEST_CAPTION)
    return "contents", int(_LEADER.search(line.text[-20:]) is not None)


def _is_listed(line: Line) -> bool:
    brief = len(line.text.replace(" .", "").split()) <= 16 and not is_finished(line.text)
    return (
        brief and line.kind != "heading" and (line.kind == "item" or bool(_PAGED.search(line.text)))
    )


def _entries(lines: Iterator[Line]) -> Iterator[list[Line]]:
    """The paragraphs that list sources. They have dates, and more names and numbers than prose."""
    groups = _paragraphs(lines)
    for number, group in enumerate(groups):
        text = " ".join(line.text for line in group)
        words = text.split()
        names = sum(not word[0].islower() or "/" in word for word in words[1:]) / len(words)
        dated = _DATED.search(text) is not None
        listed = _ENTRY.match(text) or names >= (0.35 if dated else 0.5)
        if is_rule(text) or not (listed or (number and dated and names >= 0.2)):
            return
        yield group


def _paragraphs(lines: Iterator[Line]) -> Iterator[list[Line]]:
    group: list[Line] = []
    for line in takewhile(lambda x: x.kind != "heading" and not _APPENDIX.match(x.text), lines):
        if line.gap and group:
            yield group
            group = []
        group.append(line)
    yield from [group] if group else []


def strip_citations(draft: Draft) -> None:
    text, whole = draft.text, draft.whole()
    draft.edit(
        (*match.span(), "")
        for match in _CITATION.finditer(text)
        if not whole[match.end() - 1]
        and not _AS_NOUN.search(text[max(0, match.start() - 12) : match.start()])
    )
