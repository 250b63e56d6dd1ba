import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cohpipe.files import read_sealed, write_sealed
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.record import FORMAT
from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, refusal, write_csv


def predict(run, corpus, *flags):
    summary = cli("predict", run, "--corpus", corpus, "--out", "out.jsonl", *flags)
    return summary, [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_a_copied_run_gives_its_out_of_fold_predictions_from_an_empty_cache(trained, essays):
    shutil.copytree(trained / "run", "copy")
    table, by_fold = Run("copy").predictions, []
    for fold in range(3):
        by_fold.append([row["prediction"] for row in predict("copy", essays, "--fold", fold)[1]])
        own = (table["fold"] == fold) & (table["seed"] == 0) & (table["part"] == "test")
        found = np.array(by_fold[-1])[table["document"][own]]
        np.testing.assert_allclose(found, table["prediction"][own], atol=1e-4)
    summary, rows = predict("copy", essays)
    mean, labels = np.mean(by_fold, 0), [row["label"] for row in rows]
    np.testing.assert_allclose([row["prediction"] for row in rows], mean, atol=1e-6)
    np.testing.assert_allclose(
        [row["spread"] for row in rows], np.std(by_fold, 0, ddof=1), atol=1e-6
    )
    assert [row["rounded"] for row in rows] == np.clip(mean.round(), 1, 3).tolist()
    assert summary["metrics"]["pearson"]["mean"] == pytest.approx(np.corrcoef(mean, labels)[0, 1])
    fisher = stats.pearsonr(mean, labels).confidence_interval()
    assert summary["metrics"]["pearson"]["interval"] == pytest.approx(list(fisher), abs=0.06)
    assert not Path("cache").exists()


def test_rescaling_is_fitted_on_validation_documents(trained, essays):
    table = Run(trained / "run").predictions
    own = (table["fold"] == 0) & (table["seed"] == 0) & (table["part"] == "validation")
    labels, predicted = table["label"][own], table["prediction"][own]
    for row in predict(trained / "run", essays, "--fold", 0)[1]:
        z = (row["prediction"] - predicted.mean()) / predicted.std()
        assert row["rescaled"] == pytest.approx(np.clip(labels.mean() + z * labels.std(), 1, 3))


def test_every_row_comes_back_in_order_with_its_flags(trained, rows):
    usual = rows[0]["text"]
    texts = {
        "": usual,
        "empty text": "",
        "far shorter": "It rained. We left.",
        "far longer": " ".join(row["text"] for row in rows[:30:3]),
        "one sentence": usual.replace(".", ","),
        "mostly repeated sentences": "The dog ran to the old house by the river. " * 9,
        "probably not English": "Der Hund lief am Morgen zum alten Haus. Dort schlief er lange. "
        * 2,
    }
    corpus = write_csv(
        Path("new.csv"), [{"id": f"n{n}", "text": t} for n, t in enumerate(texts.values())]
    )
    summary, found = predict(trained / "run", corpus)
    assert (summary["documents"], "metrics" in summary) == (7, False)
    assert [row["id"] for row in found] == [f"n{n}" for n in range(7)]
    assert [row["prediction"] is None for row in found] == [flag == "empty text" for flag in texts]
    assert found[0]["flags"] == "a training text"
    assert all(flag in row["flags"] for flag, row in zip(texts, found, strict=True))


def test_a_text_too_long_for_the_head_is_flagged_and_the_rest_are_scored(trained, monkeypatch):
    monkeypatch.setattr(HEADS["entity"], "longest", 3)
    texts = ["It rained. We left. The bus came. We got on.", "It rained. We left. The bus came."]
    corpus = write_csv(Path("new.csv"), [{"text": text} for text in texts])
    for command, key in (("predict", "rows"), ("explain", "documents")):
        long, short = cli(command, trained / "run", "--corpus", corpus)[key]
        assert (long["grade"], short["grade"] in (1, 2, 3)) == (None, True)
        assert "too long for this head" in str(long["flags"])


def test_classes_groups_and_the_runs_own_columns(rows, small):
    words = {"1": "low", "2": "medium", "3": "high"}
    table = [
        {
            "essay": row["text"],
            "notes": rows[0]["text"],
            "band": words[row["label"]],
            "set": "AB"[at % 2],
        }
        for at, row in enumerate(rows)
    ]
    columns = ["--text-column", "essay", "--label-column", "band", "--group-column", "set"]
    quick = ["--recipe", small, "--folds", 2, "--seeds", 1, "--epochs", 1]
    cli("train", "--corpus", write_csv(Path("old.csv"), table), *columns, *quick, "--out", "run")
    new = write_csv(Path("new.csv"), [{**table[0], "set": name} for name in "ABC"])
    summary, (a, b, c) = predict("run", new)
    shares = {name: a[f"p_{name}"] for name in words.values()}
    assert (sum(shares.values()), max(shares, key=shares.get)) == (
        pytest.approx(1),
        a["prediction"],
    )
    assert a["p_low"] != b["p_low"]
    assert (c["prediction"], c["flags"][:17]) == (None, 'unknown group "C"')
    assert "accuracy" in summary["metrics"]
    assert predict("run", new, "--group", "B")[1][2]["p_low"] == pytest.approx(b["p_low"])


def test_standard_input_and_one_file(trained, rows):
    Path("essay.txt").write_text(rows[0]["text"])
    printed = invoke("predict", trained / "run", "--corpus", "-", stdin=rows[0]["text"]).stdout
    [row] = csv.DictReader(printed.splitlines())
    assert float(row["prediction"]) == predict(trained / "run", "essay.txt")[1][0]["prediction"]


def test_ids_stay_text_in_a_spreadsheet_and_the_corpus_is_not_overwritten(trained, rows):
    corpus = write_csv(Path("new.csv"), [{"id": "=1+1", "text": rows[0]["text"]}])
    cli("predict", trained / "run", "--corpus", corpus, "--out", "out.csv")
    assert Path("out.csv").read_text().splitlines()[1].lstrip('"').startswith("'=1+1")
    assert "overwrite the corpus" in refusal(
        "predict", trained / "run", "--corpus", corpus, "--out", corpus
    )


@pytest.mark.parametrize(
    "name",
    ["run.json", "result.json", "predictions.parquet", "models/group0-fold1-seed0.safetensors"],
)
def test_a_damaged_or_missing_file_is_named(trained, essays, name):
    path = Path(shutil.copytree(trained / "run", "run"), name)
    path.write_bytes(path.read_bytes()[:-9])
    assert f"{name} is damaged" in refusal("predict", "run", "--corpus", essays)
    path.unlink()
    assert name in refusal("predict", "run", "--corpus", essays)


def test_a_run_from_a_newer_version_asks_for_an_upgrade(trained, essays):
    path = Path(shutil.copytree(trained / "run", "run"), "run.json")
    write_sealed(path, {**read_sealed(path, FORMAT), "format": FORMAT + 1})
    assert "from a newer cohpipe" in refusal("predict", "run", "--corpus", essays)


def test_an_encoder_may_move_but_not_change(essays, bert, small):
    shutil.copytree(bert, "encoder")
    flags = ["--recipe", small, "--encoder", "encoder", "--folds", 2, "--seeds", 1, "--epochs", 1]
    cli("train", "--corpus", essays, *flags, "--out", "run")
    expected = predict("run", essays)[1]
    shutil.rmtree("cache")
    Path("encoder").rename("moved")
    assert "--encoder" in refusal("predict", "run", "--corpus", essays)
    assert predict("run", essays, "--encoder", "moved")[1] == expected
    assert "cannot score other features" in refusal(
        "predict", "run", "--corpus", essays, "--window", "sentence"
    )
    Path("moved/extra.txt").write_text("changed")
    assert "are not those" in refusal("predict", "run", "--corpus", essays, "--encoder", "moved")


def test_labels_are_read_as_the_run_read_them_whatever_is_remembered(rows, small):
    words = {"1": "c", "2": "b", "3": "a"}
    table = [{"Writing": r["text"], "label": 9, "band": words[r["label"]]} for r in rows]
    corpus = write_csv(Path("two.csv"), table)
    columns = ["--text-column", "Writing", "--label-column", "label"]
    cli("preprocess", "--corpus", corpus, *columns, "--recipe", small)
    reading = ["--label-column", "band", "--label-order", "c,b,a", "--task", "regression"]
    cli("train", *reading, "--folds", 2, "--seeds", 1, "--epochs", 1, "--out", "run")
    expected = [float(row["label"]) for row in rows]
    assert [row["label"] for row in predict("run", corpus)[1]] == expected
    piped = cli("predict", "run", "--corpus", "-", stdin=corpus.read_text())
    assert [row["label"] for row in piped["rows"]] == expected
    assert "leave out 30 training texts" in invoke("predict", "run", "--fold", 0).stderr
    assert "spearman" in cli("score", *reading[:4], "--method", "flow")["metrics"]


def test_another_version_of_the_splitter_is_pointed_out(trained, essays, monkeypatch):
    monkeypatch.setattr("cohpipe.pipeline.steps.split.tool_identity", lambda *_, **__: "other")
    assert (
        "sentencex are not those" in invoke("predict", trained / "run", "--corpus", essays).stderr
    )


def test_scoring_does_not_announce_a_scale_that_it_will_not_use(trained, essays):
    scored = invoke("predict", trained / "run", "--corpus", essays, "--cache", trained / "cache")
    assert "Inferred the scale" not in scored.stderr
    assert "Inferred the scale: 1 to 3" in invoke("inspect", "--corpus", essays).stderr
