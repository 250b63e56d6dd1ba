"""The packed XLNet against transformers' own."""

import shutil

import pytest
import torch
from transformers import XLNetConfig, XLNetLMHeadModel

from cohpipe import hardware
from cohpipe.encoding.encoder import Encoder
from cohpipe.settings.recipe import Recipe


def windows_of(*lengths):
    draw = torch.Generator().manual_seed(0)
    return [tuple(torch.randint(9, 200, (each,), generator=draw).tolist()) for each in lengths]


def lively(xlnet, tmp_path, **settings):
    """With weights so large that positions and biases matter, saved with a task's layer."""
    folder = shutil.copytree(xlnet, tmp_path / "model")
    torch.manual_seed(0)
    model = XLNetLMHeadModel(XLNetConfig.from_pretrained(xlnet, **settings)).eval()
    for parameter in model.parameters():
        parameter.data += 0.15 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return str(folder), model.transformer


@pytest.mark.parametrize(
    ("settings", "packed"),
    [
        ({}, True),
        ({"clamp_len": 5}, True),
        ({"ff_activation": "relu"}, False),
    ],
)
@torch.no_grad()
def test_states_and_attention_equal_those_of_transformers(xlnet, tmp_path, settings, packed):
    folder, model = lively(xlnet, tmp_path, **settings)
    encoder = Encoder(Recipe(encoder=folder, layers=(1, 2), precision="float32"), "cpu")
    assert encoder.packed == packed
    windows, watched = windows_of(1, 7, 7, 128, 129, 300, 2), {}
    found = encoder.forward(windows, lambda at, weights: watched.setdefault(at, []).append(weights))
    for at, ids in enumerate(windows):
        out = model(torch.tensor([ids]), output_hidden_states=True, output_attentions=True)
        diagonal = out.attentions[1][0].mean(0).diagonal()[:, None]
        expected = torch.cat([out.hidden_states[1][0], out.hidden_states[2][0], diagonal], 1)
        torch.testing.assert_close(found[at], expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(watched[at], [w[0] for w in out.attentions], atol=1e-4, rtol=0)


@pytest.mark.skipif(not hardware.has_int8(), reason="this processor has no int8")
def test_in_int8_no_bit_depends_on_other_windows(xlnet, tmp_path):
    recipe = Recipe(encoder=lively(xlnet, tmp_path)[0], precision="int8")
    forward, windows = Encoder(recipe, "cpu").forward, windows_of(9, 9, 40, 300)
    alone = [forward([ids])[0] for ids in windows]  # the last one lengthens the table of distances
    assert all(map(torch.equal, forward(windows), alone))
