"""Stopping a command, running it again, and holding the result against an undisturbed one."""

import json
import re
import shutil
import signal
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safetensors.numpy import load

from tests.support.caches import (
    DOCUMENTS,
    STEPS,
    TRAINING,
    TUNING,
    contents,
    outcome,
    stored,
)
from tests.support.commands import cli, computed, invoke
from tests.support.processes import Job

OPTIONS = {"preprocess": (), "train": TRAINING, "finetune": TUNING}


@dataclass(frozen=True)
class Undisturbed:
    """One process's cache and runs of a small corpus, each made when it is first asked for."""

    folder: Path
    flags: tuple
    few: tuple  # the flags of half of the corpus, as fine-tuning is slow

    @property
    def cache(self):
        if not (self.folder / "cache").exists():
            cli("preprocess", *self.flags, "--cache", self.folder / "cache")
        return self.folder / "cache"

    def run(self, command="train"):
        if not (self.folder / command).exists():
            cli(*self.arguments(command, self.folder / command))
        return self.folder / command

    def arguments(self, command, target):
        """The command that fills `target`: a cache for preprocess, else a run."""
        if command == "preprocess":
            return [command, *self.flags, "--cache", target]
        flags = self.few if command == "finetune" else self.flags
        return [command, *flags, *OPTIONS[command], "--cache", self.cache, "--out", target]

    def copy_cache(self, target="cache"):
        return Path(shutil.copytree(self.cache, target)).resolve()


def kill_and_recover(reference, command, target, kill):
    with Job(*reference.arguments(command, target), watch=kill) as job:
        assert job.wait() == -signal.SIGKILL, job.stderr
    return recover(reference, command, target)


def recover(reference, command, target):
    """Run the command again: it must do just what is not on the disk, and end as the reference.

    Gives what had been kept: documents by step, or the numbers of bundles and of epochs.
    """
    if command == "preprocess":
        kept = stored(target)
        report = cli(*reference.arguments(command, target))
        assert computed(report) == {step: DOCUMENTS - kept[step] for step in STEPS}
        assert contents(target) == _contents(reference.cache)
        assert cli("cache", "verify", "--cache", target)["damaged"] == []
        return kept
    finished = (target / "result.json").exists()
    bundles = len([*target.glob("bundles/*.json")])
    epochs = [
        _epochs(path)
        for path in target.glob("bundles/*.safetensors")
        if not path.with_suffix(".json").exists()
    ]
    result = invoke(*reference.arguments(command, target), "--json")
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert report["bundles_trained"] == (0 if finished else report["bundles"] - bundles)
    if command == "finetune":
        trained = re.findall(r"epoch \d+: validation", result.stderr)
        each = TUNING[TUNING.index("--epochs") + 1]
        assert len(trained) == report["bundles_trained"] * each - sum(epochs)
    assert outcome(target) == outcome(reference.run(command))
    assert _names(target) == _names(reference.run(command))
    return {"bundles": bundles, "epochs": sum(epochs)}


_contents = cache(contents)


def _epochs(checkpoint):
    tensors = load(checkpoint.read_bytes()[:-64])  # its checksum comes last
    return len(json.loads(tensors["progress"].tobytes())["epochs"])


def _names(run):
    return sorted(str(path.relative_to(run)) for path in run.rglob("*"))
