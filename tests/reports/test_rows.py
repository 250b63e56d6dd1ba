import csv
import io
import json
import unicodedata

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.errors import CohpipeError
from cohpipe.reports.rows import check_output, plain, render_rows, write_rows

ROWS = [{"id": "=1+1", "score": np.float32(-0.5)}, {"id": 7, "score": float("nan"), "n": "-2"}]


def test_spreadsheets_keep_text_as_text_and_numbers_as_numbers():
    assert render_rows(ROWS, ".csv") == b"id,score,n\n'=1+1,-0.5,\n7,,-2\n"
    rows = [{"a": text} for text in ("+x", "-1+2", "@x", " =x", "a=b")]
    assert render_rows(rows, ".tsv") == b"a\n'+x\n'-1+2\n'@x\n' =x\na=b\n"


def test_json_has_nulls_and_unguarded_text():
    expected = [{"id": "=1+1", "score": -0.5, "n": None}, {"id": 7, "score": None, "n": "-2"}]
    assert json.loads(render_rows(ROWS, ".json")) == expected
    assert json.loads(render_rows([], ".json")) == []


def test_parquet_takes_a_column_of_mixed_types(tmp_path):
    write_rows(tmp_path / "new" / "a.parquet", ROWS, ["score", "id"])
    table = pq.read_table(tmp_path / "new" / "a.parquet")
    assert table.to_pydict() == {"score": [-0.5, None], "id": ["=1+1", "7"]}


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("a.xls", "jsonl")])
def test_bad_places_are_refused_early(tmp_path, name, cause):
    with pytest.raises(CohpipeError, match=cause):
        check_output(tmp_path / name)


def test_plain_spells_out_escapes():
    assert plain("\x1b[31mé\u202e\r\n\t") == "\\x1b[31mé\\u202e\\r\n\t"


@given(st.text())
def test_any_text_survives_a_file_and_is_harmless_on_a_terminal(text):
    rows = [{"text": f"a{text}"}]
    assert [json.loads(x) for x in render_rows(rows, ".jsonl").decode().splitlines()] == rows
    assert list(csv.DictReader(io.StringIO(render_rows(rows, ".csv").decode(), ""))) == rows
    assert all(c in "\n\t" or unicodedata.category(c) != "Cc" for c in plain(text))
