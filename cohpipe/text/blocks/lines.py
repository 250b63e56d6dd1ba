"""A draft's blocks, from the shape of its lines and the signs that its markup left."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from cohpipe.corpora.lexicon import english_words
from cohpipe.text.annotations import BlockKind
from cohpipe.text.blocks import apparatus, code, hints, shapes
from cohpipe.text.blocks.draft import (
    FRESH,
    HEADING,
    ITEM,
    PARAGRAPH,
    QUOTATION,
    Draft,
    Edit,
    Line,
)
from cohpipe.text.blocks.header import WORD_COUNT, header_lines, name_lines

_KINDS: dict[str, BlockKind] = {HEADING: "heading", ITEM: "item", QUOTATION: "quotation"}
_SIGNS = PARAGRAPH + HEADING + ITEM + QUOTATION + FRESH
_SIGN = re.compile(f"[{_SIGNS}]")
_LINE = re.compile(rf"[^\n\f{_SIGNS}]+")
_QUOTE_MARKS = re.compile(r"(?>(?:\s*+>(?![=\d]))*)\s*+")
_BULLET = re.compile(
    r"(?>(?:(?:[-*+–]\s|[•◦▪▫■□●○‣⁃·➢➤►✓✔☐☑→➡✅👉🔹🔸\uf0a7\uf0b7]\ufe0f?)\s*+"
    r"(?:\[[ xX]\]\s++)?)+)(?=\S)"
)
_TIGHT_BULLET = re.compile(r"[-*](?=[^\W\d])|—\s++(?=\S)")
_NUMBER = re.compile(
    r"(?:\(?(?P<number>\d{1,3})(?:\.?\)|\.)(?:\s++|(?=[A-Z][a-z]))"
    r"|\d{1,2}(?: [-–—]|:)\s++(?=[A-Za-z])"
    r"|\d{1,2}(?>(?:\.\d{1,2})+)\.?\s++(?=[A-Z][a-z])"
    r"|\(?(?P<letter>[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})(?P<closer>[.)])\s++)(?=\S)"
)
_INNER_NUMBER = re.compile(r"(?:^|(?<=[.!?:] ))\(?(\d{1,2})[.)] +(?=\w)", re.MULTILINE)


@dataclass(frozen=True)
class Stretch:
    """Words that no sentence runs out of: a block, or a line of one that stands alone."""

    paragraph: int
    kind: BlockKind


def find_stretches(draft: Draft) -> list[Stretch]:
    """Leave the draft with one line for each stretch, and nothing that is no prose."""
    _part_numbered(draft)
    lines = list(_lines(draft.text))
    _mark_skipped(lines, draft)
    prose = [line for line in lines if not line.skip]
    if draft.rules > 2:
        hints.strip_labels(prose, draft)
    _strip_list_marks(prose)
    _mark_header(prose)
    if draft.rules > 2:
        apparatus.mark_apparatus([line for line in prose if not line.skip])
        hints.mark_wrapped(prose, draft)
        hints.mark_headings([line for line in prose if not line.skip])
    blocks = _blocks(_without_skipped(draft, lines))
    edits: list[Edit] = []
    done = 0
    for stretch in (stretch for block in blocks for stretch in block):
        for line in stretch:
            glued = draft.text.endswith("-", 0, done) and draft.text[done - 2 : done - 1].isalpha()
            between = "\n" if line is stretch[0] else "" if glued else " "
            hyphen = not between and _is_one_word(draft.text[max(0, done - 30) : done], line.text)
            edits.append((done - hyphen, line.start, between if done else ""))
            done = line.end
    draft.edit([*edits, (done, len(draft.text), "")])
    return [
        Stretch(number, kind)
        for number, block in enumerate(blocks)
        for kind in [_kind(block, blocks[number + 1] if number + 1 < len(blocks) else None)]
        for _ in block
    ]


def _is_one_word(before: str, after: str) -> bool:
    """Whether a typesetter broke it, as in "pro-" and "posal"."""
    parted = (re.split(r"[^\w-]", before)[-1] + re.split(r"\W", after, maxsplit=1)[0]).lower()
    known = english_words("lexicon")
    return parted not in known and parted.replace("-", "") in known


def _part_numbered(draft: Draft) -> None:
    """Give each item its own line in "1. Mix the flour. 2. Bake it."."""
    found = list(_INNER_NUMBER.finditer(draft.text))
    numbers = [-1, *(int(match[1]) for match in found), -1]
    draft.edit(
        (match.start() - 1, match.start(), "\n")
        for match, before, own, after in zip(found, numbers, numbers[1:], numbers[2:], strict=False)
        if draft.text.endswith(" ", 0, match.start()) and (own - before == 1 or after - own == 1)
    )


def _lines(text: str) -> Iterator[Line]:
    done, sign, was_quoted = 0, PARAGRAPH, False
    for match in _LINE.finditer(text):
        marks = _QUOTE_MARKS.match(match[0])
        start = marks.end() if marks else 0
        if not (words := match[0][start:].rstrip()):
            continue
        between, quoted = text[done : match.start()], ">" in match[0][:start]
        signs = _SIGN.findall(between)
        gap = int(bool(signs) or "\f" in between or between.count("\n") > 1)
        if (signs and {sign, *signs} != {PARAGRAPH}) or (quoted and not was_quoted):
            gap = 2
        sign = signs[-1] if signs else sign
        kind = _KINDS.get(sign, "quotation" if quoted else "paragraph")
        sign = PARAGRAPH if sign == FRESH else sign
        indent = 0 if quoted else len(match[0][:start].expandtabs(4))
        yield Line(match.start() + start, words, indent, kind, gap, quoted)
        done, was_quoted = match.end(), quoted


def _runs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    """The lines between one blank line and the next."""
    starts = [at for at, line in enumerate(lines) if line.gap or not at]
    return (lines[a:b] for a, b in zip(starts, [*starts[1:], len(lines)], strict=False))


def _mark_skipped(lines: Sequence[Line], draft: Draft) -> None:
    strict = draft.is_markdown and draft.rules > 2
    for run in _runs(lines):
        texts = [line.text for line in run]
        if all(line.indent >= 4 for line in run) and (
            code.is_indented_code(texts)
            or (strict and run[0].kind == "paragraph" and code.is_indented_block(texts))
        ):
            for line in run:
                line.skip = "code"
            continue
        for is_row, group in groupby(run, lambda line: shapes.is_row(line.text)):
            rows = list(group)
            is_table = is_row and sum(not shapes.is_rule(row.text) for row in rows) > 1
            if strict and rows[-1] is not run[-1] and all("\t" in row.text for row in rows):
                is_table = False  # wrapped lines with tabs in them
            for line in rows:
                line.skip = "table" if is_table else "rule" if shapes.is_rule(line.text) else None
    _mark_statements(lines)


def _mark_statements(lines: Sequence[Line]) -> None:
    """Code runs across blank lines. One statement alone must not share a paragraph with prose."""
    evidence = [0 if x.kind == "heading" else code.evidence(x.text) for x in lines]
    inside = [False]
    for line, weight in zip(lines, evidence, strict=True):
        is_comment = line.kind == "heading" and line.text[0].islower()  # as Markdown reads "# a"
        set_off = is_comment or (inside[-1] and line.indent > 1 and not line.gap)
        inside.append(weight > 0 or code.may_be_code(line.text, set_off=set_off))
    for is_inside, group in groupby(range(len(lines)), lambda at: inside[at + 1]):
        run = list(group)
        found, after = [evidence[at] for at in run], run[-1] + 1
        is_whole = (after == len(lines) or lines[after].gap > 0) and (
            not run[0] or lines[run[0]].gap > 0 or lines[run[0] - 1].text.endswith(":")
        )
        enough = sum(found) + (len(run) > 1) > 1 if is_whole else sum(map(bool, found)) > 1
        for at in run if is_inside and enough else ():
            lines[at].skip = "code"


def _mark_header(lines: Sequence[Line]) -> None:
    texts = [line.text for line in lines]
    named = (at for at in name_lines(texts) if lines[at].kind == "paragraph")
    for at in header_lines(texts) or named:
        lines[at].skip = "header"
    if len(lines) > 1 and WORD_COUNT.fullmatch(texts[-1]) and shapes.is_finished(texts[-2]):
        lines[-1].skip = "header"


def _strip_list_marks(lines: Sequence[Line]) -> None:
    """A wrapped line can begin with a dash or a number by chance. So a mark counts only at the
    start of a sentence, or with others of its list."""
    series = {m["letter"] or m["number"] for line in lines if (m := _NUMBER.match(line.text))}
    tight = sum(_TIGHT_BULLET.match(line.text) is not None for line in lines) > 1
    for run in list(_runs(lines)):
        bullets = [_BULLET.match(x.text) or (tight and _TIGHT_BULLET.match(x.text)) for x in run]
        several, listing = sum(map(bool, bullets)) > 1, False
        for at, (line, bullet) in enumerate(zip(run, bullets, strict=True)):
            before = run[at - 1].text
            titled = at == 1 and not shapes.may_be_wrapped(before)
            opens = not at or listing or titled or before[-1] == ":" or shapes.is_finished(before)
            size = bullet.end() if bullet and (opens or several) else 0
            if (number := _NUMBER.match(line.text, size)) and _counts(number, series, opens):
                size = number.end()
            if size:
                line.start, line.text, line.gap = line.start + size, line.text[size:], 2
                line.kind, listing = "heading" if line.kind == "heading" else "item", True


def _counts(mark: re.Match[str], series: set[str], opens: bool) -> bool:
    if mark["letter"]:
        return (opens and mark["closer"] == ")") or shapes.in_series(mark["letter"], series)
    return opens or (mark["number"] is not None and str(int(mark["number"]) + 1) in series)


def _without_skipped(draft: Draft, lines: Sequence[Line]) -> list[Line]:
    kept: list[Line] = []
    before = None
    for kind, group in groupby(lines, lambda line: line.skip):
        run = list(group)
        if kind is None:
            run[0].gap = run[0].gap if before == "caption" else 2  # a sentence may flow round one
            kept += run
        elif kind == "rule" and kept and not run[0].gap and kept[-1].gap and _is_title(kept[-1]):
            kept[-1].kind = "heading"  # which this line underlines
        else:
            draft.skip(run[0].start, run[-1].end, kind)
        before = kind
    return kept


def _is_title(line: Line) -> bool:
    return line.kind == "paragraph" and shapes.may_be_heading(line.text)


def _blocks(lines: Sequence[Line]) -> list[list[list[Line]]]:
    """The lines of each stretch of each block."""
    layout = shapes.Wrapping([line.text for line in lines], [bool(line.gap) for line in lines])
    parted_by_blanks = any(line.gap == 1 for line in lines)
    blocks: list[list[list[Line]]] = []
    for at, line in enumerate(lines):
        if not blocks or line.gap == 2:
            blocks.append([[line]])
            continue
        stretch = blocks[-1][-1]
        first = stretch[0]
        hangs = first.kind == "item" and line.indent > first.indent and not line.gap
        if (
            hangs
            or line.runs_on
            or first.kind == "heading"
            or layout.runs_on(at, first.text, alone=len(stretch) == 1)
        ):
            stretch.append(line)
            continue
        heads = len(stretch) == len(blocks[-1]) == 1 and layout.heads(at - 1)
        # With no blank line anywhere, each finished line is a paragraph.
        ends = not (parted_by_blanks or line.quoted) and shapes.is_finished(stretch[-1].text)
        if line.gap or first.kind == "item" or heads or ends:
            blocks.append([[line]])
        else:
            blocks[-1].append([line])
    return blocks


def _kind(block: list[list[Line]], following: list[list[Line]] | None) -> BlockKind:
    """A short line without a stop is a heading if finished prose, or a list, follows."""
    line = block[0][0]
    if following is None or len(block) > 1 or len(block[0]) > 1 or not _is_title(line):
        return line.kind
    heads = following[0][0].kind == "item" or shapes.is_finished(following[-1][-1].text)
    return "heading" if heads or shapes.is_title_case(line.text) else "paragraph"
