"""A run in format 3, of a score and of classes with no order. Never write this fixture again."""

import json
import shutil
from pathlib import Path

import pytest

import cohpipe
from cohpipe.runs.run import open_runs


def test_the_run_opens_whole_and_grades_as_it_did():
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-3", ".", dirs_exist_ok=True)
    assert [run.record.unordered for run in open_runs(Path("run"))] == [(1,), (1,)]
    expected = json.loads(Path("expected.json").read_text())
    found = cohpipe.load("run", cache="empty").predict([each["text"] for each in expected])
    for each, own in zip(found, expected, strict=True):
        scores = {name: trait.score for name, trait in each.traits.items()}
        assert scores == pytest.approx(own["scores"], abs=5e-3)
        assert {name: trait.grade for name, trait in each.traits.items()} == own["grades"]
        assert list(each.flags) == own["flags"]
