from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cohpipe.evaluation.outcomes import summarise
from cohpipe.experiments.sweep import chosen_outcomes, validation_scores
from cohpipe.runs.run import Run
from tests.evaluation.simulation import disjoint_folds, simulated_run
from tests.support.commands import cli, invoke, refusal


@pytest.fixture
def flags(trained, small):
    corpus = ["--corpus", trained / "essays.csv", "--recipe", small, "--cache", trained / "cache"]
    return [*corpus, "--head", "mean", "--folds", 2, "--seeds", 1, "--epochs", 1, "--cached-only"]


def pearson(outcomes):
    return summarise(outcomes)["pearson"]["mean"]


def simulated_sweep(rng, noises):
    """The figure of the choice, and each combination's own.

    As in real folds, a combination errs on a document much the same in every fold, and one fold's
    validation documents are the test documents of the next.
    """
    labels, folds = rng.integers(1, 6, 100).astype(float), disjoint_folds(100, rng)
    tests = [simulated_run(labels, folds, 1, rng, noise=noise) for noise in noises]
    validation = [replace(each, fold=(each.fold + 1) % 5) for each in tests]
    chosen = chosen_outcomes(tests, validation_scores(validation, "pearson"))
    return pearson(chosen), [pearson(each) for each in tests]


def test_where_no_setting_is_better_the_choice_is_not_optimistic():
    rng = np.random.default_rng(0)
    sweeps = [simulated_sweep(rng, [1.0] * 6) for _ in range(60)]
    honest = stats.ttest_1samp([chosen - np.mean(own) for chosen, own in sweeps], 0)
    naive = stats.ttest_1samp([max(own) - np.mean(own) for _, own in sweeps], 0)
    assert -0.02 < honest.confidence_interval().low < 0 < honest.confidence_interval().high < 0.02
    assert naive.confidence_interval().low > 0.04


def test_a_better_setting_is_found():
    chosen, own = simulated_sweep(np.random.default_rng(0), [1.5, 0.2, 1.5])
    assert chosen == own[1]


def test_each_fold_is_tested_with_its_own_winner_from_ordinary_runs(flags):
    over = ["--over", "linear-start=false,true", "--over", "learning_rate=1e-3;0.1"]
    assert "unfinished" in invoke("sweep", *flags, *over, "--shard", "0/2").stdout
    report = cli("sweep", *flags, *over)
    rows, chosen = report["rows"], report["chosen"]
    assert [tuple(row["settings"].values()) for row in rows] == [
        (start, rate) for start in (False, True) for rate in (0.001, 0.1)
    ]

    def score(row, fold, part):
        table = Run(row["run"]).predictions
        own = (table["fold"] == fold) & (table["part"] == part)
        return stats.pearsonr(table["label"][own], table["prediction"][own]).statistic

    winners = [max(rows, key=lambda row: score(row, fold, "validation")) for fold in (0, 1)]
    assert [each["run"] for each in chosen["folds"]] == [row["run"] for row in winners]
    expected = np.mean([score(row, fold, "test") for fold, row in enumerate(winners)])
    assert chosen["metrics"]["pearson"]["mean"] == pytest.approx(expected, abs=1e-5)
    assert chosen["interval"][0] < expected < chosen["interval"][1]
    assert chosen["run"] == max(rows, key=lambda row: row["validation"]["pearson"]["mean"])["run"]
    plain = cli("train", *flags, "--set", "learning_rate=0.1")
    assert (plain["run"], plain["bundles_trained"]) == (rows[3]["run"], 0)
    assert plain["metrics"] == rows[3]["metrics"]
    text = invoke("sweep", *flags, *over).stdout
    for words in ("linear_start=true learning_rate=0.1", "baseline: ridge", f"use {chosen['run']}"):
        assert words in text
    assert f"{chosen['run']}: Not to be used" in text  # a random encoder learns nothing


@pytest.mark.parametrize(
    ("over", "expected"),
    [
        (["dropout"], "is not NAME=A,B"),
        (["dropuot=0,0.1"], 'Did you mean "dropout"'),
        (["dropout=0.1,much"], "much"),
        (["head=mean,maen"], 'Did you mean "mean"'),
        (["fold_seed=0,1"], "differ in fold_seed"),
        (["protocol=paper,compact"], "--set validation_share=0.1"),
        (["epochs=1,2"], "given twice"),
        ([f"{name}={','.join(map(str, range(1, 40)))}" for name in ("width", "depth")], "1,521"),
    ],
)
def test_a_mistake_in_any_combination_shows_before_the_first_is_trained(flags, over, expected):
    assert expected in refusal("sweep", *flags, *(f"--over={each}" for each in over))
    assert not Path("runs").exists()
