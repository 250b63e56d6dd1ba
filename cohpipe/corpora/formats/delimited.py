"""CSV and TSV, whatever the separator."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, pairwise

from cohpipe.corpora.cells import ID_NAMES, expected_names, is_score, name_key
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.grid import HEADER_SEARCH_ROWS, Line, find_header, grid_table
from cohpipe.corpora.notices import log
from cohpipe.corpora.raw import RawTable
from cohpipe.corpora.text import read_text
from cohpipe.errors import CohpipeError

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\ud800"  # a separator that decoded text cannot hold
_SAMPLE = 300_000
_QUOTED_HEADER = re.compile(r'"[^"\n]*"([ ,;\t])"[^"\n]*"(\1"[^"\n]*")*\n')  # R's, among others
_ONE_NAMED_COLUMN = re.compile(r'"[^"\n]*"\n"\d+"([ ,;\t])"|[\w.]+\n\d+(\t)')  # above row names
_QUOTING = "Put such a text in double quotes and double the quotes inside it, or save as xlsx."


def read(content: bytes, name: str, spec: CorpusSpec, usual: str = ",") -> RawTable:
    return read_delimited(
        read_text(content, name, spec.encoding), name, expected_names(spec), usual
    )


def read_delimited(text: str, name: str, expected: Collection[str], usual: str = ",") -> RawTable:
    text = without_fence(text)
    with _long_cells():
        if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
            text, separator = text[declared.end() :], declared[1]
        elif top := _QUOTED_HEADER.match(text) or _ONE_NAMED_COLUMN.match(text):
            separator = top[1] or top[2]
            text = _with_doubled_quotes(text, separator)
        else:
            separator = _separator(text, expected, usual)
        header = find_header(_sample(text, separator), expected)
        later = header.cells[1:] if header else []
        spaced = bool(later) and all(cell.startswith(" ") for cell in later)
        lines = _parse(text, name, separator, spaced, expected)
    if _has_row_names(text, separator, lines, expected):
        log.info("%s has row names, as R writes them. They are the first column.", name)
        has_id = any(name_key(cell) in ID_NAMES for cell in lines[0].cells)
        lines[0] = Line(1, ["row" if has_id else "id", *lines[0].cells])
    return grid_table(name, _check_widths(name, lines, expected), expected)


def sniff_header(text: str, expected: Collection[str]) -> Line | None:
    with _long_cells():
        return find_header(_sample(text, _separator(text, expected, ",")), expected)


def without_fence(text: str) -> str:
    """Data copied from a chat or a README comes between lines of backticks."""
    if text.startswith("```") and (body := text.rstrip()).endswith("\n```"):
        return body[body.index("\n") : -3]
    return text


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _with_doubled_quotes(text: str, separator: str) -> str:
    """R's write.table puts a backslash before a quote, which no CSV reader accepts."""
    if '\\"' in text:
        try:
            list(csv.reader(io.StringIO(text), delimiter=separator, strict=True))
        except csv.Error:
            return text.replace('\\"', '""')
    return text


def _has_row_names(text: str, separator: str, lines: list[Line], expected: Collection[str]) -> bool:
    """R leaves the first cell of the header out. A title above the header, a separator at the end
    of each row, and a stray one inside each row can look the same."""
    body = [line for line in lines[1:] if line.filled]
    widths = {len(line.cells) for line in body}
    if len(widths) != 1 or min(widths) <= len(lines[0].cells):
        return False
    header, first, columns = lines[0], body[0], list(zip(*(x.cells for x in body), strict=True))
    if len(set(columns[0])) < len(body) or first.hits(expected) > header.hits(expected):
        return False
    quoted = text.startswith('"') and f'"\n"{first.cells[0]}"{separator}' in text
    if max(line.width for line in body) != header.width + 1:
        return quoted and len(first.cells) == header.width + 1 and f'{separator}""\n' in text
    if quoted or not all(len(x.split()) <= 4 and x[-1:] not in ".!?" for x in columns[0]):
        return quoted
    if separator == "\t":
        return True
    digits = [all(map(str.isdigit, column)) for column in columns]
    decimal = separator == "," and (True, True) in pairwise(digits)
    cut = any(all(cell.startswith(" ") for cell in column) for column in columns)
    return len(body) > 1 and not (decimal or cut or name_key(header.cells[0]) in ID_NAMES)


def _sample(text: str, separator: str) -> list[Line]:
    rows = csv.reader(io.StringIO(text[:_SAMPLE]), delimiter=separator)
    filled = (Line(n, row) for n, row in enumerate(rows, 1) if "".join(row).strip())
    return list(islice(filled, HEADER_SEARCH_ROWS))


def _separator(text: str, expected: Collection[str], usual: str) -> str:
    """The one that gives the best header. Rows count for less, as prose is full of commas."""

    def merit(separator: str) -> tuple[int, bool, float, bool]:
        lines = _sample(text, separator)
        header = find_header(lines, expected)
        if header is None:
            return 0, False, 0, False
        even = sum(len(line.cells) == len(header.cells) for line in lines) / len(lines)
        # Below the first row, a line cut at ", " is more likely a sentence than a header.
        prose = not header.holds_names or any(cell.startswith(" ") for cell in header.cells)
        below = [line.cells for line in lines if line.number > header.number]
        scored = len(below) > 1 and all(any(map(is_score, cells[1:])) for cells in below[:3])
        certain = header is lines[0] or header.hits(expected) > 1 or scored
        splits = len(header.cells) > 1 and (certain or not prose)
        return header.hits(expected), splits, even, separator == usual

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=lambda separator: merits[separator])
    return best if merits[best][1] else _ONE_COLUMN


def _parse(
    text: str, name: str, separator: str, spaced: bool, expected: Collection[str]
) -> list[Line]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=spaced, strict=True
    )
    lines: list[Line] = []
    last = 0
    fault = None
    try:
        for cells in reader:
            lines.append(Line(len(lines) + 1, cells))
            last = reader.line_num
    except csv.Error as error:
        fault = error
    doubtful = separator == "\t" and (fault or last > len(lines))
    if doubtful and (unquoted := _unquoted(text, expected, surely=fault is not None)):
        log.info("%s has one row on each line, so its quotes are read as text.", name)
        return unquoted
    if fault:
        raise CohpipeError(
            f"{name}, line {last + 1}: a cell opens with a double quote that is not closed at "
            f"the cell's end, so rows would run together. {_QUOTING} If this is the last row, the "
            "file may be cut off: fetch it again."
        ) from fault
    return lines


def _unquoted(text: str, expected: Collection[str], *, surely: bool) -> list[Line] | None:
    """Many programs write TSV with no quoting. It shows in every line being a whole row."""
    lines = [Line(n, line.split("\t")) for n, line in enumerate(text.split("\n"), 1)]
    header = find_header(lines, expected)
    body = [line for line in lines if header and line.number >= header.number and line.filled]
    indented = any(not line.cells[0] for line in body[1:])  # a paragraph inside a quoted cell
    if len({len(line.cells) for line in body}) != 1 or (indented and not surely):
        return None
    return lines


def _check_widths(name: str, lines: list[Line], expected: Collection[str]) -> list[Line]:
    """A cell past the header means that a separator inside a text has shifted the row. Rows
    that end early are marked."""
    header = find_header(list(islice((x for x in lines if x.filled), HEADER_SEARCH_ROWS)), expected)
    if header is None:
        return lines
    width = len(header.cells)
    for line in lines[header.number :]:
        if any(cell.strip() for cell in line.cells[width:]):
            is_first = line.number == header.number + 1 and len(line.cells) == width + 1
            names = " If rows begin with their names, add a first cell, id, to the header."
            raise CohpipeError(
                f"{name}, row {line.number} has {len(line.cells)} cells, but the header has "
                f"{width}. A text or a decimal number may hold the separator. {_QUOTING}"
                + (names if is_first else "")
            )
    return [replace(x, short=True) if len(x.cells) < header.width else x for x in lines]
