"""Scorer files of format 1, and a `links` run with its cache. Never write these fixtures again."""

import json
import shutil
from pathlib import Path

import pytest

import cohpipe
from cohpipe.corpora.demo import demo_rows
from cohpipe.encoding.packed import PackedForward
from cohpipe.pipeline.steps.parts import PartsStep

FIXTURE = Path(__file__).parent / "fixtures" / "scorer-format-1"
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())
EXACT = {"precision": "float32"}


@pytest.mark.parametrize("scorer", EXPECTED["scorers"])
def test_a_scorer_gives_the_scores_and_faults_that_it_gave(scorer):
    shutil.copy(FIXTURE / "own.safetensors", ".")
    for text, then in zip(EXPECTED["texts"], EXPECTED["scorers"][scorer], strict=True):
        found = cohpipe.explain(text, scorer=scorer, settings=EXACT)
        assert found.prediction == pytest.approx(then["score"], abs=1e-3)
        assert found.parts == pytest.approx(then["parts"], abs=1e-3)
        assert [[each.sentence, each.kind] for each in found.faults] == then["faults"]


@pytest.mark.parametrize("raised", [0, 1])
def test_the_run_scores_as_it_did_even_after_the_step_has_a_new_version(monkeypatch, raised):
    monkeypatch.setattr(PartsStep, "version", PartsStep.version + raised)
    scorer = cohpipe.load(shutil.copytree(FIXTURE / "run", "run"), cache="empty")
    assert scorer.score(EXPECTED["texts"]) == pytest.approx(EXPECTED["run"], abs=5e-3)


def test_cached_verdicts_serve_with_no_encoder(monkeypatch):
    texts = [row["text"] for row in demo_rows()[:4]]
    options = {"recipe": "tiny", "scorer": "tiny-1", "settings": EXACT | {"rules": 2}}
    afresh = cohpipe.score(texts, cache="empty", **options)
    monkeypatch.delattr(PackedForward, "__call__")
    cached = cohpipe.score(texts, cache=shutil.copytree(FIXTURE / "cache", "cache"), **options)
    assert cached == pytest.approx(afresh, abs=1e-3)
