from dataclasses import replace

import numpy as np
import pytest

from cohpipe.corpora.demo import demo_texts
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.plan import make_plan
from cohpipe.pipeline.runner import Pipeline
from cohpipe.settings.loading import load_recipe

TEXT = demo_texts()[0]


def pipeline_of(small, ordered=False, **settings):
    plan = make_plan(load_recipe(small, None, settings), None, "cpu")
    return Pipeline(replace(plan, ordered=ordered), "cpu", write=False)


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("foci", ["noun-phrase", "subword", "preferred-centre"])
def test_pooled_features_follow_from_the_stored_states(small, foci):
    pipeline = pipeline_of(small, foci=foci, np_words=2)
    [split], [parse], [encoded], [pooled] = (
        pipeline.get(step, [Item(TEXT)]) for step in ("split", "parse", "encode", "pool")
    )
    states, offsets = encoded["states"].astype(np.float32), encoded["offsets"]

    def inside(start, end):
        return [at for at, (a, b) in enumerate(offsets) if a < end and b > start]

    def candidates(start, end):
        words = [at for at in inside(start, end) if TEXT[slice(*offsets[at])].isalnum()]
        if foci == "subword":
            return states[words]
        if foci == "preferred-centre":
            return [states[max(words, key=lambda at: encoded["attention"][at])]]
        short = parse["phrases"][parse["lengths"] <= 2]
        return [states[inside(a, b)].mean(0) for a, b in short if start <= a < end]

    sentences = [states[inside(*span)].mean(0) for span in split["sentences"]]
    np.testing.assert_allclose(pooled["sentences"], sentences, atol=2e-3)
    np.testing.assert_allclose(pooled["document"][0], np.mean(sentences, 0), atol=1e-5)
    assert (pooled["last_states"] == states[[inside(*s)[-1] for s in split["sentences"]]]).all()
    own_links = np.flatnonzero(~pooled["carried"])
    assert len(own_links) >= 3
    for link in own_links:
        left, right = (candidates(*span) for span in split["sentences"][link : link + 2])
        best = max(((a, b) for a in left for b in right), key=lambda pair: cosine(*pair))
        np.testing.assert_allclose(pooled["foci"][link], np.mean(best, 0), atol=2e-3)


def test_a_permutation_equals_a_text_written_in_that_order(small):
    plain, ordered = pipeline_of(small), pipeline_of(small, ordered=True)
    sentences = [TEXT[a:b] for a, b in plain.get("split", [Item(TEXT)])[0]["sentences"]]
    order = tuple(np.random.default_rng(0).permutation(len(sentences)).tolist())
    [expected] = plain.get("pool", [Item(" ".join(sentences[at] for at in order))])
    [found] = ordered.get("pool", [Item(TEXT, order=order)])
    for name in ("sentences", "foci", "last_states", "edges", "grid", "graph", "length"):
        np.testing.assert_allclose(found[name], expected[name], atol=2e-3)


def test_each_distinct_window_of_the_permutations_is_encoded_once(small):
    pipeline, seen = pipeline_of(small, ordered=True), []
    forward = pipeline.encoder.forward
    pipeline.encoder.forward = lambda windows: seen.extend(windows) or forward(windows)
    text = "The dog ran. A cat slept. Rain fell."
    pipeline.get("pool", [Item(text, order=order) for order in [(0, 1, 2), (2, 0, 1), (1, 2, 0)]])
    assert len(seen) == 3  # of the six pairs, only (0, 1), (1, 2) and (2, 0) differ


def test_a_repeated_sentence_adds_nothing_to_the_length(small):
    text = "The dog ran home. It slept."  # eight words, with the full stops
    once, twice = pipeline_of(small).get("pool", [Item(text), Item(f"{text} {text}")])
    assert once["length"].item() == twice["length"].item() == pytest.approx(np.log(9))
