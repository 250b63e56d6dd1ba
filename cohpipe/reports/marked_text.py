"""A text laid out for a page: without its markup, with what is no prose set apart."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from markupsafe import Markup

from cohpipe.corpora.notices import counted
from cohpipe.evaluation.explanation import Explanation, Link
from cohpipe.reports.feedback import Place

_NON_PROSE = {
    "code": "code block",
    "contents": "contents list",
    "references": "reference list",
    "reasoning": "reasoning block",
}
_TAG = re.compile(r"</(?:t[dhr]|p|div|pre|code|h\d)>|<hr\b", re.IGNORECASE)
_LINE_END = re.compile(r"</(?:tr|p|div|h\d)>|<br\s*/?>|\n", re.IGNORECASE)


@dataclass(frozen=True)
class Sentence:
    number: int  # counted from 1, as in the faults' messages
    runs: Sequence[tuple[str, Place | None]]  # its words, and the place that marks them


@dataclass(frozen=True)
class Paragraph:
    """Sentences, or else the `text` of something that is no prose."""

    kind: str
    sentences: Sequence[Sentence] = ()
    text: str = ""


@dataclass
class Boundary:
    """What happens at one offset of the text."""

    starting: list[Link] = field(default_factory=list)  # a half of their focus starts here
    ending: list[Link] = field(default_factory=list)
    leaving: list[Link] = field(default_factory=list)  # their first half ends here
    arriving: list[Link] = field(default_factory=list)  # their second half starts here
    breaks: list[Link] = field(default_factory=list)  # weak ones whose second sentence starts here


@dataclass(frozen=True)
class Piece:
    """A stretch of text in which no span starts or ends."""

    text: str
    links: tuple[Link, ...]  # those whose focus covers it
    before: Boundary
    after: Boundary
    non_prose: str | None = None  # its kind, if it is no prose


def paragraphs(explanation: Explanation, places: Sequence[Place]) -> list[Paragraph]:
    """The text sentence by sentence, each with the places that are in it."""
    marked = defaultdict(list)
    for place in places:
        marked[place.sentence].append(place)
    found = [
        (start, Paragraph(kind, text=_aside(explanation.text[start:end], kind)))
        for start, end, kind in explanation.non_prose
    ]
    for _, group in groupby(range(len(explanation.sentences)), explanation.paragraphs.__getitem__):
        own = list(group)
        sentences = [Sentence(at + 1, _runs(explanation, at, marked[at])) for at in own]
        kind = explanation.paragraph_kinds[own[0]]
        found.append((explanation.sentences[own[0]][0], Paragraph(kind, sentences)))
    return [paragraph for _, paragraph in sorted(found, key=lambda pair: pair[0])]


def pieces(explanation: Explanation) -> Iterator[Piece]:
    """The text, cut at the ends of every focus: elements cannot overlap, but spans can."""
    at: defaultdict[int, Boundary] = defaultdict(Boundary)
    for link in explanation.links:
        for start, end in link.spans:
            at[start].starting.append(link)
            at[end].ending.append(link)
        at[link.spans[0][1]].leaving.append(link)
        at[link.spans[1][0]].arriving.append(link)
        if link.weak:
            at[explanation.sentences[link.sentence][0]].breaks.append(link)
    kinds = {(start, end): kind for start, end, kind in explanation.non_prose}
    cuts = {0, len(explanation.text), *at, *(offset for span in kinds for offset in span)}
    covering: list[Link] = []
    for start, end in pairwise(sorted(cuts)):
        covering += at[start].starting
        for link in at[start].ending:
            covering.remove(link)
        kind = kinds.get((start, end))
        text = _aside(explanation.text[start:end], kind) if kind else _read(explanation, start, end)
        yield Piece(text, tuple(dict.fromkeys(covering)), at[start], at[end], kind)


def non_prose_count(explanation: Explanation) -> str:
    """Such as "2 tables, 1 code block"; empty if all of the text is prose."""
    kinds = Counter(kind for _, _, kind in explanation.non_prose)
    return ", ".join(counted(count, _NON_PROSE.get(kind, kind)) for kind, count in kinds.items())


def _runs(
    explanation: Explanation, at: int, places: Sequence[Place]
) -> list[tuple[str, Place | None]]:
    whole = explanation.sentences[at]
    if not places or places[0].span in (None, whole):
        return [(explanation.sentence_texts[at], places[0] if places else None)]
    runs, (done, last) = list[tuple[str, Place | None]](), whole
    for place in places:
        start, end = place.span or whole
        runs += [(_read(explanation, done, start), None), (_read(explanation, start, end), place)]
        done = end
    return [*runs, (_read(explanation, done, last), None)]


def _read(explanation: Explanation, start: int, end: int) -> str:
    """A stretch of the text, with its markup replaced by what was read in its place."""
    text, markup, pieces = explanation.text, explanation.markup, []
    at = bisect_left(markup, start + 1, key=lambda edit: edit[1])
    while at < len(markup) and markup[at][0] < end:
        first, last, instead = markup[at]
        if not text[first:last].isspace():  # spacing stays as the writer had it
            pieces += [text[start:first], instead if first >= start else ""]
            start = last
        at += 1
    return "".join([*pieces, text[start:end]])


def _aside(source: str, kind: str) -> str:
    """What is no prose stays as written, but for the tags that made it a table or the like."""
    if kind == "rule":
        return ""
    if source.startswith(f"```{kind}\n"):  # as a file's reader marks it
        return source.partition("\n")[2].rstrip("`\n")
    if not (source.lstrip().startswith("<") and _TAG.search(source)):
        return source.strip("\r\n")
    source = re.sub(r"(?i)</t[dh]>\s*(?=<t[dh])", " | ", source)
    lines = (
        line[: len(line) - len(line.lstrip(" "))] * (kind == "code") + Markup(line).striptags()
        for line in _LINE_END.split(source)
    )
    return "\n".join(line for line in lines if line.strip())
