"""Rows as CSV, TSV, JSON, JSON Lines or Parquet, and text that is safe to show."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from cohpipe.corpora.text import encodable
from cohpipe.errors import CohpipeError
from cohpipe.files import write_output

SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet")

_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NEGATIVE = re.compile(r"-([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def plain(text: str) -> str:
    """The text with control and direction characters spelled out, but for \\n and \\t."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def check_output(path: Path) -> None:
    """Refuse a name that no file of rows can have."""
    if path.is_dir():
        raise CohpipeError(f"{path} is a folder. Name a file, such as {path / 'rows.csv'}.")
    _check_suffix(path.suffix, str(path))


def write_rows(
    path: Path, rows: Sequence[Mapping[str, object]], columns: Sequence[str] | None = None
) -> None:
    check_output(path)
    write_output(path, render_rows(rows, path.suffix, columns))


def render_rows(
    rows: Sequence[Mapping[str, object]], suffix: str, columns: Sequence[str] | None = None
) -> bytes:
    """The bytes of a file. Without `columns`, it has every key of any row, in order of arrival."""
    suffix = "." + suffix.lower().removeprefix(".")
    _check_suffix(suffix, f'the format "{suffix}"')
    names = list(dict.fromkeys((k for row in rows for k in row) if columns is None else columns))
    records = [{name: _value(row.get(name)) for name in names} for row in rows]
    if suffix == ".parquet":
        return _parquet(records, names)
    if suffix == ".json":
        return ("[" + ",".join(f"\n{_json(record)}" for record in records) + "\n]\n").encode()
    if suffix == ".jsonl":
        return "".join(f"{_json(record)}\n" for record in records).encode()
    lines: list[Sequence[object]] = [names] if names else []
    lines += [list(record.values()) for record in records]
    return "".join(_line(line, "," if suffix == ".csv" else "\t") for line in lines).encode()


def _check_suffix(suffix: str, what: str) -> None:
    if suffix.lower() not in SUFFIXES:
        raise CohpipeError(
            f"Cannot tell how to write {what}. End the name in one of {', '.join(SUFFIXES)}."
        )


def json_value(value: Any) -> Any:
    """A value as JSON can hold it: a dataclass is an object, and an undefined figure is None."""
    if hasattr(value, "tolist"):  # NumPy's and torch's
        value = value.tolist()
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): json_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [json_value(inner) for inner in value]
    return value if value is None or isinstance(value, int) else str(value)


def _value(value: object) -> object:
    value = json_value(value)
    return encodable(value) if isinstance(value, str) else value


def _json(value: object) -> str:
    # Some readers end a line at U+2028 or U+0085, and a terminal obeys U+009B.
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _line(values: Sequence[object], separator: str) -> str:
    buffer = io.StringIO()
    # The writer quotes only those line ends that are in its terminator, so both must be.
    csv.writer(buffer, delimiter=separator, lineterminator="\r\n").writerow(map(_cell, values))
    return buffer.getvalue().removesuffix("\r\n") + "\n"


def _cell(value: object) -> object:
    if isinstance(value, dict | list):
        return _json(value)
    if isinstance(value, str) and _FORMULA.match(value) and not _NEGATIVE.fullmatch(value):
        return f"'{value}"  # a spreadsheet then shows it as text instead of running it
    return value


def _parquet(records: list[dict[str, object]], names: list[str]) -> bytes:
    import pyarrow
    import pyarrow.parquet

    def column(values: list[object]) -> object:
        kinds = {type(value) for value in values if value is not None}
        if kinds in ({bool}, {int}, {float}, {int, float}):
            try:
                return pyarrow.array(values)
            except (pyarrow.ArrowException, OverflowError):
                pass  # an integer past 64 bits is kept whole as a string
        texts = [v if v is None or isinstance(v, str) else _json(v) for v in values]
        return pyarrow.array(texts, pyarrow.string())

    table = pyarrow.table({name: column([record[name] for record in records]) for name in names})
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(table, buffer)
    return buffer.getvalue()
