"""The tables that `reproduce` can run, with their published figures, from `catalogue.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from cohpipe.errors import CohpipeError, suggest
from cohpipe.heads.shipped import HEADS
from cohpipe.reports.tables import Table
from cohpipe.runs.record import Kind

# What a row's name promises unless the row says otherwise, whatever flags are remembered.
UNABLATED = {
    "foci": "noun-phrase",
    "conv": True,
    "transformer": "tree",
    "local": True,
    "coreference": False,
}


@dataclass(frozen=True)
class Figure:
    mean: float | None
    sd: float | None = None  # over seeds


@dataclass(frozen=True)
class Published(Figure):
    """An accuracy, as a fraction."""

    name: str = ""  # the row's, in the paper
    corpus: str = ""
    groups: Mapping[str, Figure] = field(default_factory=dict)


@dataclass(frozen=True)
class RowSpec:
    name: str
    head: str
    settings: Mapping[str, object] = field(default_factory=dict)
    published: Published | None = None


@dataclass(frozen=True)
class TableSpec:
    name: str
    title: str
    rows: tuple[RowSpec, ...]
    corpus: str | None = None  # the paper's; None in a table of our own
    label: str | None = None  # the column that the paper predicts
    groups: tuple[str, ...] = ()  # in the paper's order
    kind: Kind = "train"
    part: Literal["test", "validation"] = "test"
    epochs: int | None = None  # under the paper protocol, where they differ from its own
    digits: int = 2  # of the published percentages


@dataclass(frozen=True)
class ListedTable:
    """A line of the list that `reproduce` prints when it is given no table."""

    name: str
    title: str
    corpus: str | None
    rows: list[str]


@cache
def tables() -> Mapping[str, TableSpec]:
    stored = tomllib.loads((files("cohpipe.experiments") / "catalogue.toml").read_text("utf-8"))
    found = {}
    for name, table in stored["tables"].items():
        corpus = stored["corpora"].get(table.get("corpus"), {})
        groups = tuple(corpus.get("groups", ()))
        rows = [_row(row, stored["models"], table.get("corpus"), groups) for row in table["rows"]]
        if name == "heads":  # so that a new head needs no row
            listed = {row.head for row in rows}
            rows += [RowSpec(head, head, UNABLATED) for head in HEADS if head not in listed]
        values = {**table, "rows": tuple(rows)}
        found[name] = TableSpec(name, **values, label=corpus.get("label"), groups=groups)
    return found


def find_table(name: str) -> TableSpec:
    if name not in tables():
        raise CohpipeError(f'There is no table "{name}". {suggest(name, tables())}')
    return tables()[name]


def entries() -> list[ListedTable]:
    return [
        ListedTable(table.name, table.title, table.corpus, [row.name for row in table.rows])
        for table in tables().values()
    ]


def catalogue_table(listed: list[ListedTable]) -> Table:
    rows = [
        [
            f"{each.name}: {each.title}",
            each.corpus or "any",
            str(len(each.rows)),
        ]
        for each in listed
    ]
    return Table(
        ["table", "corpus", "rows"],
        rows,
        "The tables of Jeon and Strube (2022, 2020), named by year and number, and two of our own.",
        ["Run one with, for example, `cohpipe reproduce 2022-5`. --corpus runs it on other texts."],
    )


def _row(
    row: Mapping[str, Any], models: Mapping[str, Any], corpus: str, groups: tuple[str, ...]
) -> RowSpec:
    published = _published(row, corpus, groups) if "paper" in row else None
    settings = {**UNABLATED, **models[row["model"]]}
    return RowSpec(row["model"], settings.pop("head"), settings, published)


def _published(row: Mapping[str, Any], corpus: str, groups: tuple[str, ...]) -> Published:
    by_group = {}
    if "scores" in row:
        columns = zip(groups, row["scores"], row.get("sds", [None] * len(groups)), strict=True)
        by_group = {name: Figure(_fraction(mean), _fraction(sd)) for name, mean, sd in columns}
    return Published(
        _fraction(row["mean"]), _fraction(row.get("sd")), row["paper"], corpus, by_group
    )


def _fraction(percent: float | None) -> float | None:
    return None if percent is None else round(percent / 100, 6)
