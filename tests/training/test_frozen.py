"""Fine-tuning from the cached states of the frozen layers, against running them every time."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.packed_upper import PackedUpper
from cohpipe.encoding.upper import UpperForward, resumes, stored_layers
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.steps.lower import LowerStep, from_stored, to_stored
from cohpipe.runs.run import Run
from cohpipe.settings.recipe import Recipe
from cohpipe.training import frozen
from tests.support.commands import cli, invoke

WINDOWS = [(2, *range(10, 40), 3), (2, 40, 41, 42, 3)]
AGAIN = "so the frozen layers run again in every epoch"


@pytest.fixture
def flags(reference):
    reference.copy_cache()
    quick = ["--folds", 2, "--epochs", 1, "--unfreeze", 1, "--set", "encoder_learning_rate=0.001"]
    return [*reference.few, *quick, "--set", "batch_size=2"]


def finetune(*flags):
    result = invoke("finetune", *flags, "--json")
    assert result.exit_code == 0, result.output
    return Run(json.loads(result.stdout)["run"]), " ".join(result.stderr.split())


def forward_of(folder, layers):
    recipe = Recipe(encoder=str(folder), layers=layers, precision="float32")
    return Encoder(recipe, "cpu", trainable=True).forward


def other_model(bert, kind, **settings):
    folder = Path(shutil.copytree(bert, "model")).resolve()
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=2000, intermediate_size=16, initializer_range=0.3, **shape, **settings
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("read", "unfreeze", "stored"),
    [((8,), 1, (7,)), ((2, 6, 7, 8), 2, (2, 6)), ((2, 8), 3, (2, 5)), ((2,), 2, ())],
)
def test_the_stored_layers(read, unfreeze, stored):
    assert stored_layers(read, unfreeze) == stored


@pytest.mark.parametrize(
    ("model", "more"),
    [("bert", ("--layers", "1,3", "--set", "checkpointing=true")), ("xlnet", ("--layers", 2))],
)
def test_losses_and_scores_equal_those_without_room(flags, model, more, request, monkeypatch):
    flags = [*flags, "--encoder", request.getfixturevalue(model), *more]
    with monkeypatch.context() as full:
        full.setattr(frozen, "free_disk", lambda _: 1000)
        slow, notice = finetune(*flags, "--out", "slow")
    assert re.search(rf"need about \d+ kB .* are free, {AGAIN}", notice)
    assert not Path("cache/lower").exists()

    fast, notice = finetune(*flags, "--out", "fast")
    announced = 1000 * int(re.search(r"once on 12 documents: about (\d+) kB", notice)[1])
    taken = sum(path.stat().st_size for path in Path("cache/lower").rglob("*.h5"))
    assert 0.8 * announced < taken < 1.1 * announced
    assert fast.record.identity == slow.record.identity
    for column in ("loss", "validation_loss"):
        np.testing.assert_allclose(fast.curves[column], slow.curves[column], rtol=5e-3)
    np.testing.assert_allclose(*(run.predictions["prediction"] for run in (fast, slow)), atol=5e-3)


def test_no_frozen_layer_runs_in_training_or_for_another_run(flags, monkeypatch):
    layer = transformers.models.bert.modeling_bert.BertIntermediate
    original, seen = layer.forward, set()

    def watched(self, states):
        if states.shape[-2] > 9:  # longer than a probe
            seen.add(self.dense.weight.requires_grad)
        return original(self, states)

    monkeypatch.setattr(layer, "forward", watched)
    finetune(*flags)
    assert seen == {True}
    monkeypatch.delattr(LowerStep, "load")
    monkeypatch.setattr(LowerStep, "compute", None)
    assert "frozen" not in finetune(*flags, "--set", "first_seed=1", "--cached-only")[1]


def test_a_cache_that_takes_nothing_is_trained_from(flags, monkeypatch):
    assert AGAIN in finetune(*flags, "--cached-only", "--out", "asked")[1]

    def refuse(*_):
        raise CohpipeError("Cannot write here.")

    monkeypatch.setattr("cohpipe.store.step_store.StepStore.describe", refuse)
    assert re.search(f"Cannot write here.*{AGAIN}", finetune(*flags, "--out", "read-only")[1])


def test_the_precision_of_training_does_not_become_that_of_the_cache(flags):
    auto = ["--set", "precision=auto"]
    cli("cache", "prune", "--older-than", "0s")
    finetune(*flags, "--set", "precision=bfloat16", "--set", "train_precision=float32")
    [entry] = [each for each in cli("cache", "ls")["entries"] if each["step"] == "lower"]
    assert (entry["documents"], entry["settings"]["train_precision"]) == (12, "float32")
    again = cli("preprocess", *flags[: flags.index("--folds")], *auto)
    assert again["steps"]["encode"]["computed"] == 0


@pytest.mark.parametrize(
    ("kind", "upper", "settings"),
    [
        ("roberta", PackedUpper, {}),
        ("roberta", UpperForward, {}),  # as on a GPU
        ("distilbert", UpperForward, {"hidden_dim": 16}),
        ("deberta-v2", UpperForward, {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}),
        ("modernbert", UpperForward, {"local_attention": 16, "pad_token_id": 0}),
    ],
)
def test_upper_layers_give_the_whole_models_states_and_gradients(bert, kind, upper, settings):
    folder = other_model(bert, kind, **settings)
    assert resumes(forward_of(folder, (3,)), (1,))
    whole = forward_of(folder, (1, 3))
    below = [states[:, :-1] for states in forward_of(folder, (1,))(WINDOWS)]
    tuned = [each for layer in whole.layers[1:] for each in layer.requires_grad_().parameters()]

    def outcome(windows):
        states = torch.cat(windows)
        return states, torch.autograd.grad(states[:, -2].square().sum(), tuned, allow_unused=True)

    expected = outcome(whole(WINDOWS))
    found = outcome(upper(whole, (1,))(WINDOWS, below))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_on_a_gpu_the_scores_equal_those_without_room(flags, monkeypatch):
    fast, _ = finetune(*flags, "--device", "cuda", "--out", "fast")
    shutil.rmtree("cache/lower")
    monkeypatch.setattr(frozen, "free_disk", lambda _: 0)
    slow, _ = finetune(*flags, "--device", "cuda", "--out", "slow")
    np.testing.assert_allclose(*(run.predictions["prediction"] for run in (fast, slow)), atol=5e-3)


def test_layers_that_hand_on_more_than_states_are_not_stored(bert):
    assert not resumes(forward_of(other_model(bert, "t5"), (3,)), (2,))  # its position bias


@given(st.lists(st.floats(-1e8, 1e8), min_size=1, max_size=6))
def test_states_of_any_size_are_stored_to_eleven_bits(row):
    states = torch.tensor([row, [1.5] * len(row)])
    found = from_stored(torch.from_numpy(to_stored(states)))
    assert (found[0] - states[0]).abs().max() <= states[0].abs().max() * 2**-11 + 2**-24
    assert torch.equal(found[1], states[1])
