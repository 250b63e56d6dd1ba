import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, refusal, write_csv


@pytest.fixture(scope="module")
def train(tmp_path_factory, small, rows):
    """Trains `mean` on some rows, with one cache for all, and gives the run's folder."""
    folder = tmp_path_factory.mktemp("compare")

    def run(name, *flags, own=rows):
        corpus = write_csv(folder / f"{name}.csv", own)
        shared = ["--corpus", corpus, "--recipe", small, "--cache", folder / "cache", "--fresh"]
        quick = ["--head", "mean", "--folds", 3, "--seeds", 3, "--epochs", 1]
        if not (folder / name).exists():
            cli("train", *shared, *quick, "--out", folder / name, *flags)
        return str(folder / name)

    return run


@pytest.fixture
def first(train):
    return train("first")


@pytest.fixture
def second(train):
    return train("second", "--set", "linear_start=false", "--seeds", 2)


def seed_pearsons(folder, part="test"):
    table = Run(folder).predictions

    def pearson(seed, fold):
        own = (table["part"] == part) & (table["seed"] == seed) & (table["fold"] == fold)
        return stats.pearsonr(table["label"][own], table["prediction"][own])[0]

    return [np.mean([pearson(seed, fold) for fold in range(3)]) for seed in set(table["seed"])]


def test_a_pair_agrees_with_scipy(first, second):
    report = cli("compare", f"{first}/", second)
    a, b = seed_pearsons(first), seed_pearsons(second)
    (pair,) = report["pairs"]
    assert (pair["a"], pair["b"], pair["metric"]) == (f"{first}/", second, "pearson")
    assert pair["difference"] == pytest.approx(np.mean(a) - np.mean(b), abs=1e-5)
    assert pair["p_seeds"] == pytest.approx(stats.ttest_ind(a, b).pvalue, rel=1e-3)
    assert pair["interval"][0] < pair["difference"] < pair["interval"][1]
    own = report["runs"][0]
    assert (own["mean"], own["sd"]) == pytest.approx((np.mean(a), np.std(a, ddof=1)), abs=1e-5)
    assert report["against_ridge"][0]["difference"] == pytest.approx(
        own["mean"] - own["baselines"]["ridge"]["mean"]
    )
    assert [run["linear_start"] is None for run in report["runs"]] == [False, True]
    [start] = report["against_start"]
    assert (start["a"], start["b"]) == (f"{first}/", "linear start")
    assert start["difference"] == pytest.approx(own["mean"] - own["linear_start"]["mean"])
    assert (start["interval"][0] <= 0) == ("adds nothing clear" in report["notes"][-1])
    assert [run["settings"] for run in report["runs"]] == [
        {"seeds": 3, "linear_start": True},
        {"seeds": 2, "linear_start": False},
    ]
    assert own["validation"] == pytest.approx(np.mean(seed_pearsons(first, "validation")), abs=1e-5)
    assert f"Fewer than 3 seeds: {second} (2)." in report["notes"][0]


def test_row_order_ids_and_unlabelled_rows_change_nothing(train, rows, first, second):
    renamed = [{**row, "id": f"x{at}"} for at, row in enumerate(reversed(rows))]
    other = train("renamed", own=[{"id": "y", "text": "No label here.", "label": ""}, *renamed])
    report = cli("compare", first, other, second)
    same, original, moved = report["pairs"]
    assert same["difference"] == pytest.approx(0, abs=1e-6)
    assert moved["interval"] == pytest.approx(original["interval"], abs=1e-5)
    smallest = min(report["pairs"], key=lambda pair: pair["p_seeds"])
    assert smallest["p_seeds_holm"] == pytest.approx(min(1, 3 * smallest["p_seeds"]))


def test_analyze_gives_the_lead_wherever_compare_does(train, rows, first):
    other = train("reversed", "--set", "validation_share=0.25", own=rows[::-1])
    [pair] = cli("compare", first, other)["pairs"]
    flags = ["--out", "report.html", "--sample", 0, "--cache", Path(first).with_name("cache")]
    row = cli("analyze", first, "--against", other, *flags)["results"][-1]
    assert [row["lead"], row["lead_low"], row["lead_high"]] == [
        pair["difference"],
        *pair["interval"],
    ]


def test_a_run_with_clusters_has_their_interval_and_its_pooled_figure(train, rows):
    shifted = [
        row | {"prompt": at % 3, "label": int(row["label"]) + 9 * (at % 3)}
        for at, row in enumerate(rows)
    ]
    run = train("clustered", "--fold-by", "prompt", "--seeds", 1, own=shifted)
    report = cli("compare", run, run, "--metric", "rmse")
    table = Run(run).predictions
    squares, tested = (table["label"] - table["prediction"]) ** 2, table["part"] == "test"
    folds = [np.sqrt(squares[tested & (table["fold"] == fold)].mean()) for fold in range(3)]
    high = stats.ttest_1samp(folds, 0).confidence_interval().high
    assert report["runs"][0]["interval"][1] == pytest.approx(high, rel=0.1)
    assert report["runs"][0]["pooled"] == pytest.approx(np.sqrt(squares[tested].mean()))
    assert "3 clusters" in " ".join(report["notes"])
    stored = json.loads(Path(run, "metrics.json").read_text())
    pooled = stats.pearsonr(table["label"][tested], table["prediction"][tested]).statistic
    assert stored["pooled"]["pearson"]["mean"] == pytest.approx(pooled, abs=1e-5)
    assert "3 clusters" in stored["warnings"][-1]


def test_other_documents_are_refused(train, rows, first):
    message = refusal("compare", first, train("fewer", own=rows[1:]))
    assert "documents differ. Of 60 and 59 texts, 1 are only in the first" in message
    assert f'"{rows[0]["id"]}"' in message


def test_other_labels_are_refused(train, rows, first):
    changed = [{**rows[0], "label": int(rows[0]["label"]) % 3 + 1}, *rows[1:]]
    message = refusal("compare", first, train("relabelled", own=changed))
    assert f'labels differ for 1 of 60 texts; "{rows[0]["id"]}" has {rows[0]["label"]}' in message


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("two", ["--folds", 2], "folds differ. The first has 3 and the second 2"),
        ("dealt", ["--set", "fold_seed=1"], "is tested in fold"),
        ("classes", ["--task", "classification"], "regression against classification"),
    ],
)
def test_other_folds_and_tasks_are_refused(train, first, name, flags, expected):
    assert expected in refusal("compare", first, train(name, *flags))


def test_another_scale_is_refused_only_for_metrics_that_read_it(train, first):
    wider = train("wider", "--scale", "1,5,1", "--set", "validation_share=0.25")
    assert "1,3,1 against 1,5,1" in refusal("compare", first, wider, "--metric", "qwk")
    assert "between training and validation" in cli("compare", first, wider)["notes"][0]


def test_groups_get_rows_of_their_own(train, rows, first):
    grouped = [{**row, "set": "AB"[at // 30]} for at, row in enumerate(rows)]
    run = train("grouped", "--group-column", "set", own=grouped)
    scores = cli("compare", run, run, "--metric", "rmse")["runs"][0]
    assert scores["mean"] == pytest.approx(np.mean([scores["groups"][g]["mean"] for g in "AB"]))
    assert "mean of groups" in invoke("compare", run, run).stdout
    assert "groups, and so their folds, differ" in refusal("compare", first, run)


def test_every_format_has_the_baselines_and_the_pair(first, second):
    for form in ("text", "markdown", "latex", "csv"):
        text = invoke("compare", first, second, "--format", form).stdout
        for words in ("baseline: constant", "baseline: length", "baseline: ridge", "minus its lin"):
            assert words in text
    assert len({len(row) for row in csv.reader(io.StringIO(text))}) == 1


def test_mistakes_name_their_fix(first):
    assert "two runs or more" in refusal("compare", first)
    assert "is not a run" in refusal("compare", first, "nowhere")
    assert 'Did you mean "pearson"' in refusal("compare", first, first, "--metric", "person")
