"""The cache against a slow and obvious encoding, and the traps of the tokenizers."""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from cohpipe.corpora.demo import demo_texts
from cohpipe.encoding import encoder as encoding
from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.offline import fill_cache
from cohpipe.pipeline.plan import make_plan
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.encode import subwords_of
from cohpipe.pretrained import Pretrained
from cohpipe.settings.loading import load_recipe

TEXTS = [*demo_texts()[:3], "One sentence stands alone."]


def plan_of(encoder, root=None, **settings):
    settings = {"encoder": encoder, "layers": "1", "precision": "float32", **settings}
    return make_plan(load_recipe("tiny", None, settings), root, "cpu")


def cached(plan, texts, device="cpu"):
    items = [Item(text) for text in texts]
    fill_cache(plan, items, Execution(device))
    reader = Pipeline(plan, "cpu", write=False)
    return zip(texts, reader.get("split", items), reader.get("encode", items), strict=True)


@lru_cache(maxsize=1)
def from_transformers(name):
    model = AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    return AutoTokenizer.from_pretrained(name), model


@torch.no_grad()
def slowly(name, sentences, window, layers):
    """States and attention diagonals, one window at a time through the model's own forward."""
    tokenizer, model = from_transformers(name)
    every = range(len(sentences))
    groups = {
        "pair": list(pairwise(every)) or [[0]],
        "sentence": [[i] for i in every],
        "document": [every],
    }
    seen = [[] for _ in sentences]
    for group in groups[window]:
        batch = tokenizer(
            "".join(f" {sentences[i]}" for i in group), return_special_tokens_mask=True
        )
        ids = torch.tensor([batch["input_ids"]])
        out = model(input_ids=ids, output_hidden_states=True, output_attentions=True)
        diagonal = out.attentions[layers[-1] - 1][0].mean(0).diagonal()[:, None]
        values = torch.cat([*(out.hidden_states[layer][0] for layer in layers), diagonal], 1)
        lengths = [len(tokenizer.tokenize(f" {sentences[i]}")) for i in group]
        inner = values[torch.tensor(batch["special_tokens_mask"]) == 0]
        for i, own in zip(group, inner.split(lengths), strict=True):
            seen[i].append(own)
    return torch.cat([torch.stack(each).mean(0) for each in seen])


def compare(name, window, layers, texts=TEXTS, device="cpu", **settings):
    plan = plan_of(name, Path("cache"), window=window, layers=layers, **settings)
    for text, split, encoded in cached(plan, texts, device):
        expected = slowly(name, [text[a:b] for a, b in split["sentences"]], window, layers)
        stored = np.concatenate([encoded["states"], encoded["attention"][:, None]], axis=1)
        yield torch.from_numpy(stored).float(), expected


@pytest.mark.parametrize("batch", [16, 4096])
@pytest.mark.parametrize("window", ["pair", "sentence", "document"])
@pytest.mark.parametrize(("model", "layers"), [("bert", [1, 3]), ("xlnet", [1]), ("xlnet", [2])])
def test_states_equal_a_slow_encoding_whatever_the_batch(model, layers, window, batch, request):
    texts = [" ".join(text.split()[:45]) for text in TEXTS]
    name = request.getfixturevalue(model)
    for stored, expected in compare(name, window, layers, texts, batch_subwords=batch):
        torch.testing.assert_close(stored, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("model", ["bert", "xlnet"])
def test_bfloat16_keeps_the_direction(model, request):
    for stored, expected in compare(
        request.getfixturevalue(model), "pair", [2], precision="bfloat16"
    ):
        assert torch.cosine_similarity(stored, expected).min() >= 0.999


@pytest.mark.parametrize("fused", [False, True])
def test_the_packed_pass_with_and_without_onednn(bert, monkeypatch, fused):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bw": fused})
    for stored, expected in compare(bert, "pair", [2]):
        torch.testing.assert_close(stored, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "layer"),
    [("sentence-transformers/all-MiniLM-L6-v2", 4), ("FacebookAI/roberta-base", 2)],
)
def test_the_shipped_encoders_equal_a_slow_encoding(name, layer):
    # Past the 128 subwords at which MiniLM's tokenizer file would cut.
    text = "The river " + "and the old mill " * 40 + "stood still.  Nobody came."
    for stored, expected in compare(name, "pair", [layer], [text], max_sentence_words=0):
        assert len(stored) > 160
        torch.testing.assert_close(stored, expected, rtol=1e-3, atol=1e-3)


def test_a_model_that_ends_in_a_normalisation_keeps_its_middle_layer(bert, tmp_path):
    from transformers import T5Config, T5Model

    tokenizer = AutoTokenizer.from_pretrained(bert)
    config = T5Config(
        vocab_size=len(tokenizer), d_model=16, d_kv=4, d_ff=16, num_layers=3, num_heads=4
    )
    T5Model(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    for stored, expected in compare(str(tmp_path), "pair", [1], TEXTS[:1]):
        torch.testing.assert_close(stored, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_gives_the_same_states(bert):
    for stored, expected in compare(bert, "pair", [2], device="cuda"):
        assert torch.cosine_similarity(stored, expected).min() >= 0.999


@pytest.fixture(scope="module", params=["bert", "xlnet"])
def pipeline(request):
    plan = plan_of(
        request.getfixturevalue(request.param),
        max_subwords=64,
        lowercase=True,
        max_sentence_words=0,
        markup="none",
    )
    return Pipeline(plan, "cpu", write=False)


def test_a_sentence_too_long_for_the_encoder_is_cut_and_counted(bert):
    plan = plan_of(bert, Path("cache"), max_sentence_words=0)
    text = "It began. " + "the river " * 150 + "ran."
    [(_, _, encoded)] = cached(plan, [text])
    assert len(encoded["states"]) == len(AutoTokenizer.from_pretrained(bert).tokenize(text))
    assert fill_cache(plan, [Item(text)], Execution()).cut_for_encoder == 1


def test_special_tokens_in_a_text_stay_text(pipeline):
    text = "a <sep> b </s> [SEP] <cls> <pad> c"
    [subwords] = subwords_of(pipeline.chunk(), [Item(text)])
    tokenizer = AutoTokenizer.from_pretrained(pipeline.plan.recipe.encoder)
    assert not set(subwords.sentences[0]) & set(tokenizer.all_special_ids) - {
        tokenizer.unk_token_id
    }
    covered = {at for start, end in subwords.offsets for at in range(start, end)}
    assert covered >= {at for at, character in enumerate(text) if character != " "}


def test_xlnets_own_vocabulary_maps_by_offsets(shared_data, tmp_path):
    from transformers import XLNetConfig

    from cohpipe.encoding.subwords import Tokenizer

    (tmp_path / "spiece.model").write_bytes(
        (shared_data / "xlnet-tokenizer/spiece.model").read_bytes()
    )
    XLNetConfig().save_pretrained(tmp_path)
    tokenizer = Tokenizer(Pretrained(str(tmp_path)), lowercase=True)
    text = "İ said ``Thursday'' <sep> Dogs"
    subwords = tokenizer(text, np.array([[0, len(text)]]))
    assert (tokenizer.prefix, tokenizer.suffix) == ((), (4, 3))  # <sep> <cls>
    assert 4 not in subwords.sentences[0]
    assert text[slice(*subwords.offsets[-1])].strip() == "Dogs"


@given(st.text(min_size=1, max_size=200).filter(str.strip))
def test_any_text_gives_finite_vectors_and_spans_inside_it(pipeline, text):
    [pooled] = pipeline.get("pool", [Item(text)])
    assert all(np.isfinite(values).all() for values in pooled.values())
    assert len(pooled["foci"]) == max(len(pooled["sentences"]) - 1, 1)
    for name in ("sentence_spans", "focus_spans", "centre_spans"):
        assert ((pooled[name] >= 0) & (pooled[name] <= len(text))).all()


def test_states_that_overflow_float16_are_refused(bert, tmp_path):
    model = AutoModel.from_pretrained(bert)
    model.encoder.layer[0].output.LayerNorm.bias.data.fill_(1e6)
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(bert).save_pretrained(tmp_path)
    with pytest.raises(CohpipeError, match=r"row 3: .* do not fit into float16.*--layers"):
        Pipeline(plan_of(str(tmp_path)), "cpu", write=False).get("pool", [Item("A cat.", "row 3")])


def test_batches_shrink_when_memory_runs_out(bert):
    encoder = encoding.Encoder(plan_of(bert).recipe, "cpu")
    document = [tuple(range(10, 20 + n)) for n in range(8)]
    [expected], forward = encoder([document]), encoder.forward

    def cramped(windows):
        if sum(map(len, windows)) > 60:
            raise torch.OutOfMemoryError
        return forward(windows)

    encoder.forward = cramped
    torch.testing.assert_close(next(encoder([document])).values, expected.values)


def test_a_missing_layer_or_model_says_what_to_do(bert):
    with pytest.raises(CohpipeError, match=r"has 3 layers.*--layers"):
        _ = Pipeline(plan_of(bert, layers="9"), "cpu", write=False).encoder
    with pytest.raises(CohpipeError, match=r"is missing or has no config\.json"):
        plan_of("./nowhere")
