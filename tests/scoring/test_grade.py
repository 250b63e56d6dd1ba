"""A text has one grade, and the card's figures are those of that column."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import cohpipe
from cohpipe.api.request import Request
from cohpipe.api.serve import Service
from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, write_csv

QUICK = ["--head", "mean", "--epochs", 1]


def kappa(rows):
    labels, grades = ([row[name] for row in rows] for name in ("label", "grade"))
    return cohen_kappa_score(labels, grades, labels=[1, 2, 3], weights="quadratic")


def test_a_training_text_is_flagged_and_gets_the_same_grade_everywhere(trained, rows):
    run, text = trained / "run", rows[4]["text"]
    texts = [text, text.replace(" ", "  ", 1), text.upper(), f"{text} That was all."]
    corpus = write_csv(Path("new.csv"), [{"text": each} for each in texts])
    service, scorer = Service(Request(), run), cohpipe.load(run)
    predicted = cli("predict", run, "--corpus", corpus)["rows"]
    assert ["a training text" in row["flags"] for row in predicted] == [True, True, True, False]
    assert predicted[1]["prediction"] == pytest.approx(predicted[0]["prediction"], abs=1e-5)
    for others in (
        cli("explain", run, "--corpus", corpus)["documents"],
        service.score(service.documents(texts)),
        map(vars, service.explain(service.documents(texts))),
        map(vars, scorer.predict(texts)),
        [vars(scorer.explain(each)) for each in texts],
    ):
        for row, other in zip(predicted, others, strict=True):
            assert (other["grade"], other["caution"]) == (row["grade"], row["caution"])
            assert other["prediction"] == pytest.approx(row["prediction"], abs=1e-5)
            assert ("a training text" in other["flags"]) == ("a training text" in row["flags"])


def test_the_grade_is_the_mean_of_the_folds_stretched_scores_and_the_card_has_theirs(trained):
    run, stretched, tested = Run(trained / "run"), [], []
    table, labels = run.predictions, run.documents["label"]
    flags = [run.folder, "--corpus", trained / "essays.csv", "--cache", trained / "cache"]
    for fold in range(3):
        own = (table["fold"] == fold) & (table["seed"] == 0)
        mean = np.delete(labels, table["document"][own]).mean()
        own &= table["part"] == "validation"
        far, near = (sum((table[name][own] - mean) ** 2) for name in ("label", "prediction"))
        found = cli("predict", *flags, "--fold", fold)["rows"]
        scores = np.array([row["prediction"] for row in found])
        stretched.append(mean + np.clip((far / near) ** 0.5, 1, 2) * (scores - mean))
        tested += [row for row in found if "a training text" not in row["flags"]]
    grades = [row["grade"] for row in cli("predict", *flags)["rows"]]
    assert grades == np.mean(stretched, 0).round().clip(1, 3).tolist()
    card = json.loads((run.folder / "card.json").read_text())
    assert len(tested) == card["verdict"]["texts"] == 60
    assert card["results"][0]["qwk"] == card["verdict"]["agreement"] == pytest.approx(kappa(tested))


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_on_a_fixed_split_the_card_is_what_predict_earns_on_the_test_part(
    trained, rows, small, task
):
    split = [row | {"part": "test" if n >= 36 else "train"} for n, row in enumerate(rows)]
    flags = ["--corpus", write_csv(Path("a.csv"), split), "--cache", trained / "cache"]
    more = ["--split-column", "part", "--task", task, "--seeds", 2, "--set", "keep=all"]
    cli("train", *flags, "--recipe", small, *QUICK, *more, "--out", "run")
    card, found = json.loads(Path("run/card.json").read_text()), cli("predict", "run", *flags)
    tested = [{name: float(row[name]) for name in ("label", "grade")} for row in found["rows"][36:]]
    assert card["results"][0]["qwk"] == pytest.approx(kappa(tested))
    assert found["metrics"]["qwk"]["mean"] == pytest.approx(kappa(tested))


def test_a_run_that_learnt_nothing_says_so_wherever_its_grades_stand(trained, rows, small):
    marks = np.random.default_rng(0).integers(1, 6, len(rows))
    corpus = write_csv(Path("a.csv"), [r | {"luck": m} for r, m in zip(rows, marks, strict=True)])
    flags = ["--corpus", corpus, "--cache", trained / "cache"]
    more = ["--label-columns", "luck,label", "--seeds", 1, "--folds", 2, "--out", "run"]
    said = "ot to be used: this scorer does not beat a constant guess"
    assert f"luck: N{said}" in invoke("train", *flags, "--recipe", small, *QUICK, *more).stdout
    assert said in invoke("analyze", "run", "--out", "a.html", "--sample", 0, *flags).stdout
    assert said in " ".join(invoke("explain", "run", *flags, "--id", rows[0]["id"]).stdout.split())
    printed = invoke("predict", "run", *flags)
    assert (printed.stdout.count(said), printed.stderr.count(said)) == (60, 1)
    for page in ("run/card.html", "a.html", "a-1-luck.html"):
        assert "does not beat a constant guess" in Path(page).read_text()


@pytest.mark.parametrize("stored", ["format-1", "format-2"])
def test_a_run_of_an_earlier_release_gets_a_grade_a_verdict_and_the_flag(stored):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / stored, ".", dirs_exist_ok=True)
    expected = json.loads(Path("expected.json").read_text())
    text = expected["texts"][0] if stored == "format-1" else expected[0]["text"]
    scorer = cohpipe.load("run", cache="empty")
    found = scorer.explain(text.replace(" ", "  ", 1))
    assert found.grade in (1, 2, 3, 4, 5)
    assert found.grades.keys() == set(scorer.traits)
    assert "to be used" in found.caution
    assert "a training text" in found.flags
