"""The scorer that ships for `tiny`, on its real encoder."""

from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.preprocessing.encoding.packed import PackedForward
from cohpipe.ready.weights import SHIPPED, read_weights, scorer_for
from cohpipe.settings.loading import load_recipe
from tests.support.commands import cli, computed, invoke, refusal, write_csv

SOUND = [
    "Our school planted an orchard behind the sports hall last spring.",
    "The pupils chose twelve apple trees and dug the holes themselves.",
    "Each class now waters one of the trees during dry weeks.",
    "The first apples from the orchard should be ready in three years.",
    "When they are ripe, the pupils will sell them at the school fair.",
]
FOREIGN = "The central bank raised interest rates to slow inflation."
SALAD = "Trees of of dug the an pupils water behind the the apple holes were of an."


def text_with(sentence):
    return " ".join([*SOUND[:3], sentence, *SOUND[3:]])


def explain(text, **options):
    return cohpipe.explain(text, recipe="tiny", **options)


@pytest.mark.parametrize("recipe", ["lite", "tiny"])
def test_each_default_recipe_has_small_weights_pinned_to_a_commit(recipe):
    name = scorer_for(load_recipe(recipe, None, {}))
    assert name == f"{recipe}-1"
    assert SHIPPED[name].stat().st_size < 5e6
    assert len(read_weights(name).fitted.revision) == 40


@pytest.mark.parametrize(
    ("sentence", "kind", "part", "words"),
    [
        (FOREIGN, "off-topic", "topic", 'to "The central bank"'),
        (SOUND[1], "repeat", "repetition", "repeats sentence 2"),
        (SALAD, "hard-to-read", "fluency", "hard to read"),
    ],
)
def test_a_fault_is_named_where_it_is_and_lowers_its_own_part_most(sentence, kind, part, words):
    sound, broken = explain(" ".join(SOUND)), explain(text_with(sentence))
    assert (sound.checked, sound.faults) == (True, ())
    [fault] = broken.faults
    assert (fault.sentence, fault.kind, fault.part) == (3, kind, part)
    assert words in fault.message
    assert broken.sentence_parts[3][part] == pytest.approx(1 - fault.probability, abs=1e-6)
    assert max(sound.parts, key=lambda name: sound.parts[name] - broken.parts[name]) == part
    assert 0 < broken.prediction < sound.prediction < 1


def test_copies_raise_no_other_part_and_faults_keep_their_places():
    plain = explain(text_with(FOREIGN))
    padded = explain(" ".join([SOUND[0], SOUND[1], *SOUND[:3], FOREIGN, *SOUND[3:]]))
    assert padded.parts == {**plain.parts, "repetition": pytest.approx(5 / 7, abs=0.01)}
    assert padded.sentence_parts[2]["fluency"] is None
    assert [(f.sentence, f.other) for f in padded.faults] == [(2, 0), (3, 1), (5, None)]


def test_a_new_paragraph_may_change_the_subject():
    other = f"{FOREIGN} Higher rates make loans dearer. The bank expects prices to settle by June."
    assert explain(f"{' '.join(SOUND)}\n\n{other}").faults == ()


def test_a_heading_changes_no_score_and_faults_keep_their_places():
    plain, headed = explain(text_with(SOUND[0])), explain(f"# An orchard\n\n{text_with(SOUND[0])}")
    assert headed.prediction == plain.prediction
    assert set(headed.sentence_parts[0].values()) == {None}
    assert [(fault.sentence, fault.other) for fault in headed.faults] == [(4, 1)]


def test_one_sentence_is_scored_on_its_fluency_and_flagged():
    corpus = write_csv(Path("a.csv"), [{"id": 1, "text": SOUND[0]}, {"id": 2, "text": ""}])
    one, empty = cli("score", "--corpus", corpus, "--recipe", "tiny")["rows"]
    assert (one["order"], one["topic"], one["repetition"]) == (None, None, None)
    assert (one["prediction"], one["flags"]) == (one["fluency"], "one sentence")
    assert one["fluency"] > 0.8
    assert list(empty) == list(one)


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
    assert 0 < encoded[1] < encoded[0] / 5
    assert found.prediction == pytest.approx(expected.prediction, abs=1e-6)


def test_flow_stays_and_stands_in_where_no_scorer_fits(essays, small):
    flags = ["score", "--corpus", essays, "--recipe", small]
    fallen = invoke(*flags)
    assert "No ready scorer reads layer 2" in fallen.stderr
    assert "cohpipe fit" in fallen.stderr
    assert fallen.stdout == invoke(*flags, "--method", "flow").stdout
    assert fallen.stdout.startswith("id,prediction,label,flags\n")
    assert "cohpipe fit" in refusal(*flags, "--method", "ready")
    with pytest.raises(cohpipe.CohpipeError, match='Did you mean "flow"'):
        cohpipe.score("A text.", method="flows")
