"""The list of tables that `reproduce` prints when it is given none."""

from dataclasses import dataclass

from cohpipe.reports.catalogue import tables
from cohpipe.reports.tables import Table


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    corpus: str | None
    rows: list[str]  # that we train
    published_only: list[str]


def entries() -> list[Entry]:
    return [
        Entry(
            table.name,
            table.title,
            table.corpus,
            [row.name for row in table.rows if row.head],
            [row.name for row in table.rows if not row.head],
        )
        for table in tables().values()
    ]


def catalogue_table(listed: list[Entry]) -> Table:
    rows = [
        [
            f"{each.name}: {each.title}",
            each.corpus or "any",
            str(len(each.rows)),
            str(len(each.published_only)),
        ]
        for each in listed
    ]
    return Table(
        ["table", "corpus", "rows trained", "published only"],
        rows,
        "The tables of Jeon and Strube (2022, 2020), named by year and number, and two of our own.",
        ["Run one with, for example, `cohpipe reproduce 2022-5`. --corpus runs it on other texts."],
    )
