"""A step and an input, added as docs/architecture.md shows."""

from pathlib import Path

import numpy as np
import pytest
import torch

import cohpipe
from cohpipe import inputs
from cohpipe.heads import Head
from cohpipe.pipeline.steps import STEPS
from cohpipe.runs.run import Run
from tests.support.caches import corpus_flags
from tests.support.commands import cli, computed, refusal
from tests.support.manual import python_under


class Asking(Head):
    inputs = ("asks",)

    def __init__(self, width, outputs, protocol):
        super().__init__(width, outputs, protocol)
        self.linear = torch.nn.Linear(1, outputs)

    def forward(self, batch):
        return self.linear((batch.asks * batch.sentence_mask[..., None]).sum(1))


@pytest.fixture(autouse=True)
def added():
    code = python_under("architecture.md", "Add a cached step", "Add an input")
    exec(code, {**vars(inputs), "STEPS": STEPS})
    yield
    del STEPS["questions"], inputs.INPUTS["asks"]


def test_a_dataset_runs_only_the_steps_behind_its_inputs():
    [item] = cohpipe.dataset(["It rained. Did it? Yes."], inputs="asks", encoder="./nowhere")
    assert item["asks"].tolist() == [[0], [1], [0]]
    assert [entry["step"] for entry in cli("cache", "ls")["entries"]] == ["split", "questions"]


def test_a_head_trains_and_predicts_from_it(small, workdir):
    texts = [
        f"It is day {at}. " + "Is it? " * (at % 3) + "It is. " * (2 - at % 3) for at in range(12)
    ]
    rows = [{"text": text, "label": at % 3} for at, text in enumerate(texts)]
    flags = corpus_flags(workdir, rows, small)
    assert "questions" not in cli("preprocess", *flags)["keys"]
    Path("asking.py").write_text(f"from {__name__} import Asking\n")
    flags += ["--head", "asking:Asking", "--folds", 2, "--seeds", 1, "--epochs", 1]
    result = cli("train", *flags, "--set", "linear_start=false")
    assert computed(result) == {"split": 0, "parse": 0, "encode": 0, "pool": 0, "questions": 12}
    run = Run(result["run"])
    assert "questions" in run.record.keys
    table = run.predictions
    tested = (table["fold"] == 0) & (table["part"] == "test")
    scores = cohpipe.load(run.folder, head="asking:Asking", cache="empty").score(texts, fold=0)
    np.testing.assert_allclose(
        np.array(scores)[table["document"][tested]], table["prediction"][tested], atol=1e-5
    )
    assert len({round(score, 4) for score in scores}) == 3
    assert "reads the questions step" in refusal("shuffle-test", *flags)
