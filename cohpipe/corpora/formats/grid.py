"""Finding the table in a grid of cells, as CSV files and worksheets hold it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_high

from cohpipe.corpora.cells import is_score, name_key, tidy
from cohpipe.corpora.notices import counted, log, quoted
from cohpipe.corpora.raw import RawRow, RawTable
from cohpipe.errors import CohpipeError

HEADER_SEARCH_ROWS = 40


@dataclass(frozen=True)
class Line:
    number: int  # as a spreadsheet counts rows
    cells: Sequence[str]
    faults: Mapping[int, str] = field(default_factory=dict)
    short: bool = False  # in a CSV, whether it ends before the header does

    @property
    def filled(self) -> int:
        return sum(bool(cell) and not cell.isspace() for cell in self.cells) + len(self.faults)

    @property
    def width(self) -> int:
        """Without the empty cells at its end."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    def hits(self, expected: Collection[str]) -> int:
        return len({key for c in self.cells if len(c) < 300 and (key := name_key(c)) in expected})

    @property
    def holds_names(self) -> bool:
        return not any(
            len(cell) > 60 or is_score(cell) or (" " in cell and cell.endswith("."))
            for cell in map(str.strip, self.cells)
        )


def find_header(lines: Sequence[Line], expected: Collection[str]) -> Line | None:
    """The row with the most expected names, else the first that is about as full as the data."""
    top = [line for line in lines[:HEADER_SEARCH_ROWS] if line.filled]
    if not top:
        return None
    usual = median_high(line.filled for line in top)
    full = next(line for line in top if line.filled >= max(usual - 1, min(usual, 2)))
    if full is not top[0] and full.cells[:1] == ["0"] and top[0].cells[:1] == [""]:
        full = top[0]  # pandas leaves its index unnamed
    # Below a title, a header that holds a question shows by the scores under it.
    fuller = [line for line in top if line.filled >= usual][:2]
    if not full.hits(expected) and [any(map(is_score, x.cells)) for x in fuller] == [False, True]:
        full = fuller[0]
    candidates = [line for line in top if line is full or line.holds_names]
    best = max(candidates, key=lambda line: line.hits(expected))
    return best if best.hits(expected) else full


def grid_table(name: str, lines: Sequence[Line], expected: Collection[str]) -> RawTable:
    start = next((i for i, line in enumerate(lines) if line.filled), 0)
    header = find_header(lines[start:], expected)
    if header is None:
        raise CohpipeError(f"{name} is empty. It needs a header, then one row for each text.")
    if above := sum(
        line.number < header.number and line.filled > 0 for line in lines[: start + 99]
    ):
        log.info(
            "%s: the header is row %d. Left out %s above it.",
            name,
            header.number,
            counted(above, "row"),
        )
    # With one column, a quoted empty cell is a document, unlike a blank line.
    alone = len(header.cells) == 1
    body = [
        line
        for line in lines
        if line.number > header.number and (line.filled or (alone and line.cells == [""]))
    ]
    if extra := _survey_rows(header, body):
        log.info("%s is a survey export. Left out %s.", name, counted(extra, "more header row"))
        body = body[extra:]
    if again := {line.number for line in body if line.cells == header.cells and not alone}:
        log.info("%s repeats its header in row %d. Left that out.", name, min(again))
    columns = _column_names(name, header, body)
    rows = tuple(
        RawRow(
            f"{name}, row {line.number}",
            {c: line.cells[i] if i < len(line.cells) else "" for i, c in columns.items()},
            {columns[i]: fault for i, fault in line.faults.items() if i in columns},
            short=line.short,
        )
        for line in body
        if line.number not in again
    )
    return RawTable(name, tuple(columns.values()), rows)


def _survey_rows(header: Line, body: Sequence[Line]) -> int:
    """How many rows below the header hold the questions' wording, or the survey tool's codes."""
    for count, line in enumerate(body[:2], 1):
        if any(cell.startswith('{"ImportId"') for cell in line.cells):  # Qualtrics
            return count
    if not body or body[0].cells == header.cells:
        return 0
    pairs = zip(header.cells, body[0].cells, strict=False)
    echoes = sum(name_key(name) == name_key(cell) != "" for name, cell in pairs)
    has_data = any(map(is_score, body[0].cells))
    is_wording = echoes >= 2 and not has_data
    return int(is_wording or "Open-Ended Response" in body[0].cells)  # the latter is SurveyMonkey's


def _column_names(name: str, header: Line, body: Sequence[Line]) -> dict[int, str]:
    named = {index: tidy(cell) for index, cell in enumerate(header.cells) if tidy(cell)}
    used = {
        i for line in body for i, cell in enumerate(line.cells) if i not in named and cell.strip()
    }
    columns: dict[int, str] = {}
    taken: set[str] = set()
    for index in sorted(named.keys() | used):
        column = named.get(index, f"column {index + 1}")
        if column in taken:
            second = f"{column} ({index + 1})"
            log.warning(
                "%s has two columns %s. The later one is called %s.",
                name,
                quoted(column),
                quoted(second),
            )
            column = second
        columns[index] = column
        taken.add(column)
    return columns
