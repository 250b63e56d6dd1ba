import re
from statistics import fmean

import pytest

from cohpipe.experiments.catalogue import tables
from cohpipe.heads.shipped import HEADS

PAPERS = {
    "2022": "entity-local-coherence-2022.txt",
    "2020": "incremental-lexical-coherence-2020.txt",
}
PUBLISHED = [table for table in tables().values() if table.corpus]


def test_the_heads_table_has_every_shipped_head():
    assert {row.head for row in tables()["heads"].rows} == set(HEADS)


def test_published_means_follow_from_their_groups_but_for_the_known_ones():
    odd = {
        (table.name, row.name)
        for table in PUBLISHED
        for row in table.rows
        if row.published.groups
        and abs(fmean(each.mean for each in row.published.groups.values()) - row.published.mean)
        > 0.0075 / 10**table.digits
    }
    assert odd == {
        ("2022-5", "clique"),
        ("2020-1", "clique"),
        ("2022-5", "entity"),
    }


@pytest.mark.parametrize("table", PUBLISHED, ids=lambda table: table.name)
def test_figures_are_those_of_the_papers(table, shared_data):
    year, number = table.name.split("-")
    paper = (shared_data.parent / "papers" / PAPERS[year]).read_text(encoding="utf-8")
    printed = paper.split(f"\n\nTable {number}:")[0].split("\n\n")[-1]
    rows = re.findall(r"^\*?([^\t\n]+)\t(\d\d\.\d.*(?:\n\t.*)?)", printed, re.MULTILINE)
    for row, (name, cells) in zip(table.rows, rows, strict=True):
        figures = [*row.published.groups.values(), row.published]
        means = [float(value) / 100 for value in re.findall(r"\d\d\.\d+", cells)]
        sds = [float(value) / 100 for value in re.findall(r"\((.*?)\)", cells)]
        assert row.published.name == name
        assert [each.mean for each in figures] == pytest.approx(means)
        assert [each.sd for each in figures if each.sd is not None] == pytest.approx(sds)
