"""What a head declares beyond its inputs: settings, a loss, and what it takes from a fold."""

import re
import subprocess
import sys
from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Literal

import pytest
import torch
from torch import nn

import cohpipe
from cohpipe.heads import Head, Objective, number
from cohpipe.heads.registry import find_head
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.run import Run
from cohpipe.settings.loading import load_protocol
from tests.support.commands import cli, refusal

ROOT = Path(__file__).resolve().parents[2]
FAR = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-head.md").read_text("utf-8"), re.S)[1]


@dataclass(frozen=True)
class Settings:
    lag: int = number(1, least=1)
    shift: "float" = 0.0
    sizes: tuple[int, ...] = (8,)
    gates: Literal[2, 3] = 2

    def __post_init__(self):
        if self.lag == 13:
            raise ValueError("Not that lag.")


def protocol(name="compact", **settings):
    defaults = {"compact": {"lag": 5, "epochs": 7, "patience": 1}}
    return load_protocol(name, settings, head="m:H", own=Settings, defaults=defaults)


def test_own_settings_are_read_from_text():
    found = protocol(shift="-0.5", sizes="8,4,4", gates="3").head_settings
    assert found == {"lag": 5, "shift": -0.5, "sizes": [8, 4, 4], "gates": 3}
    assert (protocol("paper").head_settings["lag"], protocol("paper").epochs) == (1, 25)


def test_a_file_overrules_the_heads_defaults_and_flags_overrule_the_file():
    Path("mine.toml").write_text(
        "extends = 'compact'\nepochs = 9\nshift = 1\n"
        "[head.'m:H']\nlag = 2\ngates = 3\n[head.clique]\nclique_size = 7\n"
    )
    found = protocol("mine.toml", gates=2)
    assert (found.epochs, found.patience) == (9, 1)
    assert found.head_settings == {"lag": 2, "shift": 1.0, "sizes": [8], "gates": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[head.'m:H']\nlags = 2", r'\[head.m:H\]: there is no setting "lags". Did you mean "lag"'),
        ("lag = 0", "whole number of at least 1"),
        ("lag = 13", "mine.toml: Not that lag"),
        ("shift = nan", "Give a number"),
        ("sizes = [1, 'x']", "whole number"),
        ("clique_size = 3", "no setting"),
        ("[corpus.asap]\nepoch = 3", 'Did you mean "epochs"'),
        ("[head.clique]\nepochs = 0", "at least 1"),
    ],
)
def test_a_wrong_setting_is_named(content, message):
    Path("mine.toml").write_text(content)
    with pytest.raises(cohpipe.CohpipeError, match=message):
        protocol("mine.toml")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("Settings", type("Plain", (), {"lag": 1}), "no dataclass"),
        ("Settings", make_dataclass("S", [("lag", int)]), "lag has no default"),
        ("Settings", make_dataclass("S", [("depth", int, 1)]), "depth has the name of"),
        ("Settings", make_dataclass("S", [("lag", int | None, None)]), "cannot read"),
        ("start_extras", ("foci",), "can read: document"),
        ("protocol_defaults", {"papers": {}}, 'Did you mean "paper"'),
    ],
)
def test_a_wrong_declaration_is_explained(name, value, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "here", Here)
    monkeypatch.setattr(Here.Watchful, name, value)
    with pytest.raises(cohpipe.CohpipeError, match=message):
        find_head("here:Watchful")


@pytest.fixture
def flags(trained, small, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path])
    options = {"corpus": trained / "essays.csv", "recipe": small, "cache": trained / "cache"}
    return {**options, "folds": 2, "seeds": 2, "epochs": 1}


def test_the_manuals_settings_are_stored_and_tell_runs_apart(flags, rows):
    Path("far.py").write_text(FAR)
    command = ["train", "--head", "far:Far", *(f"--{k}={v}" for k, v in flags.items())]
    plain, far = cli(*command), cli(*command, "--set", "lag=2")
    assert plain["run"] != far["run"]
    assert plain["metrics"] != far["metrics"]
    again = cohpipe.train(**flags, head="far:Far", settings={"lag": 2, "change": "absolute"})
    assert (again.run, again.bundles_trained) == (far["run"], 0)
    assert 'Did you mean "lag"' in refusal(*command, "--set", "lags=2")
    assert 'no setting "lag"' in refusal("train", *command[3:], "--set", "lag=2")

    tested = Run(far["run"]).predictions
    at = ((tested["part"] == "test") & (tested["fold"] == 0) & (tested["seed"] == 0)).argmax()
    scorer = cohpipe.load(far["run"], head="far:Far", cache=flags["cache"])
    [found] = scorer.predict(rows[tested["document"][at]]["text"], fold=0)
    assert found.prediction == pytest.approx(tested["prediction"][at], abs=1e-5)


class Here:
    """Stands in for a user's module."""

    class Watchful(Head):
        inputs, start_extras = ("document",), ("graph",)

        def __init__(self, width, outputs, protocol):
            super().__init__(width, outputs, protocol)
            self.linear, self.pulled = nn.Linear(width, outputs), nn.Parameter(torch.zeros(()))
            self.register_buffer("seen", torch.zeros(()))

        def forward(self, batch):
            return self.linear(batch.document)

        def see_training(self, batches):
            self.seen += sum(len(batch.document) for batch in batches)

        def training_loss(self, batch, objective):
            return objective(self(batch)) + (self.pulled - 1).square()


def test_a_head_sees_its_folds_training_documents_and_adds_to_loss_and_start(flags, monkeypatch):
    monkeypatch.setitem(sys.modules, "here", Here)
    monkeypatch.setattr("cohpipe.training.experiment.source_hash", lambda name: "fixed")
    run = Run(cohpipe.train(**flags, head="here:Watchful").run)
    weights, folds = run.weights("all", 1, 0), run.folds
    assert weights["head.seen"] == ((folds["fold"] == 1) & (folds["part"] == "train")).sum()
    assert weights["head.pulled"] > 0
    assert len(weights["start_mean"]) == run.record.width + 2  # the graph and the length


def test_the_objective_adds_the_start_to_each_part_by_hand():
    objective = Objective("regression", torch.tensor([1.0, 0]), torch.tensor([[2.0], [0]]), 0.5)
    assert objective(torch.tensor([[[0.0], [2]], [[4], [-2]]])).tolist() == [[1, 4], [4, 1]]


def test_help_lists_every_head_without_torch():
    script = (
        "import sys; from cohpipe.cli.main import cohpipe;"
        "cohpipe(['train', '--help'], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    text = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert ",".join(HEADS) in "".join(text.split())


@pytest.mark.parametrize("name", HEADS)
def test_every_head_and_its_settings_are_in_the_manual(name):
    manual = (ROOT / "docs/heads.md").read_text("utf-8")
    own = HEADS[name].Settings.__dataclass_fields__
    assert [each for each in (name, *own) if f"`{each}`" not in manual] == []
