"""A cache and a run as the first release wrote them. Never write these fixtures again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.run import Run
from cohpipe.scoring.ensemble import Choice, Ensemble
from cohpipe.store.keys import document_key
from cohpipe.store.step_store import StepStore
from tests.support.commands import cli


@pytest.fixture
def expected():
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", ".", dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())


def test_the_stored_models_give_the_stored_predictions_from_the_stored_features(expected):
    assert cli("cache", "verify") == {"shards": 4, "damaged": []}
    run, records = Run("run"), {}
    run.verify()
    for step, key in run.record.keys.items():
        store = StepStore(Path("cache"), step, key)
        store.refresh()
        records[step] = store.read([document_key(text) for text in expected["texts"]])
    assert records["split"][0]["sentences"].tolist() == [[0, 18], [19, 44], [45, 58]]
    assert records["parse"][0]["entities"][0] == "kettle"
    assert len(records["encode"][0]["states"]) == records["encode"][0]["lengths"].sum()
    table = run.predictions
    for fold in (0, 1):
        ensemble = Ensemble(run, HEADS["entity"], Choice("all", ((fold, 0),)), "cpu")
        found = np.array([each.score for each in ensemble.predict(records["pool"])])
        own = table["fold"] == fold
        np.testing.assert_allclose(
            found[table["document"][own]], table["prediction"][own], atol=1e-4
        )


@pytest.mark.filterwarnings("ignore:.*a training text")
def test_the_run_scores_new_text_as_it_did(expected):
    scores = cohpipe.load("run", cache="empty").score(expected["texts"])
    assert scores == pytest.approx(expected["scores"], abs=5e-3)


def test_todays_keys_find_the_cache(expected):
    """With the splitter's and the tagger's versions of constraints.txt, which are in the keys."""
    done = cohpipe.preprocess(expected["texts"], recipe="tiny", layers=[1], settings={"rules": 1})
    assert [step.computed for step in done.steps.values()] == [0, 0, 0, 0]


def test_the_command_that_made_the_run_finds_it_finished_on_rules_1(expected):
    labels = Run("run").documents["label"].tolist()
    options = {"recipe": "tiny", "layers": [1], "settings": {"width": 4, "rules": 1}, "out": "run"}
    result = cohpipe.train(expected["texts"], labels, folds=2, seeds=1, epochs=2, **options)
    assert result.bundles_trained == 0
