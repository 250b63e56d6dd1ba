"""Coreference: the rewriting by hand-made chains, and Stanza's resolver with a random model."""

from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cohpipe
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.plan import make_plan
from cohpipe.pipeline.runner import Pipeline
from cohpipe.runs.run import Run
from cohpipe.settings.loading import load_recipe
from cohpipe.text import coreference
from cohpipe.text.coreference import Resolver, Rewritten, replacements
from tests.support.caches import corpus_flags
from tests.support.commands import cli, computed, refusal
from tests.support.small_models import WORD, make_coreference


@pytest.fixture(scope="module")
def model(tmp_path_factory, bert):
    return make_coreference(tmp_path_factory.mktemp("coreference"), bert)


def spans(text, *phrases):
    return [(text.index(phrase), text.index(phrase) + len(phrase)) for phrase in phrases]


@pytest.mark.parametrize(
    ("text", "chains", "expected"),
    [
        ("Ann ran. She fell.", [["Ann", "She"]], "Ann ran. Ann fell."),
        ("As she ran, Ann fell.", [["she", "Ann"]], "As Ann ran, Ann fell."),
        ("We ran. Rain hit us.", [["We", "us"]], "We ran. Rain hit us."),
        ("Al has Rex. His dog ran.", [["Al", "His"], ["Rex", "His dog"]], "Al has Rex. Rex ran."),
        ("A man and his son ran.", [["A man and his son", "his"]], "A man and his son ran."),
    ],
    ids=["pronoun", "pronoun-first", "only-pronouns", "nested", "inside-its-main-mention"],
)
def test_mentions_are_replaced_by_the_main_one(text, chains, expected):
    found = np.array(replacements(text, [spans(text, *c) for c in chains]), int).reshape(-1, 4)
    assert Rewritten(text, found[:, :2], found[:, 2:]).text == expected


def test_the_encoder_reads_the_rewritten_text_and_spans_stay_in_the_given_one(
    small, model, monkeypatch
):
    def pooled(text, **settings):
        plan = make_plan(load_recipe(small, None, settings), None, "cpu")
        return Pipeline(plan, "cpu", write=False).get("pool", [Item(text)])[0]

    text = "The old dog ran. It slept."
    monkeypatch.setattr(Resolver, "__call__", lambda *_: [spans(text, "The old dog", "It")])
    found = pooled(text, coreference=True, coreference_model=model)
    expected = pooled("The old dog ran. The old dog slept.")
    for name in ("sentences", "foci"):
        np.testing.assert_allclose(found[name], expected[name], atol=2e-3)
    assert found["focus_spans"].reshape(2, 2).tolist() == [[0, 11], [17, 19]]
    assert found["sentence_spans"].tolist() == [[0, 16], [17, 26]]


@pytest.mark.parametrize("text", ["Go", "a \u200b b [SEP] c \ud800 d " * 3, "the dog ran " * 45])
def test_the_resolver_takes_any_words_and_keeps_chains_within_a_section(model, text, monkeypatch):
    monkeypatch.setattr(coreference, "SECTION_WORDS", 100)
    words = [word.span() for word in WORD.finditer(text)]
    chains = Resolver(Path(model), "cpu")(text, [words])
    assert bool(chains) == (text != "Go")
    for chain in chains:
        assert all(a < b for a, b in pairwise(chain))
        starts = [[start for start, _ in words].index(start) for start, _ in chain]
        assert len({start // 100 for start in starts}) == 1


def test_entity_trains_on_it_and_predicts_as_it_was_tested(rows, small, model, workdir):
    flags = [*corpus_flags(workdir, rows[:12], small), "--folds", 2, "--epochs", 1, "--seeds", 1]
    plain = cli("train", *flags)
    flags += ["--set", "coreference=true", "--set", f"coreference_model={model}"]
    result = cli("train", *flags)
    assert computed(result) == {"split": 0, "parse": 0, "coreference": 12, "encode": 12, "pool": 12}
    assert "coreference" not in plain["steps"]
    table, other = Run(result["run"]).predictions, Run(plain["run"]).predictions
    assert np.abs(table["prediction"] - other["prediction"]).max() > 0.01
    tested = (table["fold"] == 0) & (table["part"] == "test")
    texts = [rows[at]["text"] for at in table["document"][tested]]
    scores = cohpipe.load(result["run"], cache="empty").score(texts, fold=0)
    np.testing.assert_allclose(scores, table["prediction"][tested], atol=5e-3)


def test_a_missing_or_damaged_model_says_what_to_do(essays, small, workdir, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(workdir))
    flags = ["--corpus", essays, "--recipe", small, "--set", "coreference=true"]
    assert "--set coreference_model=FILE" in refusal("preprocess", *flags)
    with pytest.raises(CohpipeError, match=r"Cannot load .*essays\.csv as a Stanza coreference"):
        Resolver(essays, "cpu")


def test_a_mention_with_no_words_is_passed_over(model):
    resolver, text = Resolver(Path(model), "cpu"), "Ann ran and she fell"
    clusters = [[(0, 1), (2, 2), (3, 4)], [(4, 2), (1, 2)], [(0, 0), (5, 5)]]
    resolver._model.run = lambda _: SimpleNamespace(span_clusters=clusters)
    assert resolver(text, [[word.span() for word in WORD.finditer(text)]]) == [[(0, 3), (12, 15)]]
