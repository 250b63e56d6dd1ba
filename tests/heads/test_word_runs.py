"""The heads that read words or subwords, from a corpus to a stored run and back."""

from pathlib import Path

import pytest

import cohpipe
from cohpipe.heads.shipped import HEADS
from cohpipe.pipeline.steps.words import word_id
from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, write_csv

READERS = [name for name in HEADS if {"words", "subwords"} & set(HEADS[name].inputs)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, rows):
    """Every text has a word of its own, and the last has nothing else."""
    own = [{**row, "text": f"Word{at} {row['text']}"} for at, row in enumerate(rows[:19])]
    own.append({"id": "short", "text": "Word19", "label": 1})
    return write_csv(tmp_path_factory.mktemp("words") / "essays.csv", own), own


@pytest.fixture
def flags(corpus, small):
    quick = ["--folds", 2, "--seeds", 1, "--epochs", 1, "--set", "width=8", "--window", "sentence"]
    return ["--corpus", corpus[0], "--cache", corpus[0].parent / "cache", "--recipe", small, *quick]


@pytest.mark.parametrize("head", READERS)
def test_a_stored_run_scores_a_text_alone_as_its_test_did(head, corpus, flags):
    report = cli("train", "--head", head, *flags, "--set", "linear_start=false")
    assert ("input embeddings" in str(report["word_vectors"])) == ("words" in HEADS[head].inputs)
    tested = Run(report["run"]).predictions
    at = (tested["part"] == "test").argmax()
    scorer = cohpipe.load(report["run"], cache=corpus[0].parent / "cache")
    text = corpus[1][tested["document"][at]]["text"]
    found = scorer.explain(text, fold=int(tested["fold"][at]))
    assert found.prediction == pytest.approx(tested["prediction"][at], abs=1e-5)


def test_the_vocabulary_holds_the_training_words_only_and_the_table_names_the_vectors(flags):
    Path("glove.txt").write_text("the 0.1 0.2 0.3\nand 0.3 0.1 0.2\n")
    command = ["train", "--head", "conv-lstm", *flags, "--set", "word_vectors=glove.txt"]
    assert f"Word vectors: {Path('glove.txt').resolve()}." in invoke(*command, "--out=run").stdout
    run = Run("run")
    known = run.weights("all", 0, 0)["head.words.vocabulary"].tolist()
    trained = run.folds["document"][(run.folds["part"] == "train") & (run.folds["fold"] == 0)]
    assert {at for at in range(20) if word_id(f"word{at}") in known} == set(trained)


@pytest.mark.parametrize(
    ("command", "head"), [("shuffle-test", "clique"), ("finetune", "context-attention")]
)
def test_the_other_ways_of_training_take_these_heads(command, head, flags):
    more = ["--permutations", 1] if command == "shuffle-test" else ["--set", "accumulate=1"]
    run = Run(cli(command, "--head", head, *flags, *more, "--set", "linear_start=false")["run"])
    assert run.predictions["prediction"].std() > 0
