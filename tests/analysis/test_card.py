import json
import shutil
from pathlib import Path

import numpy as np

from cohpipe.analysis.card import card_of, write_cards
from cohpipe.analysis.grading import rare_levels, reliable_labels
from cohpipe.reports.pages import render
from cohpipe.runs.run import Run, open_runs
from tests.support.runs import run_that_predicts, toward

LABELS = np.repeat([1.0, 2, 3, 4, 5], [4, 14, 24, 14, 4])


def test_a_timid_run_is_stretched_and_its_missing_ends_are_named():
    half, fifth = (card_of(run_that_predicts(LABELS, toward(3, share))) for share in (0.5, 0.2))
    assert [row["grade"] for row in half.grading.levels] == [4, 14, 24, 14, 4]
    assert (half.grading.reliable, half.grading.warnings) == ({"all": ["2", "3", "4"]}, [])
    assert [row["mean_error"] for row in fifth.grading.levels] == [1, 1, 0, -1, -1]
    assert fifth.grading.reliable == {"all": ["3"]}
    assert fifth.grading.warnings[1] == (
        "A grade of 4 or more is rarely given: the labels give it to 18 test texts, and the "
        "model to 4 (never 5)."
    )


def test_a_run_that_knows_nothing_says_so_first_and_has_no_reliable_range():
    card = card_of(run_that_predicts(LABELS, toward(3, 0)))
    assert card.grading.reliable == {"all": []}
    page = render("card.html", name="", cards=[card])
    assert page.index("does not beat a constant guess") < page.index("What it was trained on")


def test_rare_classes_and_a_rare_middle_are_named_singly():
    counts = [("a", 30, 55), ("b", 20, 4), ("c", 4, 0), ("d", 30, 25)]
    rows = [{"label": n, "documents": d, "grade": g, "exact": g / 40} for n, d, g in counts]
    for own in (rows, [row | {"mean_error": 0} for row in rows]):
        assert [name for name, _ in rare_levels(own)] == ["b"]
    assert reliable_labels(rows, 1) == ["a", "d"]


def test_the_card_is_written_with_the_run_and_can_be_made_again(trained, workdir):
    folder = shutil.copytree(trained / "run", workdir / "run")
    stored = {name: (folder / name).read_bytes() for name in ("card.json", "card.html")}
    for spoil in (Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:99])):
        for name, content in stored.items():
            spoil(folder / name)
            write_cards(folder, [Run(folder)])
            assert (folder / name).read_bytes() == content
    card = json.loads(stored["card.json"])
    assert (card["corpus"], card["label"], card["documents"]) == ("essays.csv", "label", 60)
    assert [row["model"] for row in card["results"][-3:]] == ["constant", "length", "ridge"]
    assert all(str(trained.parent) not in content.decode() for content in stored.values())


def test_the_card_of_the_last_release_is_replaced():
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-2/run", Path("old"))
    write_cards(folder, open_runs(folder))
    assert json.loads((folder / "card.json").read_text())["traits"]["level"]["verdict"]["texts"]


def test_a_run_of_the_first_release_gets_a_card_and_keeps_its_files():
    run = Run(shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1/run", "old"))
    card = card_of(run)
    assert (card.verdict.level, card.verdict.texts) == ("not to be used", len(run.documents["id"]))
    assert sum(row["documents"] for row in card.grading.levels) == len(run.documents["id"])
    stored = {path: path.read_bytes() for path in run.folder.rglob("*.*")}
    write_cards(run.folder, [run])
    assert len(list(run.folder.glob("card.*"))) == 2
    assert all(path.read_bytes() == content for path, content in stored.items())
