"""Runs in format 3: of a score and classes with no order, and of an own head. Never write these
fixtures again."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import cohpipe
from cohpipe.runs.run import open_runs

FIXTURES = Path(__file__).parent / "fixtures"


def test_the_run_opens_whole_and_grades_as_it_did():
    shutil.copytree(FIXTURES / "format-3", ".", dirs_exist_ok=True)
    assert [run.record.unordered for run in open_runs(Path("run"))] == [(1,), (1,)]
    expected = json.loads(Path("expected.json").read_text())
    found = cohpipe.load("run", cache="empty").predict([each["text"] for each in expected])
    for each, own in zip(found, expected, strict=True):
        scores = {name: trait.score for name, trait in each.traits.items()}
        assert scores == pytest.approx(own["scores"], abs=5e-3)
        assert {name: trait.grade for name, trait in each.traits.items()} == own["grades"]
        assert list(each.flags) == own["flags"]


@pytest.mark.filterwarnings("ignore:.*training texts")
def test_a_run_of_an_own_head_with_rounded_and_shared_weights_scores_as_it_did(monkeypatch):
    shutil.copytree(FIXTURES / "format-3-own-head", ".", dirs_exist_ok=True)
    Path("stored.py").write_text("# Edited.\n" + Path("stored.py").read_text())
    monkeypatch.setattr(sys, "path", [*sys.path])
    expected = json.loads(Path("expected.json").read_text())
    found = cohpipe.load("run", head="stored:Stored", cache="empty").score([*expected])
    assert list(found) == pytest.approx([*expected.values()], abs=1e-4)
