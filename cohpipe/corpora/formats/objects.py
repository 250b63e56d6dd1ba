"""Python objects: strings, records, columns, data frames and Arrow tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cohpipe.corpora.chats import is_chat
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.records import column_records
from cohpipe.corpora.raw import RawCorpus, RawRow, is_missing, record_row, table_of
from cohpipe.errors import CohpipeError

NAME = "the input"


def read(data: object, spec: CorpusSpec, labels: Sequence[object] | None) -> RawCorpus:
    """One row for each item, in positional order, whatever a data frame's index says."""
    items = _items(data)
    rows = [_row(item, f"{NAME}, row {number}") for number, item in enumerate(items, 1)]
    bare = not any(isinstance(item, Mapping) for item in items)
    filled = replace(spec, text_column="text") if bare else spec
    if labels is not None:
        values = _values(labels, "The labels")
        if len(values) != len(rows):
            raise CohpipeError(
                f"There are {len(rows):,} texts and {len(values):,} labels. "
                "Give one label for each text, with None for an unlabelled one."
            )
        rows = [_labelled(row, value) for row, value in zip(rows, values, strict=True)]
        filled = replace(filled, label_column="label")
    return RawCorpus(table_of(NAME, rows, made_up=bare), filled)


def _items(data: Any) -> list[Any]:
    if isinstance(data, str) or is_chat(data):
        return [data]
    if hasattr(data, "columns") and not hasattr(data, "to_pylist"):  # a data frame
        if len(set(data.columns)) < len(data.columns):
            raise CohpipeError("The data frame has two columns of one name. Rename or drop one.")
        data = {column: data[column] for column in data.columns}
    if not isinstance(data, Mapping):
        return _values(data, "The texts")
    if any(isinstance(value, str) or is_chat(value) for value in data.values()):
        return [data]
    columns = {name: _values(values, f'Column "{name}"') for name, values in data.items()}
    return column_records(columns, NAME)


def _values(values: Any, what: str) -> list[Any]:
    if hasattr(values, "to_pylist"):
        return list(values.to_pylist())
    if isinstance(values, Mapping):  # a column of DataFrame.to_dict()
        return list(values.values())
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise CohpipeError(
            f"{what} cannot be read from a value of type {type(values).__name__}. "
            "Give a list, with one item for each document."
        )
    return [v.item() if type(v).__name__ == "Tensor" and not v.ndim else v for v in values]


def _row(item: object, where: str) -> RawRow:
    if isinstance(item, Mapping):
        return record_row(item, where)
    if is_chat(item) or isinstance(item, str) or is_missing(item):
        return record_row({"text": item}, where)
    raise CohpipeError(
        f"{where} is of type {type(item).__name__}, not a text. "
        'Give each document as a string, or as a dict such as {"text": "..."}.'
    )


def _labelled(row: RawRow, label: object) -> RawRow:
    extra = record_row({"label": label}, row.where)
    faults = {column: fault for column, fault in row.faults.items() if column != "label"}
    return RawRow(row.where, {**row.cells, **extra.cells}, {**faults, **extra.faults})
