"""Word, PDF and other documents, from the command line to their sentences and scores."""

import csv
import json
import re
import shutil
from html import escape
from pathlib import Path

import pytest

import cohpipe
from tests.support.commands import cli, refusal, write_csv
from tests.support.documents import SCAN, docx, pdf, run

SAVED = Path(__file__).parents[1] / "corpora" / "documents"
FORMS = ["chromium.pdf", "essay.html", "essay.md", "writer.docx", "writer.pdf"]


def exported(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def test_one_essay_scores_alike_in_every_format(small):
    Path("essay").mkdir()
    for name in FORMS:
        shutil.copy(SAVED / name, "essay")
    plain = re.sub("(?m)^#+ ", "", (SAVED / "essay.md").read_text("utf-8"))
    Path("essay/plain.txt").write_text(plain, "utf-8")
    Path("essay/scan.pdf").write_bytes(pdf(SCAN))
    cli(
        "score", "--corpus", "essay", "--recipe", small, "--method", "flow", "--out", "scores.jsonl"
    )
    rows = {row["id"]: row for row in exported("scores.jsonl")}
    scan = rows.pop("scan")
    assert (scan["prediction"], scan["flags"]) == (None, "a scan, with no text")
    assert len(rows) == 6
    assert [row["prediction"] for row in rows.values()] == pytest.approx(
        [rows["plain"]["prediction"]] * 6, abs=1e-4
    )


def test_a_teacher_trains_from_word_files_and_a_mark_sheet(rows, small):
    Path("class").mkdir()
    for row in rows[:30]:
        body = "".join(f"<w:p>{run(escape(text))}</w:p>" for text in row["text"].split("\n\n"))
        Path("class", f"{row['id']}.docx").write_bytes(docx(body))
    marks = [{"Pupil": row["id"], "Mark": f"{row['label']} / 3"} for row in rows[:30]]
    write_csv(Path("marks.csv"), marks)
    cli("preprocess", "--corpus", "class", "--scores", "marks.csv", "--recipe", small)
    cli("train", "--folds", 2, "--seeds", 1, "--epochs", 1, "--out", "run")
    cli("predict", "run", "--out", "new.csv")
    with Path("new.csv").open(encoding="utf-8") as file:
        labels = {row["id"]: float(row["label"]) for row in csv.DictReader(file)}
    assert labels == {row["id"]: float(row["label"]) for row in rows[:30]}
    assert "marks.csv" in refusal("predict", "run", "--out", "marks.csv")


def test_the_encoding_is_remembered_and_is_a_python_option(small):
    text = "The café’s owner opens early. She closes late."
    Path("mac.txt").write_bytes(text.encode("mac-roman"))
    cohpipe.preprocess("mac.txt", encoding="mac-roman", recipe=small)
    again = cli("preprocess", "--corpus", "mac.txt", "--encoding", "mac-roman", "--recipe", small)
    assert again["steps"]["split"]["computed"] == 0
    cli("export", "documents", "--out", "out.jsonl")
    assert exported("out.jsonl")[0]["text"] == text
