"""What holds of a ready scorer whatever its weights, shown with random ones."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModel

import cohpipe
from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.packed import PackedForward
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.parts import PartsStep
from cohpipe.ready import scorer as scoring
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.verdict import Verdict
from cohpipe.reports.explain_page import explain_page
from cohpipe.settings.loading import load_recipe
from tests.ready.passages import ODD, RUN_ON, plain, prose_of
from tests.support.commands import cli, computed, write_csv
from tests.support.scorers import ALWAYS, random_weights, saved


@pytest.fixture(scope="module")
def scorer(bert, tmp_path_factory):
    return saved(random_weights(bert), tmp_path_factory.mktemp("scorer") / "own.safetensors")


@pytest.fixture(scope="module")
def encoder(small):
    return Encoder(load_recipe(small, None, {}), "cpu")


@pytest.fixture
def encoded(monkeypatch):
    """The windows that any encoder has read."""
    seen, forward = [], PackedForward.__call__

    def counting(self, windows, *more, **options):
        seen.extend(windows)
        return forward(self, windows, *more, **options)

    monkeypatch.setattr(PackedForward, "__call__", counting)
    return seen


def corpus_of(texts):
    Path("a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return "a.jsonl"


@pytest.mark.parametrize("trainable", [False, True])  # the packed forward pass, and the model's own
def test_attention_to_each_region_matches_a_plain_loop(small, bert, trainable):
    encoder = Encoder(load_recipe(small, None, {}), "cpu", trainable=trainable)
    window = [(40, 41), (42, 43, 44), (45,), (46, 47), (48, 49)]
    found = dict(in_context(encoder, [window[:2], window]))[1]
    ids = [*encoder.tokenizer.prefix, *range(40, 50), *encoder.tokenizer.suffix]
    model = AutoModel.from_pretrained(bert, attn_implementation="eager").eval()
    with torch.no_grad():
        output = model(torch.tensor([ids]), output_attentions=True, output_hidden_states=True)
    regions = [[1, 2], [3, 4, 5], [7, 8], [9, 10], [0], [11]]  # seen from the third sentence
    heads = [head for layer in output.attentions[:2] for head in layer[0]]
    sums = [float(head[6, region].sum()) ** 0.5 for head in heads for region in regions]
    assert found[5] == pytest.approx([*output.hidden_states[2][0, 6].tolist(), *sums], abs=5e-3)


def test_any_text_gets_a_score_or_a_reason_and_spans_within_its_sentences(scorer, small):
    texts = {**ODD, "empty": "", "code only": "```\nx = 1\n```", "invisible": "\u200b\xad\x00"}
    flags = ["--corpus", corpus_of(texts.values()), "--recipe", small, "--scorer", scorer]
    found = dict(zip(texts, cli("explain", *flags, "--out", "a.html")["documents"], strict=True))
    unscored = {name for name, each in found.items() if each["prediction"] is None}
    assert unscored >= {"empty", "code only", "one word", "one sentence", "headings only"}
    assert unscored.isdisjoint({"a run of clauses", "markup", "other scripts", "Turkish letters"})
    assert any(each["faults"] for each in found.values())
    for name, each in found.items():
        assert each["flags"] if name in unscored else 0 < each["prediction"] < 1
        for fault in each["faults"]:
            first, last = each["sentences"][fault["sentence"]]
            assert first <= fault["span"][0] < fault["span"][1] <= last
            assert fault["part"] == "fluency" or name not in unscored


def test_the_page_marks_the_very_words_that_the_message_names(bert):
    text = "# Rain\n\nIt *poured*  all day . **On the\nother** hand, 𝒳 &amp; I got wet."
    found = cohpipe.explain(text, scorer=saved(random_weights(bert, {"connective": ALWAYS})))
    [fault] = found.faults
    assert (fault.sentence, text[slice(*fault.span)]) == (2, "On the\nother** hand")
    assert "“On the other hand”" in fault.message
    [marked] = re.findall('<mark class="fault"[^>]*>([^<]*)', explain_page([found]))
    assert unescape(marked).split() == ["On", "the", "other", "hand"]


def test_a_result_is_the_same_alone_in_a_batch_and_from_the_cache(scorer, small, rows, encoded):
    texts = [rows[0]["text"], ODD["a run of clauses"], " ".join(e["text"] for e in rows[:3])]
    flags = ["--corpus", write_csv(Path("a.csv"), [{"text": text} for text in texts])]
    flags += ["--recipe", small, "--scorer", scorer]
    batch = cli("explain", *flags)["documents"]
    assert computed(cli("preprocess", *flags, "--method", "ready"))["parts"] == 3
    encoded.clear()
    assert cli("explain", *flags)["documents"] == batch
    assert not encoded
    for text, expected in zip(texts, batch, strict=True):
        alone = cohpipe.explain(text, recipe=small, scorer=scorer, cache="empty")
        assert alone.prediction == pytest.approx(expected["prediction"], abs=1e-5)
        assert [f.message for f in alone.faults] == [f["message"] for f in expected["faults"]]


def test_explain_encodes_what_score_does_and_no_more(scorer, rows, encoded):
    text = rows[0]["text"]
    cohpipe.score(rows[1]["text"], scorer=scorer)  # loading the encoder calibrates it
    encoded.clear()
    [score] = cohpipe.score(text, scorer=scorer)
    for_score = encoded.copy()
    found = cohpipe.explain(text, scorer=scorer)
    assert for_score
    assert sorted(encoded) == sorted(for_score * 2)
    assert (found.prediction, len(found.links)) == (score, len(found.sentences) - 1)


def test_a_title_or_heading_changes_no_score(scorer):
    body = "Bees came to our garden early in June. They stayed all summer."
    scores = cohpipe.score(
        [f"{mark}Why keep hives?\n\n{body}" for mark in ("", "# ")], scorer=scorer
    )
    assert scores[0] == scores[1]


def test_a_shuffled_text_is_judged_as_if_it_were_written_so(scorer, small):
    sentences = [RUN_ON.capitalize(), "Rain fell.", "We left."]
    recipe = load_recipe(small, None, {"scorer": scorer})
    loaded = PartsStep().load(recipe, "cpu")

    class Chunk:
        def get(self, step, items):
            return [prose_of(each.text).split.record for each in items]

        def model(self, step):
            return loaded if step == "parts" else None

    Chunk.recipe = recipe
    items = [Item(" ".join(sentences), "a", (2, 1, 0)), Item(" ".join(sentences[::-1]), "b")]
    (shuffled, _), (written, _) = PartsStep().compute(Chunk(), items)
    np.testing.assert_allclose(shuffled["coherence"], written["coherence"])


@pytest.mark.parametrize(
    ("chance", "faulty", "offered"), [(0.1, False, True), (0.9, False, False), (0.1, True, False)]
)
def test_a_move_is_offered_only_if_the_text_is_then_better_and_mended(
    bert, encoder, monkeypatch, chance, faulty, offered
):
    passage = plain("Beat two eggs.", "Serve the omelette.", "Heat a pan.")

    def verdict_on(each):
        verdict = Verdict.blank(("order",), 3)
        verdict.chances[2], verdict.faulty[2] = (0.8, True) if each == passage else (chance, faulty)
        verdict.starts[2], verdict.ends[2] = 0, 4
        return verdict

    monkeypatch.setattr(scoring, "verdicts", lambda passages, *_: [*map(verdict_on, passages)])
    scorer = scoring.ReadyScorer(random_weights(bert, {"order": ALWAYS}), encoder.recipe, "cpu")
    [(verdict, _)] = scorer([passage], encoder)
    [(_, fault, _)] = verdict.faults()
    assert fault.other == (1 if offered else -1)
    assert ("before sentence 2" in FAULT_KINDS["order"].message(passage, fault)) == offered
