from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.runs.run import Run
from tests.support.commands import cli, refusal, write_csv

QUICK = ("--folds", 2, "--seeds", 1, "--epochs", 2, "--permutations", 4)


def unlabelled(rows, *more):
    texts = [*(row["text"] for row in rows[::3]), *more]
    return write_csv(Path("texts.csv"), [{"text": text} for text in texts])


def test_a_head_blind_to_order_ties_on_every_pair(rows, small):
    flags = [
        "--corpus",
        unlabelled(rows),
        "--recipe",
        small,
        "--head",
        "mean",
        "--window",
        "sentence",
    ]
    result = cli("shuffle-test", *flags, *QUICK)
    assert result["metrics"]["accuracy"]["mean"] == 0.5
    assert {each["accuracy"]["mean"] for each in result["baselines"].values()} == {0.5}


@pytest.mark.filterwarnings("ignore:.*a training text")
def test_permutations_stay_with_their_text_and_the_run_is_a_scorer(rows, small):
    corpus = unlabelled(rows, "Only one sentence stands here.")
    result = cli("shuffle-test", "--corpus", corpus, "--recipe", small, *QUICK)
    assert "too short to permute" in result["skipped"][0]["reason"]
    assert not Path("cache/encode").exists()
    table = Run(result["run"]).predictions
    test = table["part"] == "test"
    assert np.bincount(table["document"][test]).tolist() == [4] * 20
    assert len(set(zip(table["document"][test], table["fold"][test], strict=True))) == 20
    assert (np.abs(table["prediction"]) > 1e-5).all()
    assert np.isfinite(cohpipe.load(result["run"]).score(rows[0]["text"])).all()
    again = cli("shuffle-test", "--corpus", corpus, "--recipe", small, *QUICK, "--head", "mean")
    assert again["steps"]["pool"]["computed"] == 0


def test_a_corpus_with_nothing_to_permute_is_refused(small):
    corpus = write_csv(
        Path("short.csv"), [{"text": f"Sentence number {n} is here."} for n in range(9)]
    )
    assert "two different sentences" in refusal(
        "shuffle-test", "--corpus", corpus, "--recipe", small
    )
