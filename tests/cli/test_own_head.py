"""The example in docs/own-head.md, run as the page gives it."""

import csv
import importlib
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.run import Run
from tests.support.commands import cli, invoke, refusal, write_csv

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "own-head.md").read_text(encoding="utf-8")
SOURCE, _, ASKS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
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
    assert "gives other outputs" in refusal("predict", before, *PREDICT[2:])


def test_an_edit_is_refused_only_if_it_changes_the_weights_or_the_scores(quick):
    cli(*TRAIN, *quick)
    cli(*PREDICT)
    scores = Path("scores.csv").read_bytes()
    save(SOURCE.replace("# 0 for one sentence", "# tidied").replace("steps", "moves"))
    cli(*PREDICT)
    assert Path("scores.csv").read_bytes() == scores
    for old, new, cause in [
        ("2 * width", "3 * width", "head.linear.weight is [1, 96] in the head, and [1, 64] in"),
        ("self.linear", "self.last", "no longer fits"),
        ('window = "sentence"', 'start_extras = ("graph",)', "no longer fits"),
        ("[:, 1:] - batch.sentences[:, :-1]", "[:, 1:] - batch.sentences[:, :1]", "other outputs"),
        ("batch.document", "batch.foci", "other outputs"),
    ]:
        save(SOURCE.replace(old, new))
        assert cause in refusal(*PREDICT), new


@pytest.mark.filterwarnings("ignore:.*a training text")
def test_own_inputs_reach_training_and_scoring_alike(quick, rows):
    source = ASKS.replace("Asks", "Drift").replace(
        "    inputs =",
        '    start_extras = ("own_document",)\n'
        "    own_document = OwnInput(lambda text, _: text.count(','))\n    inputs =",
    )
    save(source)
    assert cli("check-head", "drift:Drift")["checks"][-1]["status"] == "passed"
    run = Run(cli(*TRAIN, *quick)["run"])
    commas = [row["text"].count(",") for row in rows[:23]] + [0]
    mean = np.mean([commas[at] for at in run.part("all", 0, "train")])
    assert run.weights("all", 0, 0)["start_mean"][-2] == pytest.approx(mean)  # then the length
    table = run.predictions
    own = (table["fold"] == 0) & (table["seed"] == 0) & (table["document"] < 23)
    scorer = cohpipe.load(run.folder, head="drift:Drift")
    scores = scorer.score([rows[at]["text"] for at in table["document"][own]], fold=0)
    np.testing.assert_allclose(scores, table["prediction"][own], atol=1e-5)
    save(source.replace('"?"', '"."'))
    assert "other own_sentences" in refusal(*PREDICT)
    save(source.replace("text.count(',')", "1 / (len(_) - 1)"))
    assert re.search(r"essays.csv.*ZeroDivisionError", refusal(*TRAIN[:-2], *quick))


def test_a_frozen_table_is_stored_once_and_tied_weights_load(quick):
    more = (
        "self.register_buffer('table', torch.arange(50_000.0), persistent=False)\n"
        "        self.twin = self.linear = nn"
    )
    save(SOURCE.replace("self.linear = nn", more))
    run = Run(cli(*TRAIN, *quick, "--set", "keep=all")["run"])
    assert run.weights("all", 1, 1)["head.table"].tolist() == list(range(50_000))
    assert sum(each.stat().st_size for each in run.folder.glob("models/*")) < 220_000
    assert cli(*PREDICT)["documents"] == 24
    next(run.folder.glob("models/shared-*")).unlink()
    assert "is missing" in refusal(*PREDICT)


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("", "", []),
        (".clamp_min(1)", "", ["outputs"]),
        ("2 * width, outputs", "2 * width, 1", ["outputs"]),
        ("[batch.document,", "[batch.document - batch.document.mean(0),", ["batch", "padding"]),
        ("(steps * real)", "steps", ["padding"]),
        (
            "return self.linear(",
            "return (0 * self.linear.bias).sqrt() + self.linear(",
            ["gradients"],
        ),
        (
            "nn.Dropout(protocol.dropout)",
            "torch.randn(2 * width).add",
            ["saving", "stacked seeds"],
        ),
    ],
)
def test_check_head_names_what_is_wrong(quick, old, new, failed):
    save(SOURCE.replace(old, new))
    result = invoke("check-head", "drift:Drift", "--json")
    checks = json.loads(result.stdout)["checks"]
    assert [each["name"] for each in checks if each["status"] == "failed"] == failed
    assert result.exit_code == bool(failed)


@pytest.mark.parametrize("name", HEADS)
def test_every_shipped_head_passes_the_checks(name):
    assert cli("check-head", name)["passed"]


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
