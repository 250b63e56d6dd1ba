"""From a PDF's lines to its paragraphs, headings, list items and tables.

A PDF records only where each letter is drawn, so the blocks are told by their shape.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from cohpipe.corpora.formats import markdown
from cohpipe.corpora.formats.pdf_pages import PrintedLine, usual_pitch, usual_size
from cohpipe.corpora.lexicon import english_words

_BULLET = "[•◦▪▫■●○‣∙·\ue000-\uf8ff]"  # Word draws its bullets from a font of symbols
_MARKER = re.compile(rf"({_BULLET} ?|[-–*o] |\(?([0-9]{{1,2}}|[a-z])[.)] )")
_SENTENCE_END = re.compile(r"[.?!:…][\"'”’)\]]*$")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_NEARBY = 12  # lines on either side that show how wide the column is
_LONGEST_HEADING = 20  # words
_LARGEST_FLOAT = 80  # rows of a table, or labels in a figure

_Cell = list[PrintedLine]  # a paragraph is a row of one cell


def as_markdown(printed: Sequence[PrintedLine]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and where in it a page begins, with that page's number."""
    shapes = _Shapes(list(_with_markers_attached(printed)))
    blocks, pages, length = [], list[tuple[int, int]](), 0
    for is_table, run in groupby(_captions_moved(shapes.rows()), _is_table_row):
        rows = list(run)
        for own in [rows] if is_table and len(rows) > 1 else [[row] for row in rows]:
            lines = [line for row in own for cell in row for line in cell]
            if len(own) > 1:
                block = markdown.table([[shapes.text(cell) for cell in row] for row in own])
            elif not (block := shapes.block(lines)):
                continue
            pages += [(length + at, page) for at, page in _page_starts(block, lines)]
            blocks.append(block)
            length += len(block) + 2
    return "\n\n".join(blocks), [next(same) for _, same in groupby(pages, lambda pair: pair[1])]


def _page_starts(block: str, lines: Sequence[PrintedLine]) -> Iterator[tuple[int, int]]:
    """Writing a block adds and drops marks, but no letter or digit after its beginning."""
    yield 0, lines[0].page
    if lines[0].page != lines[-1].page:
        letters = [at for at, character in enumerate(block) if character.isalnum()]
        left = sum(character.isalnum() for line in lines for character in line.text)
        for before, line in pairwise(lines):
            left -= sum(map(str.isalnum, before.text))
            if line.page != before.page and 0 < left <= len(letters):
                yield letters[-left], line.page


def _captions_moved(rows: list[list[_Cell]]) -> Iterator[list[_Cell]]:
    """A figure or a table may stand in the middle of a sentence. It then goes after that
    paragraph, and the words inside a figure join its caption."""
    at = 0
    while at < len(rows):
        row, at, floats = rows[at], at + 1, list[list[_Cell]]()
        while _is_cut(row):
            between = list(takewhile(_may_float, rows[at : at + _LARGEST_FLOAT]))
            captions, after = [*filter(_is_caption, between)], rows[at + len(between) :][:1]
            if not captions or not after or not _is_prose(after[0]):
                break
            tables = [each for each in between if _is_table_row(each)]
            inner = (each for each in between if each not in tables and each not in captions)
            captions[0][0] += [line for each in inner for cell in each for line in cell]
            row, at = [row[0] + after[0][0]], at + len(between) + 1
            floats += captions + tables
        yield from (row, *floats)


def _is_caption(row: list[_Cell]) -> bool:
    return markdown.CAPTION.match(" ".join(cell[0].text for cell in row[:2])) is not None


def _is_prose(row: list[_Cell]) -> bool:
    words = sum(len(line.text.split()) for line in row[0])
    ended = _SENTENCE_END.search(row[0][-1].text)
    return len(row) == 1 and not _is_caption(row) and (words > 6 or bool(ended))


def _is_cut(row: list[_Cell]) -> bool:
    last = row[0][-1]
    return _is_prose(row) and not (last.bold or _SENTENCE_END.search(last.text))


def _may_float(row: list[_Cell]) -> bool:
    return not _is_prose(row)


def _is_table_row(row: list[_Cell]) -> bool:
    words = (sum(len(line.text.split()) for line in cell) for cell in row)
    return len(row) > 1 and max(words) <= markdown.LONGEST_CELL


def _with_markers_attached(lines: Sequence[PrintedLine]) -> Iterator[PrintedLine]:
    """A tab parts a list's marker from its item, as it parts two cells."""
    marker = None
    for line in lines:
        if marker and _is_beside(marker, line):
            line = replace(line, text=f"{marker.text} {line.text}", left=marker.left)
        elif marker:
            yield marker
        marker = line if _MARKER.fullmatch(line.text + " ") else None
        if not marker:
            yield line
    if marker:
        yield marker


def _is_beside(a: PrintedLine, b: PrintedLine) -> bool:
    return a.page == b.page and b.left >= a.right and abs(b.top - a.top) < 0.5 * b.size


class _Shapes:
    """What is usual in one document, and so what stands out."""

    def __init__(self, lines: Sequence[PrintedLine]) -> None:
        self._lines = lines
        self._size, self._pitch = usual_size(lines), usual_pitch(lines)
        length = sum(len(line.text) for line in lines)
        self._bold = 2 * sum(len(line.text) for line in lines if line.bold) > length
        self._typed = 2 * sum(len(line.text) for line in lines if line.fixed_width) > length
        self._words = {word.lower() for line in lines for word in _WORD.findall(line.text)}
        self._room = {}  # what each line leaves free at its right
        for at, line in enumerate(lines):
            nearby = lines[max(0, at - _NEARBY) : at + _NEARBY]
            edge = max(x.right for x in (line, *nearby) if x.left < line.right)
            self._room[line] = max(edge, line.left + 12 * line.size) - line.right

    def rows(self) -> list[list[_Cell]]:
        rows: list[list[_Cell]] = []
        for line in self._lines:
            row = rows[-1] if rows else []
            if row and self._starts_cell(row, line):
                row.append([line])
            elif row and self._continues(row, line):
                row[-1].append(line)
            else:
                rows.append([[line]])
        return rows

    def block(self, lines: _Cell) -> str:
        first = lines[0]
        if first.fixed_width and not self._typed:
            return markdown.aside("\n".join(line.text for line in lines))
        text = self.text(lines)
        if markdown.CAPTION.match(text):
            return markdown.aside(text, "caption")
        larger = first.size > 1.1 * self._size
        bolder = first.bold and not self._bold and not _SENTENCE_END.search(text)
        if (larger or bolder) and len(text.split()) <= _LONGEST_HEADING:
            return markdown.heading(text, 1 if first.size > 1.6 * self._size else 2)
        if bullet := re.match(f"{_BULLET} ?|o (?=[A-Z])", text):
            return markdown.paragraph(text[bullet.end() :], "- ", "  ")
        return markdown.paragraph(text)

    def text(self, lines: _Cell) -> str:
        parts = [lines[0].text]
        for before, line in pairwise(lines):
            if re.search(r"\w[-‐\xad]$", before.text):
                parts[-1] = parts[-1][:-1] + self._hyphen(before.text, line.text)
            elif not re.search(r"\S[—–]$|://\S*/$", before.text):
                # A line that stops far short was ended by its author.
                stops = self._room[before] > 0.5 * (before.right - before.left) + self._next(line)
                parts.append("\n" if stops and not _is_beside(before, line) else " ")
            parts.append(line.text)
        return "".join(parts)

    def _hyphen(self, before: str, after: str) -> str:
        """What is left of a hyphen at a line's end: `li-brary` loses it, `well-known` does not."""
        start, end = re.search(r"[^\W\d_]*$", before[-40:-1]), re.match(r"[^\W\d_]*", after)
        head, tail = (match[0] if match else "" for match in (start, end))
        if before.endswith("\xad"):
            return ""
        if not head or not tail or (tail[0].isupper() and not head.isupper()):
            return "-"
        common, known = english_words("spelling"), english_words("lexicon")
        whole, parted = f"{head}{tail}".lower(), f"{head}-{tail}".lower()
        for words in (self._words, common, known):  # the document's own spelling counts most
            if parted in words or whole in words:
                return "-" if parted in words else ""
        if tail in ("and", "or"):  # "short- and long-term"
            return "- "
        return "-" if all(len(x) > 2 and x.lower() in known for x in (head, tail)) else ""

    def _starts_cell(self, row: list[_Cell], line: PrintedLine) -> bool:
        first, last = row[0][0], row[-1][-1]
        tall = last.top - first.top > 6 * self._pitch  # a column of the page, not a cell
        level = first.top - 2 * self._pitch < line.top < last.top + 1.6 * self._pitch
        beside = line.left > max(each.right for each in row[-1][-8:])
        short = len(row[-1]) == 1 or len(row) > 1 or last.right - row[-1][0].left < 20 * last.size
        return first.page == line.page and level and beside and short and not tall

    def _continues(self, row: list[_Cell], line: PrintedLine) -> bool:
        cell = row[-1]
        before, step = cell[-1], line.top - cell[-1].top
        below = line.page == before.page and step > 0
        if below and step > 1.2 * self._pitch * max(1, line.size / self._size):
            return False
        if len(row) > 1:
            return below and line.left > max(each.right for each in row[-2])
        if before.fixed_width and line.fixed_width and not self._typed:
            return True
        ended = bool(_SENTENCE_END.search(before.text))
        if markdown.CAPTION.match(cell[0].text) and (
            not below or (ended and line.text[0].islower())
        ):
            return False
        if caption := markdown.CAPTION.match(line.text):  # but not "as in | Figure 2. We then"
            pointed_at = re.search(r"\b(?:in|see|of|and|from|by|to)$", before.text, re.IGNORECASE)
            alike = abs(line.size - before.size) < 0.2 and (
                not below or line.left <= before.left + 1
            )
            if ended or not (alike and caption[0].endswith(". ") and (pointed_at or below)):
                return False
        had_room = self._room[before] > self._next(line)
        if abs(line.size - before.size) > 0.1 * self._size and not line.text[0].islower():
            return False
        if (line.bold, line.fixed_width) != (before.bold, before.fixed_width) and had_room:
            return False
        is_item = _MARKER.match(cell[0].text)
        if _MARKER.match(line.text) and (ended or had_room or is_item):
            return False
        shift = (line.left - before.left) / line.size
        shift = shift if below or abs(shift) < 8 else 0  # more is the way to another column
        indents = shift > 0.8 and not (is_item and len(cell) == 1)
        outdents = shift < -0.8 and (len(cell) > 1 or had_room)
        if (indents or outdents) and (ended or had_room) and not line.text[0].islower():
            return False
        return not (ended and self._room[before] > self._next(line) + 3 * line.size)

    @staticmethod
    def _next(line: PrintedLine) -> float:
        """The room that the line's first word would have taken on the line before."""
        return (len(line.text.split(" ")[0]) + 2) * (line.right - line.left) / len(line.text)
