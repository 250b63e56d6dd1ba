"""The example in docs/own-head.md, run as the page gives it."""

import csv
import importlib
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.commands import cli, invoke, refusal, write_csv

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "own-head.md").read_text(encoding="utf-8")
SOURCE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
COMMANDS = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
TRAIN, PREDICT, REPRODUCE = (shlex.split(line)[1:] for line in COMMANDS)


@pytest.fixture
def quick(workdir, rows, small, tmp_path_factory, monkeypatch):
    """Lays out the page's files, and gives the flags that make its commands quick."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("COHPIPE_CACHE", str(tmp_path_factory.getbasetemp() / "own-head-cache"))
    single = {"id": "single", "text": "One sentence stands alone here.", "label": 1}
    write_csv(workdir / "essays.csv", [*rows[:23], single])
    save(SOURCE)
    yield ["--recipe", small, "--folds", 2, "--seeds", 2, "--epochs", 1]
    sys.modules.pop("drift", None)


def save(source):
    """Writes the module as a new process would find it."""
    Path("drift.py").write_text(source, encoding="utf-8")
    sys.modules.pop("drift", None)
    importlib.invalidate_caches()


def test_the_example_trains_stacked_and_predicts(quick):
    result = invoke(*TRAIN, *quick)
    assert result.exit_code == 0, result.output
    assert "sentence window" in result.stdout
    assert "cannot be stacked" not in result.stderr
    assert cli(*PREDICT)["documents"] == 24
    with Path("scores.csv").open(encoding="utf-8") as file:
        assert len({float(row["prediction"]) for row in csv.DictReader(file)}) > 1


def test_the_example_gets_a_row_that_shares_its_run_with_train(quick):
    row = cli(*REPRODUCE, *quick)["rows"][-1]
    assert (row["name"], row["status"], row["published"]) == ("drift:Drift", "trained", None)
    plain = cli(*TRAIN[:-2], *quick)
    assert (plain["run"], plain["bundles_trained"]) == (row["run"], 0)


def test_an_edit_gives_a_new_run_and_the_old_one_refuses_it(quick):
    before = cli(*TRAIN[:-2], *quick)["run"]
    save(SOURCE.replace(".abs()", ".square()"))
    assert cli(*TRAIN[:-2], *quick)["run"] != before
    assert "is not the one" in refusal("predict", before, *PREDICT[2:])


def test_a_run_alone_imports_nothing(quick):
    cli(*TRAIN, *quick)
    save(f"{SOURCE}\nopen('imported', 'w').close()\n")
    assert "--head drift:Drift" in refusal("predict", "runs/drift", "--corpus", "essays.csv")
    cli("compare", "runs/drift", "runs/drift")
    assert "drift" not in sys.modules
    assert not Path("imported").exists()


def test_a_head_that_cannot_be_stacked_trains_singly(quick):
    save(SOURCE.replace("real.sum(1).clamp_min(1)", "max(real.sum().item(), 1)"))
    result = invoke(*TRAIN, *quick)
    assert result.exit_code == 0, result.output
    assert "cannot be stacked" in result.stderr


def test_a_wrong_added_head_is_refused_before_any_row_trains(quick):
    assert "cannot be imported" in refusal(*REPRODUCE[:-1], "drift:Missing", *quick)
    assert not Path("runs").exists()
