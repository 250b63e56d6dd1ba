from dataclasses import fields
from pathlib import Path

import pytest

from cohpipe.errors import CohpipeError
from cohpipe.heads.centroid import Centroid
from cohpipe.settings.loading import by_stage, load_protocol, load_recipe
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import Recipe


def test_the_papers_corpora_default_to_the_papers_settings():
    assert [load_recipe(None, c, {}).name for c in ("nyt", "ellipse", None)] == [
        "paper",
        "lite",
        "lite",
    ]
    toefl = load_protocol(None, {}, corpus="toefl", head="entity")
    gcdc = load_protocol(
        None, {}, corpus="gcdc", head="centroid", defaults=Centroid.protocol_defaults
    )
    assert (toefl.learning_rate, toefl.epochs, toefl.folds, toefl.seeds) == (0.003, 25, 5, 10)
    assert (gcdc.learning_rate, gcdc.epochs, gcdc.folds, gcdc.adam_eps) == (0.001, 30, 10, 1e-4)
    assert load_protocol(None, {}).name == "compact"


def test_a_users_file_extends_a_shipped_one_and_flags_come_last():
    Path("mine.toml").write_text('extends = "tiny"\nnp_words = 5\nlowercase = true\n')
    recipe = load_recipe("mine.toml", None, {"np_words": "2", "layers": "6,2"})
    assert (recipe.name, recipe.np_words, recipe.lowercase, recipe.layers) == (
        "mine",
        2,
        True,
        (2, 6),
    )
    assert "MiniLM" in recipe.encoder


def test_another_encoder_does_not_inherit_the_layers():
    assert load_recipe("lite", None, {"encoder": "some/other"}).layers == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("np_word = 2", r'mine.toml: there is no setting "np_word". Did you mean "np_words"'),
        ("np_words = 0", "whole number of at least 1"),
        ("window = 'pairs'", 'Did you mean "pair"'),
        ("layers = [-1]", "from 1 up"),
        ("lowercase = 3", "true or false"),
        ("extends = 'mine.toml'", "extends itself"),
        ("extends = 'lit'", 'no recipe "lit". Did you mean "lite"'),
        ("np_words = ", "not valid TOML"),
        ("[corpus.gcdc]\nwindw = 'pair'", r"\[corpus.gcdc\]: there is no setting"),
    ],
)
def test_a_mistake_in_a_file_is_named(content, message):
    Path("mine.toml").write_text(content)
    with pytest.raises(CohpipeError, match=message):
        load_recipe("mine.toml", None, {})


def test_set_serves_both_stages():
    assert by_stage({"foci": "subword", "conv": "false"}) == (
        {"foci": "subword"},
        {"conv": "false"},
    )
    with pytest.raises(CohpipeError, match='Did you mean "learning_rate"'):
        by_stage({"learningrate": 1})


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    names = {each.name for kind in (Recipe, Protocol) for each in fields(kind)} - {
        "name",
        "head_settings",
    }
    assert [name for name in names if f"`{name}`" not in manual] == []
