import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from cohpipe.analysis.card import card_of, write_cards
from cohpipe.analysis.grading import rare_levels, reliable_labels
from cohpipe.reports.pages import render
from cohpipe.runs.run import Run
from cohpipe.scale import Scale

LABELS = np.repeat([1.0, 2, 3, 4, 5], [4, 14, 24, 14, 4])


def run_that_predicts(trained, validation, test):
    """The shared run, with other labels and with a function of the label for each part."""
    run = Run(trained / "run")
    run.record = replace(run.record, scales={"all": Scale(1, 5, 1)})
    run.documents = {**run.documents, "label": LABELS}
    run.baselines = {**run.baselines, "label": LABELS[run.baselines["document"]]}
    labels = LABELS[run.predictions["document"]]
    predicted = np.where(run.predictions["part"] == "test", test(labels), validation(labels))
    run.predictions = {**run.predictions, "label": labels, "prediction": predicted}
    return run


def timid(labels):
    return 3 + (labels - 3) * 0.2


def exact(labels):
    return labels


def test_a_timid_run_is_graded_rescaled_and_its_missing_ends_are_named(trained):
    grading = card_of(run_that_predicts(trained, timid, timid)).grading
    assert grading.column == "rescaled"
    assert grading.validation_qwk == pytest.approx({"rounded": 0, "rescaled": 1})
    assert [row["rounded"] for row in grading.levels] == [0, 0, 60, 0, 0]
    assert [row["rescaled"] for row in grading.levels] == [4, 14, 24, 14, 4]
    assert grading.reliable == {"all": ["2", "3", "4"]}
    assert grading.warnings[1] == (
        "A rounded score of 4 or more is never given: the labels give it to 18 test texts, and "
        "the model to none. The rescaled column gives it to 18."
    )


def test_the_column_is_chosen_on_validation_rows_alone(trained):
    grading = card_of(run_that_predicts(trained, exact, timid)).grading
    assert (grading.column, grading.reliable) == ("rounded", {"all": ["3"]})
    assert [row["mean_error"] for row in grading.levels] == [2, 1, 0, -1, -2]
    assert card_of(run_that_predicts(trained, exact, exact)).grading.warnings == []


def test_a_run_that_knows_nothing_has_no_reliable_range(trained):
    run = run_that_predicts(trained, exact, lambda labels: np.full(len(labels), 3.0))
    assert card_of(run).grading.reliable == {"all": []}
    assert "no label at which" in render("card.html", name="", cards=[card_of(run)])


def test_rare_classes_and_a_rare_middle_are_named_singly():
    counts = [("a", 30, 55), ("b", 20, 4), ("c", 4, 0), ("d", 30, 25)]
    for column in ("prediction", "rounded"):
        rows = [{"label": name, "documents": n, column: given} for name, n, given in counts]
        assert [name for name, _ in rare_levels(rows)] == ["b"]
    rows = [{"label": n, "documents": d, "prediction": g, "exact": g / 40} for n, d, g in counts]
    assert reliable_labels(rows, 1) == ["a", "d"]


def test_the_card_is_written_with_the_run_and_can_be_made_again(trained, workdir):
    folder = shutil.copytree(trained / "run", workdir / "run")
    stored = {name: (folder / name).read_bytes() for name in ("card.json", "card.html")}
    for spoil in (Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:99])):
        for name, content in stored.items():
            spoil(folder / name)
            write_cards(folder, [Run(folder)])
            assert (folder / name).read_bytes() == content
    card, table = json.loads(stored["card.json"]), Run(folder).predictions
    assert (card["corpus"], card["label"], card["documents"]) == ("essays.csv", "label", 60)
    assert [row["model"] for row in card["results"][-3:]] == ["constant", "length", "ridge"]
    assert all(str(trained.parent) not in content.decode() for content in stored.values())

    def kappa(seed):
        own = (table["part"] == "validation") & (table["seed"] == seed)
        rounded = np.clip(np.rint(table["prediction"][own]), 1, 3)
        return cohen_kappa_score(
            table["label"][own], rounded, labels=[1, 2, 3], weights="quadratic"
        )

    assert card["grading"]["validation_qwk"]["rounded"] == pytest.approx((kappa(0) + kappa(1)) / 2)


def test_a_run_of_the_first_release_has_a_card_but_is_not_written_to():
    run = Run(shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1/run", "old"))
    card, stored = card_of(run), json.loads((run.folder / "metrics.json").read_text())
    assert card.results[0]["rmse"] == pytest.approx(stored["metrics"]["rmse"]["mean"])
    assert sum(row["documents"] for row in card.grading.levels) == len(run.documents["id"])
    write_cards(run.folder, [run])
    assert not list(run.folder.glob("card.*"))
