"""A run of two traits in format 2. Never write this fixture again."""

import json
import shutil
from pathlib import Path

import pytest

import cohpipe
from cohpipe.runs.run import open_runs


def test_the_run_opens_whole_and_scores_as_it_did():
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-2", ".", dirs_exist_ok=True)
    runs = open_runs(Path("run"))
    assert [(run.record.label, len(set(run.clusters) - {-1})) for run in runs] == [
        ("label", 12),
        ("level", 12),
    ]
    expected = json.loads(Path("expected.json").read_text())
    found = cohpipe.load("run", cache="empty").predict([each["text"] for each in expected])
    for each, own in zip(found, expected, strict=True):
        scores = {name: trait.score for name, trait in each.traits.items()}
        assert scores == pytest.approx(own["scores"], abs=5e-3)
        assert [flag for flag in each.flags if flag != "a training text"] == own["flags"]
