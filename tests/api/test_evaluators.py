"""The recipes of docs/evaluators.md, against stand-ins for the little that they import."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import cohpipe
from cohpipe.scoring.loading import load_untrained
from cohpipe.scoring.untrained import UntrainedScorer
from tests.support.manual import python_under

pytestmark = pytest.mark.usefixtures("one_cache")

SOUND = "The river rose in the night. By morning it had covered the road to the village."
LOOPING = f"{SOUND} The river rose in the night."


def deepeval(names, text):
    metric = names["Coherence"](threshold=0.6)
    asyncio.run(metric.a_measure(SimpleNamespace(actual_output=text)))
    assert metric.success == (metric.score >= 0.6)
    return metric.score, metric.reason


def promptfoo(names, text):
    found = names["get_assert"](text, {"config": {"threshold": 0.6}})
    assert found["pass"] == (found["score"] >= 0.6)
    return found["score"], found["reason"]


def inspect(names, text):
    state = SimpleNamespace(output=SimpleNamespace(completion=text))
    found = asyncio.run(names["coherence"]()(state, None))
    return found.value, found.explanation


def trl(names, text):
    logged, chat = {}, [{"role": "assistant", "content": text}]
    rewards = names["coherence"](prompts=[], completions=[text, chat], log_extra=logged.__setitem__)
    assert rewards[0] == rewards[1]
    return rewards[1], logged["coherence_reason"][1]


@pytest.mark.parametrize(
    ("heading", "call"),
    [("deepeval", deepeval), ("promptfoo", promptfoo), ("Inspect", inspect), ("TRL", trl)],
)
def test_a_recipe_gives_the_score_with_its_faults_and_0_for_no_prose(heading, call, monkeypatch):
    stand_in = SimpleNamespace(
        BaseMetric=object,
        Score=SimpleNamespace,
        mean=list,
        stderr=list,
        scorer=lambda metrics: lambda factory: factory,
    )
    for name in ("deepeval.metrics", "inspect_ai.scorer"):
        monkeypatch.setitem(sys.modules, name, stand_in)
    names, code = {}, python_under("evaluators.md", heading)
    exec(code, names)
    assert len([line for line in code.splitlines() if line]) <= 20
    score, reason = call(names, LOOPING)
    assert score == cohpipe.score(LOOPING)[0] < call(names, SOUND)[0]
    assert "Sentence 3, repeat: " in reason
    for text in ("", "Yes.", "```\nx = 1\n```", "\x00\x01\ud800"):
        score, reason = call(names, text)
        assert (score, reason[:12]) == (0, "Not scored: ")


def test_threads_load_one_model_and_get_the_scores_of_one_caller(rows, monkeypatch):
    texts, loads = [each["text"] for each in rows[:8]], []
    alone = cohpipe.score(texts, recipe="tiny")
    load_untrained.cache_clear()
    load = UntrainedScorer.__init__
    monkeypatch.setattr(UntrainedScorer, "__init__", lambda *own: loads.append(load(*own)))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda text: cohpipe.explain(text, recipe="tiny").prediction, texts))
    assert (found, len(loads)) == (alone, 1)
