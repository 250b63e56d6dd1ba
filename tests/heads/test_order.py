"""Heads that make use of the classes' order must not where there is none."""

from pathlib import Path

import pytest
import torch

from cohpipe.heads import Batch, Protocol
from cohpipe.heads.links import Links
from cohpipe.heads.model import Model
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.run import open_runs
from cohpipe.scoring.ensemble import Choice, Ensemble
from tests.support.commands import cli, write_csv
from tests.support.features import WIDTH, random_table


def test_links_charges_only_the_traits_that_have_an_order():
    head = Model(Links, WIDTH, 7, Protocol(), traits=(1, 3, 3), unordered=(1,)).head.eval()
    inputs = random_table([10]).gather(torch.tensor([0]), 10)
    broken = {**inputs, "coherence": inputs["coherence"] - torch.tensor([2.0, 0, 0, 0, 0])}
    fall = (head(Batch(inputs)) - head(Batch(broken)))[0].tolist()
    assert fall == pytest.approx([0.1, 0, 0, 0, -0.1, 0, 0.1], abs=1e-5)


def test_a_run_knows_which_traits_have_no_order_when_it_trains_and_when_it_scores(rows, small):
    kinds = {"1": "poem", "2": "essay", "3": "letter"}
    corpus = write_csv(Path("a.csv"), [row | {"kind": kinds[row["label"]]} for row in rows[:12]])
    flags = ["--corpus", corpus, "--recipe", small, "--label-columns", "label,kind"]
    flags += ["--folds", 2, "--seeds", 1, "--epochs", 1, "--set", "width=4"]
    cli("train", *flags, "--head", "context-attention", "--out", "run")
    run = open_runs(Path("run"))[1]
    [model] = Ensemble(run, HEADS["context-attention"], Choice("all", ((0, 0),)), "cpu").models
    assert model.head.unordered == (1,)
    assert not model.head.shifts.any()  # no threshold was learnt
    table = run.predictions
    found = cli("predict", "run", "--corpus", corpus, "--fold", 0)["rows"]
    for at in (table["fold"] == 0).nonzero()[0]:
        stored = table["probabilities"][at][0]
        assert found[table["document"][at]]["kind_p_essay"] == pytest.approx(stored, abs=1e-4)
