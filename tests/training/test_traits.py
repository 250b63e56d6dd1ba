import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import cohpipe
from cohpipe.heads.objective import trait_losses
from cohpipe.pipeline.steps.pool import PoolStep
from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, refusal, write_csv

QUICK = ("--folds", 3, "--seeds", 2, "--epochs", 2, "--fresh")
NAMES = ("label", "Word count", "level")


@pytest.fixture(scope="module")
def table(rows):
    """A score, another in a unit of its own that a third of the rows lack, and a class."""
    return [
        {
            **row,
            "Word count": 1e9 + len(row["text"].split()) if at % 3 else "",
            "level": "low" if int(row["label"]) == 1 else "high",
        }
        for at, row in enumerate(rows)
    ]


@pytest.fixture(scope="module")
def flags(tmp_path_factory, table, trained, small):
    corpus = write_csv(tmp_path_factory.mktemp("traits") / "traits.csv", table)
    return ["--corpus", corpus, "--recipe", small, "--cache", trained / "cache", *QUICK]


@pytest.fixture(scope="module")
def result(flags):
    out = flags[1].with_name("run")
    return cli("train", *flags, "--label-columns", ",".join(NAMES), "--out", out)


def test_a_missing_label_adds_no_loss():
    outputs = torch.tensor([[1.0, 0, 0], [2, 0, 0]])
    targets = torch.tensor([[3.0, 1], [np.nan, 0]])
    expected = [(4 + np.log(2)) / 2, np.log(2) / 2]
    assert trait_losses((1, 2), outputs, targets).tolist() == pytest.approx(expected)
    assert trait_losses((1, 1), outputs[:, :2], targets).tolist() == [2.5, 0]


def test_each_trait_has_the_folds_and_baselines_that_it_has_alone(result, trained):
    assert list(result["traits"]) == list(NAMES)
    assert [each["metric"] for each in result["traits"].values()] == ["pearson"] * 2 + ["accuracy"]
    shared, alone = Run(result["traits"]["label"]["run"]), Run(trained / "run")
    np.testing.assert_allclose(shared.baselines["prediction"], alone.baselines["prediction"])
    counts = result["traits"]["Word count"]
    assert len(counts["skipped"]) == 20
    assert not result["skipped"]
    assert counts["baselines"]["length"]["pearson"]["mean"] > 0.9
    assert counts["metrics"]["rmse"]["mean"] < counts["baselines"]["constant"]["rmse"]["mean"]
    every, some = (
        set(zip(*(run.folds[name] for name in ("fold", "part", "document")), strict=True))
        for run in (alone, Run(counts["run"]))
    )
    assert some == {row for row in every if row[2] % 3}


def test_the_runs_own_card_has_every_trait(result):
    folder = Path(result["run"])
    cards = json.loads((folder / "card.json").read_text())["traits"]
    assert [each["name"] for each in cards.values()] == [f"run ({name})" for name in NAMES]
    assert all(f"<h2><bdi>{name}<" in (folder / "card.html").read_text() for name in NAMES)


def test_predict_gives_each_trait_its_stored_predictions_and_reads_once(result, flags, monkeypatch):
    compute, pooled = PoolStep.compute, []
    monkeypatch.setattr(
        PoolStep, "compute", lambda *given: pooled.extend(given[-1]) or compute(*given)
    )
    found = cli("predict", result["run"], "--corpus", flags[1], "--fold", 1)
    assert len(pooled) == 60
    for name, own in result["traits"].items():
        run = Run(own["run"])
        stored = run.predictions
        for at in np.flatnonzero((stored["fold"] == 1) & (stored["seed"] == 0)):
            row, value = found["rows"][stored["document"][at]], stored["prediction"][at]
            if name == "level":
                assert row["level_prediction"] == run.record.classes[int(value)]
            else:
                assert row[f"{name}_prediction"] == pytest.approx(value, abs=1e-2, rel=0)
                assert row[f"{name}_label"] == stored["label"][at]
    assert {"label_pearson", "Word count_rmse", "level_accuracy"} <= set(found["metrics"])


def test_each_trait_has_a_line_and_few_texts_get_one_warning_and_one_bar(result, table):
    few = write_csv(Path("few.csv"), table[:9])
    said = invoke("predict", result["run"], "--corpus", few, "--out", "scores.csv")
    lines = said.stdout.splitlines()[1:]
    assert [line.split(":")[0] for line in lines] == [f"Against {name}" for name in NAMES]
    assert ", macro_f1 " in lines[2]
    assert said.stderr.count("With under 20 labelled texts") == 1
    assert "[" not in lines[0]  # no interval
    assert "\x1b[A" not in invoke("explain", result["run"], "--corpus", few).stderr  # a nested bar


def test_explain_analyze_and_compare_take_the_run(result, flags, trained):
    cached = ["--cache", trained / "cache"]
    explained = cli("explain", result["run"], "--corpus", flags[1], *cached)["documents"][0]
    assert list(explained["traits"]) == list(NAMES)
    assert explained["prediction"] == explained["traits"]["label"]
    report = cli("analyze", result["run"], "--out", "report.html", "--sample", 2, *cached)
    assert [each["about"]["tested"] for each in report["traits"].values()] == [60, 40, 60]
    assert all(
        each["page"] in Path("report.html").read_text() for each in report["traits"].values()
    )
    compared = cli("compare", result["run"], trained / "run")["traits"]
    assert list(compared) == ["label"]
    means = [each["mean"] for each in compared["label"]["runs"]]
    assert means[0] == pytest.approx(result["traits"]["label"]["metrics"]["pearson"]["mean"])


@pytest.mark.filterwarnings("ignore:.*a training text")
def test_python_trains_and_scores_traits(table, trained, small):
    options = {"recipe": small, "cache": trained / "cache", "folds": 2, "seeds": 1, "epochs": 1}
    result = cohpipe.train(table, label_columns=["level", "label"], head="mean", **options)
    scorer, texts = cohpipe.load(result), [table[0]["text"], table[1]["text"]]
    assert scorer.traits == list(result.traits) == ["level", "label"]
    alone = cohpipe.load(result.traits["label"]).score(texts)
    assert [each["label"] for each in scorer.score(texts)] == alone
    assert scorer.predict(texts)[0].traits["level"].prediction in ("low", "high")


def test_a_finished_run_is_found_and_its_traits_cannot_be_swapped(result, flags):
    shutil.copytree(result["run"], "run")
    command = ["train", *flags, "--out", "run", "--label-columns"]
    lines = invoke(*command, ",".join(NAMES)).stdout.splitlines()
    assert [line.split("  ")[0] for line in lines[3:6]] == list(NAMES)
    assert "holds another run" in refusal(*command, "label,level")
    shutil.copytree("run/traits/3-level", "run/traits/1-label", dirs_exist_ok=True)
    assert "mixes two runs" in refusal("predict", "run", "--corpus", flags[1])


def test_a_group_may_lack_a_trait_and_shards_finish_the_run(flags, table):
    sets = [
        {**row, "set": "AB"[at >= 30], "level": row["level"] if at >= 30 else ""}
        for at, row in enumerate(table)
    ]
    corpus = write_csv(Path("sets.csv"), sets)
    command = ["train", "--corpus", corpus, *flags[2:], "--head", "mean", "--group-column", "set"]
    command += ["--label-columns", "level,label"]
    assert not cli(*command, "--shard", "1/2")["finished"]
    done = cli(*command, "--shard", "2/2")
    assert [list(each["groups"]) for each in done["traits"].values()] == [["B"], ["A", "B"]]
    found = cli("predict", done["run"], "--corpus", corpus, *flags[4:6])["rows"]
    assert [row["level_prediction"] is None for row in found] == [True] * 30 + [False] * 30
    assert all(row["label_prediction"] is not None for row in found)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        (["label,LABEL"], "is named twice"),
        (["label,lvel"], "--label-columns level"),
        (["label,text"], "holds the texts"),
        (["label", "--label-column", "level"], "Leave out --label-column"),
    ],
)
def test_wrong_columns_are_refused(flags, columns, said):
    assert said in refusal("train", *flags, "--label-columns", *columns)


def test_a_trait_with_too_few_labels_is_named(flags, table):
    sparse = [{**row, "rare": at if at < 2 else ""} for at, row in enumerate(table)]
    command = ["train", "--corpus", write_csv(Path("rare.csv"), sparse), *flags[2:]]
    assert 'the 2 labels in "rare"' in refusal(*command, "--label-columns", "label,rare")
