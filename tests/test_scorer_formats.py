"""Scorers of each format with their caches, and a `links` run. Never write these fixtures again."""

import json
import shutil
from pathlib import Path

import pytest

import cohpipe
from cohpipe.corpora.demo import demo_rows
from cohpipe.encoding.packed import PackedForward
from cohpipe.pipeline.steps.parts import PartsStep

FIXTURES = {n: Path(__file__).parent / "fixtures" / f"scorer-format-{n}" for n in (1, 2)}
EXPECTED = {n: json.loads((folder / "expected.json").read_text()) for n, folder in FIXTURES.items()}
SCORERS = [(n, scorer) for n, expected in EXPECTED.items() for scorer in expected["scorers"]]
EXACT = {"precision": "float32"}


@pytest.mark.parametrize(("version", "scorer"), SCORERS)
def test_a_scorer_gives_the_scores_and_faults_that_it_gave(version, scorer):
    shutil.copy(FIXTURES[1] / "own.safetensors", ".")
    expected = EXPECTED[version]
    for text, then in zip(expected["texts"], expected["scorers"][scorer], strict=True):
        found = cohpipe.explain(text, scorer=scorer, settings=EXACT)
        assert found.prediction == pytest.approx(then["score"], abs=1e-3)
        assert found.parts == pytest.approx(then["parts"], abs=1e-3)
        assert [[each.sentence, each.kind] for each in found.faults] == then["faults"]


@pytest.mark.parametrize("raised", [0, 1])
def test_the_run_scores_as_it_did_even_after_the_step_has_a_new_version(monkeypatch, raised):
    monkeypatch.setattr(PartsStep, "version", PartsStep.version + raised)
    scorer = cohpipe.load(shutil.copytree(FIXTURES[1] / "run", "run"), cache="empty")
    assert scorer.score(EXPECTED[1]["texts"]) == pytest.approx(EXPECTED[1]["run"], abs=5e-3)


@pytest.mark.parametrize(("version", "rules"), [(1, 2), (2, 3)])
def test_cached_verdicts_serve_with_no_encoder(monkeypatch, version, rules):
    texts = [row["text"] for row in demo_rows()[:4]]
    options = {"recipe": "tiny", "scorer": f"tiny-{version}", "settings": EXACT | {"rules": rules}}
    afresh = cohpipe.score(texts, cache="empty", **options)
    monkeypatch.delattr(PackedForward, "__call__")
    stored = shutil.copytree(FIXTURES[version] / "cache", "cache")
    cached = cohpipe.score(texts, cache=stored, **options)
    assert cached == pytest.approx(afresh, abs=1e-3)
