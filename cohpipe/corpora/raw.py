"""What every format is read into: rows of strings under column names."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cohpipe import limits
from cohpipe.corpora.corpus import CorpusSpec, Skipped
from cohpipe.corpora.notices import UnreadableError, quoted
from cohpipe.corpora.text import decode, encodable
from cohpipe.errors import CohpipeError
from cohpipe.scale import Scale


@dataclass(frozen=True)
class RawRow:
    where: str
    cells: Mapping[str, str]
    faults: Mapping[str, str] = field(default_factory=dict)  # harmless until the column is used
    unread: str = ""  # why a document's file gave no text
    short: bool = False  # whether it has fewer cells than the header
    flags: tuple[str, ...] = ()  # what was lost of a document's file

    def cell(self, column: str | None) -> str:
        if column is None:
            return ""
        if column in self.faults:
            raise CohpipeError(f"{self.where}: column {quoted(column)} {self.faults[column]}")
        return self.cells.get(column, "")


@dataclass(frozen=True)
class RawTable:
    name: str
    columns: tuple[str, ...]
    rows: tuple[RawRow, ...]
    skipped: tuple[Skipped, ...] = ()  # files that were not read
    made_up: bool = False  # whether the reader named the columns, so that none is a guess


@dataclass(frozen=True)
class RawCorpus:
    """A table and how to read it. A named corpus fills in the flags that the user left out."""

    table: RawTable
    spec: CorpusSpec
    scales: Mapping[str, Scale] = field(default_factory=dict)  # by group
    unmatched: tuple[Skipped, ...] | None = None  # once --scores is joined, its rows with no file


def table_of(
    name: str, rows: Iterable[RawRow], skipped: Sequence[Skipped] = (), *, made_up: bool = False
) -> RawTable:
    """A table with every column that any of its rows has."""
    rows = tuple(rows)
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    return RawTable(name, tuple(columns), rows, tuple(skipped), made_up)


def record_row(record: Mapping[object, object], where: str) -> RawRow:
    """The row of a record. Nested objects become columns with dotted names."""
    cells: dict[str, str] = {}
    faults: dict[str, str] = {}

    def add(values: Mapping[object, object], prefix: str) -> None:
        for key, value in values.items():
            column = prefix + encodable(str(key)).strip()
            if isinstance(value, Mapping):
                add(value, f"{column}.")
            elif isinstance(value, list | tuple | set) or getattr(value, "ndim", 0) > 0:
                cells[column] = json.dumps(value, default=_plain, skipkeys=True)
                faults[column] = "holds a list. Join it into one string, or choose another column."
            elif isinstance(value, bytes):
                try:
                    cells[column] = decode(value, where).text
                except CohpipeError:
                    cells[column] = ""
                    faults[column] = "holds binary data, not text. Choose another column."
            else:
                cells[column] = cell_text(value)

    _check_nesting(record, where)
    add(record, "")
    return RawRow(where, cells, faults)


def cell_text(value: object) -> str:
    """A typed value as a CSV would hold it, so that all formats read alike."""
    if isinstance(value, str):
        return encodable(str(value))
    if is_missing(value):
        return ""
    if isinstance(value, float) and math.isfinite(value) and abs(value) < 1e16:
        return str(int(value)) if value.is_integer() else str(float(value))
    return str(value)


def is_missing(value: object) -> bool:
    """None, or a NaN of Python, NumPy or pandas, told without importing those."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return not getattr(value, "ndim", 0) and bool(value != value)


def too_deep(where: str) -> UnreadableError:
    cause = f"nested deeper than the limit of {limits.NESTING_DEPTH} levels"
    return UnreadableError(where, cause, "Save it with less nesting.")


def _plain(value: object) -> object:
    """What JSON can hold of a value inside a list, such as a NumPy array."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _check_nesting(record: object, where: str) -> None:
    level = [record]
    for _ in range(limits.NESTING_DEPTH):
        inner = (v.values() if isinstance(v, Mapping) else v for v in level)
        nested = (v for values in inner if isinstance(values, Iterable) for v in values)
        level = list({id(v): v for v in nested if isinstance(v, dict | list | tuple)}.values())
        if not level:
            return
    raise too_deep(where)
