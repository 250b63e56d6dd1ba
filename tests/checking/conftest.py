import json
from pathlib import Path

import pytest

from cohpipe.ready.calibration import Calibration
from tests.support.commands import invoke
from tests.support.scorers import random_weights, saved


@pytest.fixture(scope="session")
def blunt(tmp_path_factory, bert):
    """A scorer that reports every connective and every pronoun, so its faults are known."""
    surely = Calibration((0.0, 5.0), 0.25)
    weights = random_weights(bert, {"reference": surely, "connective": surely})
    return saved(weights, tmp_path_factory.mktemp("scorer") / "blunt.safetensors")


@pytest.fixture
def run(blunt):
    def run(*arguments, stdin=None):
        flags = ["--scorer", blunt, "--set", "precision=float32"]
        return invoke("check", *arguments, *flags, stdin=stdin)

    return run


@pytest.fixture
def found(run):
    """The JSON of a check in which nothing fails."""

    def found(*arguments, stdin=None):
        result = run(*arguments, "--format", "json", stdin=stdin)
        value = json.loads(result.stdout)
        assert result.exit_code == bool(value["faults"]), result.stderr
        return value

    return found


@pytest.fixture
def write():
    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())
        return name

    return write
