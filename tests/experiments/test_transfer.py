import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, refusal, write_csv


@pytest.fixture
def flags(trained, small):
    """For a corpus of the shared texts, so that nothing is encoded."""

    def flags(rows):
        corpus = ["--corpus", write_csv(Path("topics.csv"), rows), "--label-column", "label"]
        quick = ["--head", "mean", "--folds", 2, "--seeds", 1, "--epochs", 1, "--cached-only"]
        return [*corpus, "--recipe", small, "--cache", trained / "cache", *quick]

    return flags


def cells(report):
    return {(row["train"], row["test"]): row for row in report["rows"]}


def parts(run, *names):
    """For each fold, the rows of the corpus in those parts."""
    table = Run(run).folds
    wanted = np.isin(table["part"], names)
    return [set(table["document"][wanted & (table["fold"] == fold)]) for fold in (0, 1)]


def test_the_diagonal_is_held_out_and_the_rest_is_trained_elsewhere(flags, rows):
    topics = ["a"] * 28 + ["b"] * 28 + ["rare"] * 3 + [""]
    given = flags([row | {"topic": topic} for row, topic in zip(rows, topics, strict=True)])
    assert "unfinished" in invoke("transfer", "--by", "Topic", *given, "--shard", "0/2").stdout
    report = cli("transfer", "--by", "Topic", *given)
    found, run = cells(report), report["runs"]["a"]
    assert list(found) == [("a", "a"), ("a", "b"), ("b", "a"), ("b", "b")]
    assert [row["documents"] for row in report["rows"]] == [28] * 4
    assert ["no topic" in report["warnings"][0], "rare" in report["warnings"][1]] == [True, True]
    assert set().union(*parts(run, "train", "validation")) == set(range(28))

    table, labels = Run(run).predictions, np.array([float(row["label"]) for row in rows])
    away = [(table["fold"] == fold) & (table["document"] >= 28) for fold in (0, 1)]
    r = np.mean([stats.pearsonr(table["label"][o], table["prediction"][o])[0] for o in away])
    assert found["a", "b"]["metrics"]["pearson"]["mean"] == pytest.approx(r, abs=1e-5)
    assert found["a", "b"]["interval"][0] < r < found["a", "b"]["interval"][1]
    guesses = [labels[list(own)].mean() for own in parts(run, "train")]
    errors = [table["label"][own] - guess for own, guess in zip(away, guesses, strict=True)]
    rmse = np.mean([np.sqrt(np.mean(each**2)) for each in errors])
    assert found["a", "b"]["baselines"]["constant"]["rmse"]["mean"] == pytest.approx(rmse)

    text = invoke("transfer", "--by", "topic", *given, "--format", "csv").stdout
    lines = list(csv.DictReader(io.StringIO(text)))
    assert [line["tested on"] for line in lines] == list("abab")
    missed = found["a", "b"]["metrics"]["rmse"]["mean"]
    assert float(lines[1]["rmse"]) == pytest.approx(missed, abs=1e-3)
    alone = flags([row | {"topic": "a"} for row in rows[:28]])
    in_domain = cli("train", *alone)["metrics"]["pearson"]["mean"]
    assert found["a", "a"]["metrics"]["pearson"]["mean"] == pytest.approx(in_domain, abs=1e-4)


def test_a_writer_or_a_text_in_two_domains_is_never_tested_where_it_was_learnt(flags, rows):
    shared = [row | {"topic": "ab"[n % 2], "writer": n // 2} for n, row in enumerate(rows[:40])]
    shared.append(shared[0] | {"id": "copy", "topic": "b", "writer": "other"})
    report = cli("transfer", "--by", "topic", "--fold-by", "writer", *flags(shared))
    assert [row["documents"] for row in report["rows"]] == [20, 21, 20, 21]
    for run in report["runs"].values():
        for learnt, tested in zip(
            parts(run, "train", "validation"), parts(run, "test"), strict=True
        ):
            for column in ("writer", "text"):
                assert not {shared[n][column] for n in learnt} & {shared[n][column] for n in tested}


def test_a_copy_in_other_spacing_is_never_tested_where_it_was_learnt(flags, rows):
    shared = [row | {"topic": "ab"[n >= 12]} for n, row in enumerate(rows[:24])]
    shared += [row | {"text": row["text"].replace(" ", "  ", 1), "topic": "b"} for row in rows[:12]]
    given = [flag for flag in flags(shared) if flag != "--cached-only"]
    run = cli("transfer", "--by", "topic", *given, "--cache", "cache")["runs"]["a"]
    for learnt, tested in zip(parts(run, "train", "validation"), parts(run, "test"), strict=True):
        assert {at - 24 for at in tested if at >= 24} == set(range(12)) - learnt


def test_domains_with_their_own_scales_are_converted(flags, rows):
    plain = [row | {"topic": "ab"[n >= 20]} for n, row in enumerate(rows[:40])]
    tenfold = [row | {"label": 10 * int(row["label"])} for row in plain[20:]]
    same = cells(cli("transfer", "--by", "topic", *flags(plain)))
    given = ["transfer", "--by", "topic", "--group-column", "topic", *flags(plain[:20] + tenfold)]
    found = cells(cli(*given))
    for cell, factor in ((("a", "b"), 10), (("b", "a"), 1)):
        rmse = same[cell]["metrics"]["rmse"]["mean"]
        assert found[cell]["metrics"]["rmse"]["mean"] == pytest.approx(factor * rmse, rel=1e-3)
    text = invoke(*given).stdout
    assert "its own scale" in text
    assert "trained on the row, tested on the column" in text
    assert invoke(*given, "--format", "csv").stdout.startswith("trained on,tested on,")


def test_mistakes_name_their_fix(flags, rows):
    given = flags([row | {"topic": "a"} for row in rows])
    assert 'Did you mean "topic"' in refusal("transfer", "--by", "topics", *given)
    assert "has 1 value with 6 labelled texts" in refusal("transfer", "--by", "topic", *given)
