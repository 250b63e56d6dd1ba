"""Every model is loaded rightly or refused, with a way out."""

import json
import shutil
import subprocess
import sys
import threading
from unittest.mock import MagicMock

import pytest
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import load_file, save_file

from cohpipe.encoding import subwords
from cohpipe.encoding.encoder import Encoder
from cohpipe.errors import CohpipeError
from cohpipe.pretrained import Pretrained
from cohpipe.settings.recipe import Recipe

COMMIT = "a" * 40
SHIPPED = ["FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"]
WINDOWS = [(2, *range(10, 30), 3), (2, 40, 41, 42, 3)]


def encoder(name, precision="float32", trainable=False, **settings):
    return Encoder(
        Recipe(encoder=str(name), precision=precision, **settings), "cpu", trainable=trainable
    )


@pytest.fixture
def copy(bert, tmp_path):
    return shutil.copytree(bert, tmp_path / "model")


@pytest.fixture
def on_hub(copy, tmp_path, monkeypatch):
    """The folder of `lab/model` in a hub cache of its own."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return shutil.copytree(copy, tmp_path / "models--lab--model" / "snapshots" / COMMIT)


def other_model(folder, kind, **settings):
    """Put another architecture beside the folder's tokenizer."""
    size = json.loads((folder / "config.json").read_text())["vocab_size"]
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=size, intermediate_size=16, initializer_range=0.3, **shape, **settings
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)


@pytest.mark.parametrize("trainable", [False, True], ids=["packed", "padded"])
def test_a_checkpoint_that_lacks_a_weight_is_refused(copy, trainable):
    weights = load_file(copy / "model.safetensors")
    kept = {k: v.clone() for k, v in weights.items() if "pooler" not in k}
    save_file(kept, copy / "model.safetensors")
    encoder(copy, trainable=trainable)  # the pooler is never read
    del kept["encoder.layer.1.output.dense.weight"]
    save_file(kept, copy / "model.safetensors")
    with pytest.raises(CohpipeError, match=r"lacks 1 of its weights.*layer\.1\.output"):
        encoder(copy, trainable=trainable)


def test_a_damaged_checkpoint_is_refused(copy):
    (copy / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CohpipeError, match=r"(?s)Cannot load the encoder.*--encoder"):
        encoder(copy)


def test_a_tokenizer_without_its_files_is_refused(tmp_path):
    transformers.DebertaV2Config().save_pretrained(tmp_path)
    with pytest.raises(CohpipeError, match="vocabulary is missing"):
        Pretrained(str(tmp_path)).tokenizer()


def test_a_placeholder_tokenizer_makes_way_for_the_hubs(monkeypatch, bert):
    real = transformers.AutoTokenizer.from_pretrained(bert)

    def from_pretrained(name, local_files_only, **_):
        return transformers.DebertaV2Tokenizer() if local_files_only else real

    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", from_pretrained)
    assert Pretrained("lab/model").tokenizer() is real


def test_a_gated_model_says_how_to_log_in(monkeypatch):
    def refuse(*_, **__):
        raise GatedRepoError("401", response=MagicMock())

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(CohpipeError, match=r"huggingface\.co/lab/model.*hf auth login"):
        Pretrained("lab/model").commit()


def test_a_bin_file_gives_the_same_states_and_calls_nobody(bert, on_hub, monkeypatch):
    torch.save(load_file(on_hub / "model.safetensors"), on_hub / "pytorch_model.bin")
    (on_hub / "model.safetensors").unlink()
    calls = []
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda *_, **__: calls.append(1)
    )
    found = encoder("lab/model", revision=COMMIT).forward(WINDOWS)
    for thread in threading.enumerate():
        if "conversion" in thread.name:
            thread.join()
    assert not calls
    torch.testing.assert_close(found, encoder(bert).forward(WINDOWS))


def test_longformer_attends_to_itself_in_the_middle_of_its_band(copy):
    """With a band wider than the text, it is RoBERTa."""
    other_model(copy, "longformer", attention_window=64, pad_token_id=0)
    found = encoder(copy).forward(WINDOWS)
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps({**config, "model_type": "roberta"}))
    torch.testing.assert_close(found, encoder(copy).forward(WINDOWS), atol=1e-4, rtol=1e-4)


def test_bigbird_gives_the_same_states_in_any_batch(copy):
    other_model(copy, "big_bird", block_size=2, num_random_blocks=1)  # sparse from 15 subwords
    forward = encoder(copy).forward
    torch.testing.assert_close(forward(WINDOWS), [forward([ids])[0] for ids in WINDOWS])


def test_deberta_v1_runs_where_bfloat16_is_chosen(copy):
    other_model(copy, "deberta")
    found, exact = (encoder(copy, each).forward(WINDOWS)[0] for each in ("bfloat16", "float32"))
    assert torch.cosine_similarity(found, exact).min() > 0.99


def test_a_model_without_attention_is_refused(copy):
    other_model(copy, "fnet")
    with pytest.raises(CohpipeError, match=r"does not give .* attention.*another --encoder"):
        encoder(copy)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_tokenizers_files_agree_with_transformers(name):
    source = Pretrained(name, Pretrained(name).commit())
    slow, quick = subwords._from_transformers(source), subwords._from_file(source)
    assert {**vars(quick), "backend": None} == {**vars(slow), "backend": None}
    text = " Ünïcode’s  <mask> [MASK] </s> naïve 王 1,000\x00 ```code``` 🙂 don't"
    for each in (slow, quick):
        each.backend.no_padding()
        each.backend.encode_special_tokens = True
    ours, theirs = quick.backend.encode(text), slow.backend.encode(text)
    assert (ours.ids, ours.offsets) == (theirs.ids, theirs.offsets)


def test_a_shipped_encoder_loads_without_transformers():
    source = Pretrained(SHIPPED[1], Pretrained(SHIPPED[1]).commit())
    encoder(source.name, revision=source.revision, layers=(1,))  # fetches what is missing
    program = f"""
import sys
from cohpipe.encoding.encoder import Encoder, Recipe
Encoder(Recipe(encoder={source.name!r}, revision={source.revision!r}, precision="float32"), "cpu")
print("transformers" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
