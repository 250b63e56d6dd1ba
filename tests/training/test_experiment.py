from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.pipeline import cached
from cohpipe.runs.run import Run
from cohpipe.training.members import Members
from tests.support.commands import cli, computed, invoke, refusal, write_csv

QUICK = ("--folds", 3, "--seeds", 2, "--epochs", 2)


@pytest.fixture
def flags(essays, small):
    return ["--corpus", essays, "--recipe", small, *QUICK]


def predicted(result, part="test"):
    table = Run(result if isinstance(result, Path) else result["run"]).predictions
    rows = zip(
        table["id"], table["fold"], table["seed"], table["part"], table["prediction"], strict=True
    )
    return {(id_, fold, seed): value for id_, fold, seed, own, value in rows if own == part}


def test_the_figures_follow_from_the_stored_predictions(flags, rows):
    result = cli("train", *flags)
    assert set(result["baselines"]) == {"constant", "length", "ridge"}
    assert result["baselines"]["constant"]["pearson"]["mean"] is None
    labels, by_seed = {row["id"]: float(row["label"]) for row in rows}, []
    for seed in (0, 1):
        folds = [
            [
                (labels[i], value)
                for (i, f, s), value in predicted(result).items()
                if (f, s) == (fold, seed)
            ]
            for fold in range(3)
        ]
        assert sum(map(len, folds)) == 60
        by_seed.append(np.mean([np.corrcoef(np.transpose(pairs))[0, 1] for pairs in folds]))
    expected = {"mean": np.mean(by_seed), "sd": np.std(by_seed, ddof=1)}
    assert result["metrics"]["pearson"] == pytest.approx(expected)


def test_a_seed_repeats_whatever_the_row_order_or_the_memory(trained, rows, small, monkeypatch):
    monkeypatch.setattr(cached, "MEMORY_SHARE", 0)
    corpus = write_csv(Path("reversed.csv"), rows[::-1])
    again = cli(
        "train", "--corpus", corpus, "--recipe", small, "--cache", trained / "cache", *QUICK
    )
    assert predicted(again) == predicted(trained / "run")


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_test_labels_do_not_reach_the_predictions(rows, small, task):
    results = []
    for shift in (0, 1):
        table = [
            {**row, "part": "test", "label": (int(row["label"]) + shift) % 3 + 1}
            if at < 20
            else {**row, "part": "train"}
            for at, row in enumerate(rows)
        ]
        corpus = write_csv(Path("split.csv"), table)
        flags = ["--corpus", corpus, "--recipe", small, "--split-column", "part", "--task", task]
        results.append(cli("train", *flags, "--epochs", 4, "--report-test-best"))
    first, second = (Run(each["run"]) for each in results)
    assert results[0]["metrics"] != results[1]["metrics"]
    assert predicted(results[0]) == predicted(results[1])
    assert (first.baselines["prediction"] == second.baselines["prediction"]).all()
    assert (
        first.result["files"]["models/group0-fold0-seed0.safetensors"]
        == (second.result["files"]["models/group0-fold0-seed0.safetensors"])
    )
    assert results[0]["test_best"]["all"] >= results[0]["metrics"][results[0]["metric"]]["mean"]


def test_a_finished_run_is_returned_and_a_corrected_label_trains_again(flags, essays, rows):
    first, again = cli("train", *flags), cli("train", *flags)
    assert (again["run"], again["bundles_trained"], again["metrics"]) == (
        first["run"],
        0,
        first["metrics"],
    )
    write_csv(essays, [{**rows[0], "label": 1}, *rows[1:]])
    assert "holds another run" in refusal("train", *flags, "--out", first["run"])
    corrected = cli("train", *flags)
    assert corrected["run"] != first["run"]
    assert (corrected["bundles_trained"], computed(corrected)["encode"]) == (3, 0)


def test_groups_get_a_model_each_and_an_unweighted_mean(rows, small):
    words = {"1": "low", "2": "medium", "3": "high"}
    table = [{**r, "label": words[r["label"]], "set": "AB"[at >= 18]} for at, r in enumerate(rows)]
    flags = [
        "--corpus",
        write_csv(Path("sets.csv"), table),
        "--group-column",
        "set",
        "--recipe",
        small,
    ]
    result = cli("train", *flags, *QUICK, "--protocol", "paper", "--head", "centroid")
    own = [result["groups"][name]["accuracy"]["mean"] for name in "AB"]
    assert result["metrics"]["accuracy"]["mean"] == pytest.approx(np.mean(own))
    assert (result["window"], len(list(Path(result["run"], "models").iterdir()))) == ("sentence", 6)
    text = invoke("train", *flags, *QUICK, "--protocol", "paper", "--head", "centroid").stdout
    assert all(name in text for name in ("mean of groups", "constant", "length", "ridge"))


def test_empty_and_unlabelled_rows_are_reported(rows, small):
    table = [{**rows[0], "text": " "}, {**rows[1], "label": "NA"}, *rows[2:]]
    result = cli("train", "--corpus", write_csv(Path("gaps.csv"), table), "--recipe", small, *QUICK)
    assert [each["where"][-5:] for each in result["skipped"]] == ["row 2", "row 3"]
    assert len(predicted(result)) == 2 * 58


def test_a_diverging_loss_is_explained_and_finished_folds_are_kept(flags, monkeypatch):
    step, seen = Members.step, []

    def poisoned(self, rows, targets):
        if self not in seen:
            seen.append(self)
        return step(self, rows, targets * (np.nan if len(seen) == 3 else 1))

    with monkeypatch.context() as patch:
        patch.setattr(Members, "step", poisoned)
        assert "fold 2, seed 0: the loss diverged to NaN" in refusal("train", *flags)
    assert cli("train", *flags)["bundles_trained"] == 1


def test_a_head_that_cannot_be_stacked_trains_singly(flags):
    Path("branching.py").write_text(
        "from cohpipe.heads.mean import Mean\n"
        "class Branching(Mean):\n"
        "    def forward(self, batch):\n"
        "        assert batch.document.sum().item() < 1e9\n"
        "        return super().forward(batch)\n"
    )
    own = cli("train", *flags, "--head", "branching:Branching", "--set", "dropout=0")
    stacked = cli("train", *flags, "--head", "mean", "--set", "dropout=0")
    assert predicted(own) == pytest.approx(predicted(stacked), abs=1e-4)


def test_a_folder_that_is_no_run_is_left_alone(flags):
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("keep")
    assert "is not a run" in refusal("train", *flags, "--out", "notes")


@pytest.mark.parametrize(("factor", "offset"), [(1e9, 0), (1e-9, 0), (1, 1e9)])
def test_the_unit_of_the_labels_changes_nothing_else(trained, rows, small, factor, offset):
    table = [{**row, "label": f"{int(row['label']) * factor + offset:.15g}"} for row in rows]
    given = ["--corpus", write_csv(Path("units.csv"), table), "--cache", trained / "cache"]
    result = cli("train", *given, "--recipe", small, *QUICK)
    found = {key: (value - offset) / factor for key, value in predicted(result).items()}
    assert found == pytest.approx(predicted(trained / "run"), abs=1e-4)
    scored = cli("predict", result["run"], *given, "--fold", 0)["rows"]
    scores = {(row["id"], 0, 0): (row["prediction"] - offset) / factor for row in scored}
    assert all(abs(scores[key] - found[key]) < 1e-3 for key in scores.keys() & found.keys())


def test_two_threads_train_as_one_after_the_other(trained, small):
    def train(out):
        corpus, counts = trained / "essays.csv", {"folds": 3, "seeds": 2, "epochs": 2}
        return cohpipe.train(corpus, recipe=small, cache=trained / "cache", out=out, **counts)

    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(train, ["one", "other"]):
            assert predicted(Path(result.run)) == predicted(trained / "run")


def test_a_model_too_large_for_memory_is_refused_before_it_takes_the_folder(trained, small):
    flags = ["--corpus", trained / "essays.csv", "--recipe", small, "--cache", trained / "cache"]
    said = refusal("train", *flags, "--set", "width=200000", "--out", "run")
    assert "--set width (it is 200000)" in said
    assert not Path("run").exists()


def test_test_texts_that_also_stand_in_the_training_part_are_left_out_and_named(rows, small):
    split = [row | {"part": "train" if n < 16 else "test"} for n, row in enumerate(rows[:22])]
    copies = [row | {"text": row["text"].upper(), "part": "train"} for row in split[-3:]]
    flags = ["--split-column", "part", "--recipe", small, "--head", "mean", "--seeds", 1]
    clean, leaky = (
        cli("train", "--corpus", write_csv(Path("a.csv"), table), *flags, "--epochs", 1)
        for table in (split, split + copies)
    )
    assert leaky["metrics"] == clean["metrics"]
    assert [each["where"] for each in leaky["skipped"]] == [f"a.csv, row {n}" for n in (24, 25, 26)]
    assert "same text is in the test" in leaky["skipped"][0]["reason"]
