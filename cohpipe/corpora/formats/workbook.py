"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from contextlib import ExitStack, closing
from itertools import islice, repeat
from typing import Any

from cohpipe.corpora.archives import check_expansion, unpacked_size
from cohpipe.corpora.cells import asked_names, expected_names, name_key
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.grid import HEADER_SEARCH_ROWS, Line, find_header, grid_table
from cohpipe.corpora.notices import listed, log, quoted
from cohpipe.corpora.raw import RawTable, cell_text
from cohpipe.corpora.text import encodable
from cohpipe.errors import CohpipeError

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_LAST_ROW = 2**20
_UNCALCULATED = (
    "holds a formula that was never calculated. Open the file in Excel or LibreOffice and save "
    "it, or write values in place of formulas."
)


def read(content: bytes, name: str, spec: CorpusSpec) -> RawTable:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions it drops
            title, lines = _read(content, name, spec)
    except (CohpipeError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise CohpipeError(
            f"{name} is not a readable xlsx workbook ({type(error).__name__}). It may be empty, "
            "damaged or protected by a password. Save it again as xlsx or CSV."
        ) from error
    return grid_table(
        f"{name}, sheet {quoted(title)}" if title else name, lines, expected_names(spec)
    )


def _read(content: bytes, name: str, spec: CorpusSpec) -> tuple[str | None, list[Line]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        fix = "If you trust it, save it as CSV and read that."
        check_expansion(name, len(content), unpacked_size(archive), fix)
        sheets = (member for member in archive.namelist() if "worksheets/" in member)
        has_formulas = any(_FORMULA.search(archive.read(member)) for member in sheets)
    with ExitStack() as stack:

        def book(*, values: bool) -> Any:
            file = io.BytesIO(content)
            opened = load_workbook(file, read_only=True, data_only=values, keep_links=False)
            return stack.enter_context(closing(opened))

        worksheets = book(values=True).worksheets
        chosen = _choose_sheet(worksheets, name, spec)
        formulas = book(values=False)[chosen.title] if has_formulas else None
        return chosen.title if len(worksheets) > 1 else None, _lines(chosen, formulas)


def _choose_sheet(sheets: list[Any], name: str, spec: CorpusSpec) -> Any:
    asked, expected = spec.sheet, expected_names(spec)
    titles = [sheet.title for sheet in sheets]
    choose = f"Its sheets: {listed(titles, 40)}. Choose one with --sheet."
    if asked is not None:
        for same in (str, lambda title: title.strip().casefold()):
            if found := [sheet for sheet in sheets if same(sheet.title) == same(asked)]:
                return found[0]
        if asked.isdecimal() and 1 <= int(asked) <= len(sheets):
            return sheets[int(asked) - 1]
        raise CohpipeError(f"{name} has no sheet {quoted(asked)}. {choose}")
    if len(sheets) == 1:
        return sheets[0]

    tops = {sheet.title: _lines(sheet, None, HEADER_SEARCH_ROWS) for sheet in sheets}
    headers = {title: find_header(lines, expected) for title, lines in tops.items()}

    def merit(sheet: Any) -> tuple[int, ...]:
        """A codebook lists the same names as the data, but down a column."""
        lines, header = tops[sheet.title], headers[sheet.title]
        if header is None or header is lines[-1]:
            return ()
        others = (other for other in headers.values() if other and other is not header)
        names = {name_key(cell) for other in others for cell in other.cells} - {""}
        return (
            header.hits(asked_names(spec)),
            len({name_key(c) for x in lines if x.hits(names) == 1 for c in x.cells} & names) < 2,
            header.hits(expected) > 0,
            header.filled > 1,
            sheet.sheet_state == "visible",
        )

    merits = [merit(sheet) for sheet in sheets]
    if max(merits) and merits.count(max(merits)) > 1:
        raise CohpipeError(f"{name} has several sheets with data. {choose}")
    best = sheets[merits.index(max(merits))]
    log.info("Reading sheet %s of %s. %s", quoted(best.title), name, choose)
    return best


def _lines(sheet: Any, formulas: Any, most: int | None = None) -> list[Line]:
    def rows(source: Any) -> Any:
        source.reset_dimensions()  # some writers declare too small a size
        return islice(source.iter_rows(), _LAST_ROW)

    lines: list[Line] = []
    written = repeat(()) if formulas is None else rows(formulas)
    for number, (row, sources) in enumerate(zip(rows(sheet), written, strict=False), 1):
        cells = ["" if cell.value is None else _text(cell.value) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        faults = {
            index: _UNCALCULATED
            for index, (cell, source) in enumerate(zip(row, sources, strict=False))
            # A formula whose result is the empty string is stored with the type "str".
            if source.data_type == "f" and cell.value is None and cell.data_type != "str"
        }
        if (line := Line(number, cells, faults)).filled:
            lines.append(line)
        if len(lines) == most:
            break
    return lines


def _text(value: object) -> str:
    text = cell_text(value)
    if "_x" not in text:
        return text
    halves = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return encodable(halves.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"))
