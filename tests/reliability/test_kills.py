"""A file is written aside, so its name matches one event: the one just before it is renamed."""

import shutil
from contextlib import chdir

import pytest

from tests.support.caches import DOCUMENTS, PER_SHARD, flip, outcome
from tests.support.commands import invoke
from tests.support.processes import Job, Kill
from tests.support.recovery import kill_and_recover


def test_preprocess_killed_between_a_shard_and_its_manifest(reference, workdir):
    kill = Kill(3, "encode/*/shard-*.json")
    kept = kill_and_recover(reference, "preprocess", workdir / "cache", kill)
    assert kept == {
        "split": DOCUMENTS,
        "parse": DOCUMENTS,
        "encode": 3 * PER_SHARD,
        "pool": 3 * PER_SHARD,
    }


@pytest.mark.parametrize(
    ("kill", "bundles"),
    [
        (Kill(0, "run.json"), 0),
        (Kill(1, "models/*.safetensors"), 2),
        (Kill(0, "result.json"), 6),
        (Kill(7 * 3 - 1, "run/*"), 6),  # seven files, with three events each
    ],
    ids=["claiming the folder", "in a model", "before the result", "after the result"],
)
def test_train_killed(reference, workdir, kill, bundles):
    assert kill_and_recover(reference, "train", workdir / "run", kill)["bundles"] == bundles


def test_finetune_killed_goes_on_from_its_last_epoch(reference, workdir):
    kill = Kill(2, "bundles/group0-fold1-*.safetensors")
    kept = kill_and_recover(reference, "finetune", workdir / "run", kill)
    assert kept == {"bundles": 1, "epochs": 2}


@pytest.fixture(scope="module")
def stopped(reference, tmp_path_factory):
    """A fine-tuning run with one finished fold, and one that has a checkpoint."""
    run = tmp_path_factory.mktemp("stopped") / "run"
    kill = Kill(1, "bundles/group0-fold1-*.safetensors")
    with chdir(run.parent), Job(*reference.arguments("finetune", run), watch=kill) as job:
        job.wait()
    return run


@pytest.mark.parametrize(
    "pattern", ["bundles/*.safetensors", "bundles/*.json", "models/*.safetensors"]
)
def test_what_is_damaged_in_a_stopped_run_is_trained_again(reference, stopped, workdir, pattern):
    command = reference.arguments("finetune", shutil.copytree(stopped, "run"))
    [path] = (workdir / "run").glob(pattern)
    flip(path)
    assert invoke(*command).exit_code == 0
    assert outcome("run") == outcome(reference.run("finetune"))
