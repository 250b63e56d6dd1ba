"""JSON and JSON Lines, in the shapes that scripts and pandas write."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from cohpipe.corpora.cells import expected_names, name_key
from cohpipe.corpora.chats import is_answer, is_chat
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.delimited import without_fence
from cohpipe.corpora.notices import log, quoted
from cohpipe.corpora.raw import RawRow, RawTable, record_row, table_of, too_deep
from cohpipe.corpora.text import read_text
from cohpipe.errors import CohpipeError

_DECODER = json.JSONDecoder(strict=False)  # lets a raw tab or line break stand in a string


def read(content: bytes, name: str, spec: CorpusSpec) -> RawTable:
    return read_json(read_text(content, name, spec.encoding), name, expected_names(spec))


def read_json(text: str, name: str, expected: Collection[str]) -> RawTable:
    """One JSON value or a sequence of them, whatever the file's extension says."""
    values = parse_values(without_fence(text), name)
    if not values:
        raise CohpipeError(f'{name} is empty. It needs records such as {{"text": "..."}}.')
    if len(values) > 1:
        return _table(name, ((f"{name}, line {line}", value) for line, value in values))
    records = _records(values[0][1], name, expected)
    return _table(name, ((f"{name}, record {n}", value) for n, value in enumerate(records, 1)))


def parse_values(text: str, name: str) -> list[tuple[int, Any]]:
    """Each top-level value with its line. Only \\n ends a line: U+2028 may stand in a text."""
    values: list[tuple[int, Any]] = []
    position, line = 0, 1
    while True:
        while position < len(text) and (text[position].isspace() or text[position] == "\ufeff"):
            line += text[position] == "\n"
            position += 1
        if position == len(text):
            return values
        try:
            value, end = _DECODER.raw_decode(text, position)
        except RecursionError:
            raise too_deep(f"{name}, line {line}") from None
        except json.JSONDecodeError as error:
            # In JSON Lines the fault is in the record, even if the parser ran on past its line.
            place = f"line {line}" if values else f"line {error.lineno}, column {error.colno}"
            raise CohpipeError(
                f"{name}, {place} is not valid JSON ({error.msg.removesuffix(' at')}). Look for "
                "a missing quote or bracket, a comment or a trailing comma, or export it again."
            ) from error
        except ValueError as error:
            raise CohpipeError(
                f"{name}, line {line} holds a number too long to read. Put it in quotes."
            ) from error
        values.append((line, value))
        line += text.count("\n", position, end)
        position = end


def column_records(columns: Mapping[Any, list[Any]], name: str) -> list[dict[Any, Any]]:
    if len({len(values) for values in columns.values()}) > 1:
        lengths = ", ".join(f"{quoted(str(c))} {len(values)}" for c, values in columns.items())
        raise CohpipeError(
            f"The columns of {name} differ in length ({lengths}). Give each a value for each text."
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _records(value: Any, name: str, expected: Collection[str]) -> list[Any]:
    has_chat = isinstance(value, dict) and any(map(is_chat, value.values()))
    if is_chat(value) or is_answer(value) or has_chat:
        return [value]
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    kinds = {type(inner) for inner in value.values()}
    named = [inner for key, inner in value.items() if name_key(key) in expected]
    lists = [
        key for key, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    ]
    has_text = any(isinstance(inner, str) and " " in inner for inner in named)
    if len(lists) == 1 and not has_text:
        log.info("The records of %s are read from %s.", name, quoted(lists[0]))
        return list(value[lists[0]])
    if lists and not has_text:
        raise CohpipeError(
            f"{name} holds several lists of records ({', '.join(map(quoted, lists))}). "
            "Join them into one list, or save each in its own file."
        )
    if kinds == {list} and {"columns", "data"} <= value.keys():
        return [
            dict(zip(map(str, value["columns"]), row, strict=False))
            if isinstance(row, list)
            else row
            for row in value["data"]
        ]
    if kinds == {list}:
        return column_records(value, name)
    if kinds == {dict} and named:  # pandas' default: {column: {row: cell}}
        keys = dict.fromkeys(key for column in value.values() for key in column)
        return [{column: cells.get(key) for column, cells in value.items()} for key in keys]
    if kinds == {dict}:
        return [{"id": key, **record} for key, record in value.items()]
    if kinds == {str} and not named and all(len(text.split()) > 2 for text in value.values()):
        return [{"id": key, "text": text} for key, text in value.items()]
    return [value] if value else []


def _table(name: str, records: Iterable[tuple[str, Any]]) -> RawTable:
    rows: list[RawRow] = []
    bare = True
    for where, record in records:
        if isinstance(record, dict):
            rows.append(record_row(record, where))
            bare = False
        elif is_chat(record):
            rows.append(record_row({"messages": record}, where))
        elif isinstance(record, str | None):
            rows.append(record_row({"text": record}, where))
        else:
            record_row({"": record}, where)  # names the nesting, if that is the fault
            kind = "a list" if isinstance(record, list) else "a bare value"
            raise CohpipeError(
                f'{where} is {kind}. Write each document as an object such as {{"text": "..."}}.'
            )
    return table_of(name, rows, made_up=bare)
