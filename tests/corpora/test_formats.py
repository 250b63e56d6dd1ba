import csv
import gzip
import io
import json
import random
import re
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe import limits
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.delimited import read_delimited
from cohpipe.corpora.read import read_corpus
from cohpipe.errors import CohpipeError
from tests.support.documents import zipped

ROWS = [("007", 'The café said "hi", twice.\nIt’s shut.', 3.5), ("7", "null", 2.0)]
CLEAN = 'id,text,score\n007,"The café said ""hi"", twice.\nIt’s shut.",3.5\n7,null,2\n'
FRAME = pd.DataFrame(ROWS, columns=["id", "text", "score"])


def triples(corpus):
    return [(d.id, d.text, d.label) for d in corpus.documents]


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def rezipped(content, change):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return buffer.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    **{f"{e}.csv": CLEAN.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.JSONL.GZ": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "packed.zip": zipped({"export/essays.csv": CLEAN, "README.md": "An export."}),
    "lines.jsonlines": FRAME.to_json(orient="records", lines=True),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": FRAME.to_csv(sep=";", decimal=",", index=False),
    "title.csv": "Essays, spring term\nExported,today\n\n" + CLEAN,
    "blank-rows.csv": CLEAN.replace("\n7", "\n,,\n\n7") + ",,\n",
    "capitals.CSV": CLEAN.replace("id,text,score", "ID,Text ,Score"),
    "index.csv": FRAME.to_csv(),
    "tabs.tsv": FRAME.to_csv(sep="\t", index=False),
    **{f"{o}.json": FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split")},
    "table.json": FRAME.to_json(orient="table"),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "frame.parquet": FRAME.to_parquet(),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Title"], list(FRAME), *ROWS]),
    "small-size.xlsx": rezipped(
        workbook(data=[list(FRAME), *ROWS]), lambda xml: xml.replace(b"A1:C3", b"A1:A2")
    ),
    "escape.xlsx": workbook(
        data=[list(FRAME), *[(i, t.replace("\n", "_x000D_\n"), s) for i, t, s in ROWS]]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_read_alike(read, name):
    assert triples(read(SAVED[name], name)) == ROWS


@pytest.mark.parametrize("third", ['He said "no" twice.', 'He said no"'])
def test_stray_quotes_in_a_tsv_swallow_no_rows(read, third):
    texts = ['"Be yourself', "Second one.", third, "Fourth one."]
    content = "text\tscore\n" + "".join(f"{text}\t{n}\n" for n, text in enumerate(texts))
    assert triples(read(content, "a.tsv")) == [(str(n + 1), t, n) for n, t in enumerate(texts)]


def test_long_cells_with_line_breaks_stay_whole(read):
    text = "A line of it.\n" * 40_000
    assert [d.text for d in read("text,n\n" + f'"{text}",1\n' * 3).documents] == [text] * 3


def test_one_column_keeps_its_commas(read):
    documents = read('text\nYes, it is.\n""\nNo, it is not.\n').documents
    assert [d.text for d in documents] == ["Yes, it is.", "", "No, it is not."]


def test_one_column_of_an_unusual_name_is_not_cut_at_commas(read):
    texts = ["It is, as said, good.", "It is, sadly, bad."]
    assert [d.text for d in read("\n".join(["writing", *texts])).documents] == texts


def test_json_lines_keep_line_separators_and_replace_lone_surrogates(read):
    corpus = read('{"text": "One\u2028two"}\n{"text": "a\\ud800b"}\n', "a.jsonl")
    assert [d.text for d in corpus.documents] == ["One\u2028two", "a\ufffdb"]


def test_repeated_and_rounded_ids_are_kept_with_warnings(read, caplog):
    assert len(read("id,text\n1.99E+11,One.\n1.99E+11,Two.\n").documents) == 2
    assert "repeats some ids" in caplog.text
    assert "rounded (1.99E+11)" in caplog.text


BAD = {
    "empty.csv": ("", "is empty"),
    "header.csv": ("text,score\n", "no rows"),
    "junk.csv": (random.Random(0).randbytes(4000), "not text"),
    "zeros.txt": (bytes(100), "binary data"),
    "quote.csv": ('text,score\nFine.,1\n"Be yourself,2\nSay "no" now,3\n', "line 3"),
    "wide.csv": ("text,score\nFine.,1\nYes, sir,2\n", "row 3 has 3 cells"),
    "headless.csv": ("The cat sat down.,3\nThe dog ran off.,4\n", "no header"),
    "long.csv": ("text\nFine.\n" + "a" * (limits.DOCUMENT_CHARACTERS + 1), "row 3.*limit"),
    "broken.jsonl": ('{"text": "a"}\n{"text": \n', "line 2"),
    "list.json": ('[{"text": ["a", "b"]}]', "record 1.*holds a list"),
    "deep.json": ("[" * 100_000, "nested deeper"),
    "deep.jsonl": ('{"text": "a"}\n' + '{"a":' * 70 + "1" + "}" * 70, "line 2: nested"),
    "formula.xlsx": (workbook(a=[["text", "score"], ["Fine.", "=1+2"]]), "row 2.*formula"),
    "sheets.xlsx": (workbook(a=[["text"], ["One."]], b=[["text"], ["Two."]]), "--sheet"),
    "fake.xlsx": ("text\nOne.\n", "not a readable xlsx"),
    "swollen.xlsx": (rezipped(workbook(a=[["a"]]), lambda xml: xml + b" " * 20_000_000), "limit"),
    "fake.parquet": ("text\nOne.\n", "not a readable Parquet"),
    "swollen.parquet": (pd.DataFrame({"text": ["ab " * 70_000] * 100}).to_parquet(), "limit"),
    "swollen.csv.gz": (gzip.compress(b"text\n" * 4_000_000, 6), "limit"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-20], "damaged"),
    "cut.zip": (zipped({"a.txt": "A text."})[:-20], "damaged"),
    "misnamed.csv": (gzip.compress(CLEAN.encode()), "End its name with .gz"),
    "absent.csv": (None, "no file or folder"),
    "essay.pages": ("PK", "extension"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_are_refused_by_name_and_cause(read, name):
    content, cause = BAD[name]
    with pytest.raises(CohpipeError, match=f"(?s)(?=.*{re.escape(name)}).*{cause}"):
        read(content, name)


@pytest.mark.parametrize("flags", [{}, {"text_column": "text"}])
@pytest.mark.parametrize("header", [["Variable", "Label"], ["column", "description"]])
def test_the_data_sheet_is_told_from_its_codebook(read, header, flags):
    codebook = [header, ["id", "The pupil"], ["text", "What was written"], ["score", "The mark"]]
    content = workbook(codebook=codebook, data=[list(FRAME), *ROWS])
    assert triples(read(content, "a.xlsx", **flags)) == ROWS


def test_named_columns_choose_among_sheets(read):
    content = workbook(a=[["text", "n"], ["One.", 1]], b=[["reply", "score"], ["Two.", 2]])
    assert triples(read(content, "a.xlsx", text_column="reply")) == [("1", "Two.", 2)]


@pytest.mark.parametrize(
    ("piped", "texts"),
    [
        ("Essay\nOne, two.\n", ["Essay\nOne, two."]),
        ("[1] A note.", ["[1] A note."]),
        ("", [""]),
        ("id,text\n1,One.\n2,Two.\n", ["One.", "Two."]),
        (json.dumps({"text": "One."}) + '\n{"text": ""}', ["One.", ""]),
    ],
)
def test_standard_input_is_one_text_unless_plainly_a_table(monkeypatch, piped, texts):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert [d.text for d in read_corpus(CorpusSpec("-"), for_scoring=True).documents] == texts


@given(st.lists(st.text('ab ,;|"\n', max_size=20), min_size=1), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(texts, separator):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows([("id", "text"), *enumerate(texts)])
    table = read_delimited(buffer.getvalue(), "a.csv", {"id", "text"})
    assert [row.cells["text"] for row in table.rows] == texts


def test_the_layer_imports_no_heavy_library():
    code = "import sys, cohpipe.corpora.read, cohpipe.corpora.fold_lists; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {
        "numpy",
        "pyarrow",
        "openpyxl",
        "mammoth",
        "pypdfium2",
        "torch",
        "urllib.request",
    } & set(loaded)
