"""What rules 3 know of single lines: outline labels, Markdown's wrapping and more headings."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cohpipe.corpora.formats.markdown import OUTLINE_LABEL
from cohpipe.text.blocks import shapes
from cohpipe.text.blocks.draft import Draft, Line
from cohpipe.text.words import OPENERS

_LABEL = re.compile(rf"{OUTLINE_LABEL}\s++(?=\S)|\(?(?:[A-Za-z]|[ivxIVX]{{2,4}})[.)]\t\s*+(?=\S)")
_DEFINITION = re.compile(r":\s++(?=\S)")
_FIELD = re.compile(r"[A-Z][\w'’ -]{0,30}:(?: |$)")  # as in "Pros: it is cheap"
_HARD_BREAK = re.compile(r"(?:  |\\|<br ?/?>)\r?\n")
_LONG_START = re.compile(r"[\[`{][*_`]*\Z")  # a link or code, which may not have fitted
_SECTION = re.compile(
    r"[A-Z][a-z]+ing \w|(?:How|What|Why|Where|When) "
    r"|(?:Method|Steps|Instructions|Directions|Procedure|Results|Conclusion)\Z"
)
_FULL_LINE = 50  # characters, with the markup


def strip_labels(lines: Sequence[Line], draft: Draft) -> None:
    """Labels such as 1.a.ii, and the colon before a definition, whose term is then a heading."""
    for before, line in zip([None, *lines], lines, strict=False):
        opens = not before or line.gap or before.kind == "item" or _is_closed(before)
        if opens and (mark := _LABEL.match(line.text)):
            line.kind = "heading" if line.kind == "heading" else "item"
        elif draft.is_markdown and before and (mark := _DEFINITION.match(line.text)):
            if (before.gap or before is lines[0]) and not shapes.is_finished(before.text):
                before.kind, before.gap = "heading", 2
        else:
            continue
        line.start, line.text, line.gap = line.start + mark.end(), line.text[mark.end() :], 2


def _is_closed(line: Line) -> bool:
    return line.text.endswith(":") or shapes.is_finished(line.text)


def mark_wrapped(lines: Sequence[Line], draft: Draft) -> None:
    """A line break in a paragraph of Markdown is a space. But people and models also end lines on
    purpose, so short lines, and those before a sure beginning, are judged as in plain text."""
    if not draft.is_markdown:
        return
    whole, stopped = draft.whole(), False  # whether a stop follows within the paragraph
    for before, line in reversed(list(pairwise(lines))):
        stopped = stopped or _is_closed(line) or shapes.has_inner_end(line.text)
        if line.gap or before.skip or line.skip:
            stopped = False
            continue
        between = draft.written(before.end - 1, line.start)
        closed = _is_closed(before) and not whole[before.end - 1]
        first = line.text.partition(" ")[0].rstrip(",")
        linked = _LONG_START.search(between) is not None
        begins = first.istitle() and first.lower() in OPENERS - {"i"} and not linked
        full = len(draft.written(before.start, line.start)) >= _FULL_LINE
        if before.text.endswith(":") and line.text[0].islower():
            closed = False
        if _FIELD.match(line.text):
            if between.endswith("**") and _FIELD.match(before.text):
                before.kind, line.kind, line.gap = "item", "item", 2
        elif not (closed or begins or _HARD_BREAK.search(between)):
            line.runs_on = stopped and (full or linked)


def mark_headings(lines: Sequence[Line]) -> None:
    """A heading above a line that ends in a colon, or below a list that has no marks."""
    for at, (line, after) in enumerate(pairwise(lines)):
        before = lines[at - 1] if at else None
        fitted = after.gap or len(line.text) + len(after.text.partition(" ")[0]) < len(after.text)
        if (
            line.kind == after.kind == "paragraph"
            and not (line.runs_on or after.runs_on)
            and shapes.may_be_heading(line.text)
            and not shapes.may_be_wrapped(line.text)
            and line.text[0].isupper()
            and after.text[0].isupper()
            and fitted
        ):
            apart = not before or line.gap or before.kind == "item" or _is_closed(before)
            if (apart and after.text.endswith(":") and not _is_name(after)) or (
                before and _ends_list(before, line) and _is_prose(after)
            ):
                line.kind, line.gap, after.gap = "heading", 2, 2


def _is_name(line: Line) -> bool:
    """Whether its capital may be a name's, in a sentence that began on the line before."""
    first, *rest = line.text.split()
    return not line.gap and first.lower() not in OPENERS and bool(rest) and rest[0].istitle()


def _is_prose(line: Line) -> bool:
    return (_is_closed(line) or shapes.has_inner_end(line.text)) and not _is_name(line)


def _ends_list(before: Line, line: Line) -> bool:
    """Whether the line stands out from an item above it, and is not merely the last item."""
    is_item = not _is_closed(before) and not shapes.may_be_wrapped(before.text)
    unlike = not before.text[0].isupper() or _SECTION.match(line.text) is not None
    return is_item and unlike and not before.text.endswith((",", ";"))
