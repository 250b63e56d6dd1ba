"""The shipped scorers, on their real encoders."""

import re
from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.encoding.packed import PackedForward
from cohpipe.encoding.precision import fastest
from cohpipe.inputs import PARTS
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.weights import SHIPPED, read_weights, scorer_for
from cohpipe.settings.loading import load_recipe
from tests.support.commands import cli, computed, invoke, refusal, write_csv

pytestmark = pytest.mark.xdist_group("shipped")  # one worker loads the default models

SOUND = [
    "Our school planted an orchard behind the sports hall last spring.",
    "The pupils chose twelve apple trees and dug the holes themselves.",
    "Each class now waters one of the trees during dry weeks.",
    "The first apples from the orchard should be ready in three years.",
    "When they are ripe, the pupils will sell them at the school fair.",
]
FOREIGN = "The central bank raised interest rates to slow inflation."
SALAD = "Fence the of painted an teacher green was by the the near of."


def text_with(sentence):
    return " ".join([*SOUND[:3], sentence, *SOUND[3:]])


def explain(text, **options):
    return cohpipe.explain(text, recipe="tiny", **options)


def by_default(text):
    return cohpipe.explain(text, settings={"precision": "float32"})


@pytest.mark.parametrize("recipe", ["lite", "tiny"])
def test_each_default_recipe_has_small_weights_pinned_to_a_commit(recipe):
    name = scorer_for(load_recipe(recipe, None, {}))
    assert name == f"{recipe}-2"
    assert SHIPPED[name].stat().st_size < 5e6
    assert len(read_weights(name).fitted.revision) == 40


@pytest.mark.parametrize(
    ("sentence", "kind", "part", "words"),
    [
        (FOREIGN, "off-topic", "topic", "to “The central bank”"),
        (SOUND[1], "repeat", "repetition", "the same as sentence 2"),
        (SALAD, "hard-to-read", "fluency", "may stumble near"),
    ],
)
def test_a_fault_is_named_where_it_is_and_lowers_its_own_part_most(sentence, kind, part, words):
    sound, broken = explain(" ".join(SOUND)), explain(text_with(sentence))
    assert (sound.checked, sound.faults) == (True, ())
    [fault] = broken.faults
    assert (fault.sentence, fault.kind, fault.part) == (3, kind, part)
    assert words in fault.message
    assert broken.sentence_parts[3][part] == pytest.approx(1 - fault.probability, abs=0.01)
    assert max(sound.parts, key=lambda name: sound.parts[name] - broken.parts[name]) == part
    assert 0 < broken.prediction < sound.prediction < 1


@pytest.mark.parametrize("kind", FAULT_KINDS.values(), ids=list(FAULT_KINDS))
def test_the_default_scorer_finds_each_kinds_example_and_its_words(kind):
    text, start = re.sub(r"[][]", "", kind.example), kind.example.index("[")
    [fault] = by_default(text).faults
    assert fault.kind == kind.name
    assert fault.span[0] < kind.example.index("]") - 1
    assert start < fault.span[1]


def test_the_default_scorer_spares_what_sound_texts_do():
    for text in (
        "Flights from London to Paris were cancelled on Monday because of fog. Most passengers "
        "were offered a seat on the train instead.",
        "Members may borrow ten books at a time. Visitors may borrow two books at a time. "
        "Children under five need a parent's card.",
        f"{' '.join(SOUND)}\n\n{FOREIGN} Higher rates make loans dearer. The bank expects prices "
        "to settle by June.",
        "Our town needs a new park. Children here have nowhere safe to play. The old field by the "
        "river could be turned into one cheaply. In conclusion, our town needs a park.",
    ):
        assert by_default(text).faults == ()


def test_a_sound_text_beats_its_reversal_unrelated_sentences_and_gibberish():
    unrelated = [SOUND[0], FOREIGN, "My uncle plays the tuba.", "Rinse the rice in cold water."]
    texts = (SOUND, SOUND[::-1], unrelated, ["Asdf qwer zxcv.", "Hjkl uiop bnm."])
    scores = [by_default(" ".join(each)).prediction for each in texts]
    assert scores == pytest.approx([0.97, 0.09, 0.17, 0], abs=0.02)


def test_copies_raise_no_other_part_and_faults_keep_their_places():
    plain = explain(text_with(FOREIGN))
    padded = explain(" ".join([SOUND[0], SOUND[1], *SOUND[:3], FOREIGN, *SOUND[3:]]))
    fresh = pytest.approx(6 / 8 * plain.parts["repetition"], abs=0.005)
    assert padded.parts == {**plain.parts, "repetition": fresh}
    assert padded.sentence_parts[2]["fluency"] is None
    assert [(f.sentence, f.other) for f in padded.faults] == [(2, 0), (3, 1), (5, None)]


def test_a_heading_hardly_changes_the_score_and_faults_keep_their_places():
    plain, headed = explain(text_with(SOUND[0])), explain(f"# An orchard\n\n{text_with(SOUND[0])}")
    assert headed.prediction == pytest.approx(plain.prediction, abs=0.005)
    assert set(headed.sentence_parts[0].values()) == {None}
    assert [(fault.sentence, fault.other) for fault in headed.faults] == [(4, 1)]


@pytest.mark.parametrize("method", ["ready", "flow"])
def test_under_two_sentences_of_prose_get_a_flag_and_no_score(method):
    texts = [SOUND[0], f"# An orchard\n\n{SOUND[0]}", "42", "# An orchard\n\n## Its trees", ""]
    corpus = write_csv(Path("a.csv"), [{"text": text} for text in [*texts, " ".join(SOUND[:2])]])
    flags = ["--corpus", corpus, "--recipe", "tiny", "--method", method]
    *rows, two = cli("score", *flags)["rows"]
    *explained, _ = cli("explain", *flags)["documents"]
    assert (two["prediction"] > 0, two["flags"]) == (True, "")
    assert {each["prediction"] for each in [*rows, *explained]} == {None}
    reasons = [*["one sentence"] * 3, "no prose, only headings", "empty text"]
    assert [row["flags"] for row in rows] == reasons
    if method == "ready":
        assert rows[0]["fluency"] == rows[1]["fluency"] > 0.7
        for parts in [*rows[:4], *(each["parts"] for each in explained[:4])]:
            assert [name for name in PARTS if parts[name] is not None] == ["fluency"]
    with pytest.warns(cohpipe.CohpipeWarning, match="one sentence"):
        assert np.isnan(cohpipe.score("42", recipe="tiny", method=method)).all()


def test_a_score_owes_nothing_to_the_precision_that_the_cache_holds():
    text = " ".join(SOUND)
    alone = cohpipe.score(text, recipe="tiny", cache="empty")
    other = "float32" if fastest("auto", int8=True) != "float32" else "bfloat16"
    cohpipe.preprocess([text], recipe="tiny", method="ready", settings={"precision": other})
    assert cohpipe.score(text, recipe="tiny", settings={"precision": other}) != alone
    assert cohpipe.score(text, recipe="tiny") == alone


def test_a_score_is_the_same_alone_in_a_batch_and_from_the_cache(rows, monkeypatch):
    texts = [row["text"] for row in rows[:6]] + [" ".join(row["text"] for row in rows[:4])]
    alone = [cohpipe.score(text, recipe="tiny")[0] for text in texts]
    assert cohpipe.score(texts, recipe="tiny") == pytest.approx(alone, abs=1e-6)
    corpus = write_csv(Path("a.csv"), [{"text": text} for text in texts])
    assert "parts" not in computed(cli("preprocess", "--corpus", corpus, "--recipe", "tiny"))
    assert computed(cli("preprocess", "--method", "ready"))["parts"] == len(texts)
    monkeypatch.delattr(PackedForward, "__call__")
    assert [row["prediction"] for row in cli("score")["rows"]] == pytest.approx(alone, abs=1e-6)


def test_every_sentence_of_a_long_text_is_read_even_an_endless_one(rows):
    endless = " ".join(["zyxq-vwp-kjh"] * 90) + "."
    text = f"{' '.join(row['text'] for row in rows[:12:3])} {endless.capitalize()} {SALAD}"
    found = explain(text)
    assert not np.isnan([each["fluency"] for each in found.sentence_parts]).any()
    assert found.faults[-1].sentence == len(found.sentences) - 1


def test_after_an_edit_only_the_windows_around_it_are_encoded(rows, monkeypatch):
    encoded, forward = [], PackedForward.__call__

    def counting(self, windows, *more, **options):
        encoded[-1] += sum(map(len, windows))
        return forward(self, windows, *more, **options)

    text, settings = " ".join(row["text"] for row in rows[:18:3]), {"remembered_windows": 256}
    expected = explain(f"{text} {FOREIGN}")
    explain(SOUND[0], settings=settings)
    monkeypatch.setattr(PackedForward, "__call__", counting)
    for version in (text, f"{text} {FOREIGN}"):
        encoded.append(0)
        found = explain(version, settings=settings)
    assert 0 < encoded[1] < encoded[0] / 4
    assert found.prediction == pytest.approx(expected.prediction, abs=1e-6)


def test_where_no_scorer_fits_flow_must_be_asked_for(essays, small):
    flags = ["score", "--corpus", essays, "--recipe", small]
    message = refusal(*flags)
    for advice in ("No ready scorer reads layer 2", "cohpipe fit", "--method flow"):
        assert advice in message
    assert invoke(*flags, "--method", "flow").stdout.startswith("id,prediction,label,flags\n")
    with pytest.raises(cohpipe.CohpipeError, match='Did you mean "flow"'):
        cohpipe.score("A text.", method="flows")
