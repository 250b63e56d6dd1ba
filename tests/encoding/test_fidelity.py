"""`auto` takes int8 only for an encoder that stays near float32 in it."""

import shutil
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from transformers import AutoModel

from cohpipe import hardware
from cohpipe.encoding import fidelity
from cohpipe.pipeline.plan import make_plan
from cohpipe.settings.loading import load_recipe
from cohpipe.settings.recipe import Recipe

pytestmark = pytest.mark.skipif(not hardware.has_int8(), reason="this processor has no int8")


@pytest.fixture(autouse=True)
def new_machine(monkeypatch, workdir):
    monkeypatch.setattr(fidelity, "_folder", lambda: workdir / "home")
    monkeypatch.setattr(hardware, "int8_is_fastest", lambda _: True)
    monkeypatch.setattr(hardware, "fastest_precision", lambda _: "float32")


def with_outliers(original, folder, channels):
    """With feed-forward channels 5,000 times the usual size, in twins that cancel each other. So
    they add nothing to the states, and use up int8's levels."""
    folder = shutil.copytree(original, folder)
    model = AutoModel.from_pretrained(original)
    draw = torch.Generator().manual_seed(0)
    linear = [each for each in model.modules() if isinstance(each, torch.nn.Linear)]
    for widen, narrow in pairwise(linear):
        if widen.out_features > widen.in_features:
            for at in range(0, channels, 2):
                large = 5000 * widen.weight.data[at]
                widen.weight.data[at : at + 2] = large
                narrow.weight.data[:, at] = torch.randn(narrow.out_features, generator=draw)
                narrow.weight.data[:, at + 1] = -narrow.weight.data[:, at]
    model.save_pretrained(folder)
    return str(folder)


def precision_of(encoder, **settings):
    return make_plan(Recipe(encoder=encoder, **settings), Path("cache"), "cpu").recipe.precision


@pytest.mark.parametrize("model", ["bert", "xlnet"])
def test_planted_outliers_keep_auto_from_int8(model, request, tmp_path, caplog):
    original = request.getfixturevalue(model)
    planted = with_outliers(original, tmp_path / "planted", 16)
    with caplog.at_level("INFO", "cohpipe"):
        assert precision_of(original) == "int8"
        assert not caplog.text
        assert precision_of(planted) == "float32"
        assert "below 0.99), so it runs in float32" in caplog.text
        assert precision_of(planted, precision="int8") == "int8"
        assert caplog.records[-1].levelname == "WARNING"


def test_the_verdict_is_remembered_for_those_weights_and_layers(bert, monkeypatch):
    measured = []
    monkeypatch.setattr(fidelity, "centred_cosine", lambda *read: measured.append(read[2]) or 0.5)
    assert {precision_of(bert, layers=each) for each in [(1,), (2,), (1,), (2,)]} == {"float32"}
    assert measured == [(1,), (2,)]
    shutil.rmtree("home")
    Path("home").write_text("Nothing can be written under a file.")
    assert precision_of(bert, layers=(1,)) == "float32"
    assert measured == [(1,), (2,), (1,)]


@pytest.mark.parametrize(("read", "name"), fidelity.MEASURED_IN_TESTS.items())
def test_the_encoders_that_no_command_measures_are_faithful(read, name):
    assert 0.995 < fidelity.centred_cosine(name, *read, False) < 1 - 1e-6


@pytest.mark.parametrize("name", ["lite", "tiny"])
def test_a_shipped_recipe_takes_int8_without_waiting(name, monkeypatch):
    monkeypatch.delattr(fidelity, "centred_cosine")
    for step in ("pool", "parts"):
        assert (
            make_plan(load_recipe(name, None, {}), None, "cpu", [step]).recipe.precision == "int8"
        )
