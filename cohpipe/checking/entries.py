"""The entries of a reference page. Sphinx's directives head them, and are no part of the text."""

import re
from bisect import bisect_left
from dataclasses import replace

from cohpipe.corpora.directives import ADMONITIONS, non_prose_kind
from cohpipe.corpora.places import Places
from cohpipe.ready.passage import ASIDE_CHARACTERS, Line, Passage
from cohpipe.text.prose import Prose

# Such as `.. attribute:: name` or `:::{option} --all`.
_DIRECTIVE = re.compile(
    r"^[ \t]*+(?:\.\. (?P<rst>[\w.:-]+)::|[`:]{3,}+\{(?P<myst>[\w.:-]++)\})(?P<argument>.{0,200})",
    re.MULTILINE,
)
_MARK = "::"


def with_entries(passage: Passage, prose: Prose, source: str, places: Places) -> Passage:
    """The passage, with each such directive as the heading of the line that follows it."""
    heads = [each for each in _DIRECTIVE.finditer(source) if _is_entry(each["rst"] or each["myst"])]
    if not heads:
        return passage
    lines, spans = list(passage.lines), prose.split.sentences.tolist()
    starts = [places.in_source(*spans[line.sentence])[0] for line in lines]
    for head in heads:
        if (at := bisect_left(starts, head.start())) < len(lines):
            aside = f"{lines[at].aside[-ASIDE_CHARACTERS:]} {head['argument']}{_MARK}"
            lines[at] = replace(lines[at], after="heading", aside=aside)
    return Passage(tuple(lines))


def opens_entry(line: Line) -> bool:
    return line.after == "heading" and line.aside.endswith(_MARK)


def _is_entry(name: str) -> bool:
    """Not a note, which goes on with the text, nor what never holds prose, such as code."""
    return not ADMONITIONS.fullmatch(name) and non_prose_kind(name, "It holds prose.") is None
