"""What the words alone tell: mentions, and ties between sentences."""

import math
from itertools import permutations

import numpy as np
import pytest

from cohpipe.ready.models.mentions import follow_entities
from cohpipe.ready.models.overlap import cues, new_pronouns, ties
from tests.ready.passages import ODD, passage_of, plain


def by_words(passage):
    """Each mention's words, with the mention, whether it is known, and its earlier one's words."""
    entities = follow_entities(passage.lines)
    words = [passage.texts[each.line][slice(*each.span)] for each in entities.mentions]
    earlier = [words[at] if at >= 0 else None for at in entities.earlier]
    return dict(
        zip(words, zip(entities.mentions, entities.known, earlier, strict=True), strict=True)
    )


def test_a_mention_has_its_form_and_is_known_once_the_text_has_said_it():
    found = by_words(
        plain(
            "Ada Okafor proposed a plan.",
            "The plan angered the farmers.",
            "They wrote to Okafor about this tax.",
        )
    )
    assert {words: (m.form, known, earlier) for words, (m, known, earlier) in found.items()} == {
        "Ada Okafor": ("name", False, None),
        "a plan": ("indefinite", False, None),
        "The plan": ("definite", True, "a plan"),
        "the farmers": ("definite", False, None),
        "They": ("pronoun", False, None),
        "Okafor": ("name", True, "Ada Okafor"),
        "this tax": ("pointing", False, None),
    }
    assert [words for words, (m, _, _) in found.items() if m.plural] == ["the farmers", "They"]


def test_an_entity_is_remembered_however_far_back_it_lies():
    found = by_words(plain("We bought a kettle.", *["Rain fell."] * 200, "The kettle sang."))
    assert found["The kettle"][1:] == (True, "a kettle")


@pytest.mark.parametrize(
    ("before", "known"),
    [("# Kettles", True), ("```\nkettle = 1\n```", True), ("# Teapots", False)],
)
def test_the_words_of_headings_and_of_code_count_as_said(before, known):
    assert by_words(passage_of(f"{before}\n\nThe kettle sang."))["The kettle"][1] == known


@pytest.mark.parametrize("name", ODD)
def test_mentions_lie_in_their_lines_in_the_order_of_the_text(name):
    passage = passage_of(ODD[name])
    entities = follow_entities(passage.lines)
    places = [(each.line, *each.span) for each in entities.mentions]
    assert places == sorted(places)
    assert all(0 <= start < end <= len(passage.texts[at]) for at, start, end in places)
    assert (entities.earlier < np.arange(len(places))).all()
    assert len(entities.signs) == len(places)
    assert np.isfinite(entities.signs).all()


def test_only_the_first_pronoun_for_each_person_is_new():
    sentences = ["The shed is here.", "Her key fits.", "She tells him.", "He waits for her."]
    assert new_pronouns(sentences) == ["", "Her", "him", ""]


def test_shared_words_match_a_count_by_hand():
    sentences = ["Red kites circle the hill.", "Rain fell.", "Red kites circle the farm."]
    shared = np.expm1(cues(sentences, [False] * 3)[2, 6:11])  # previous, next, before, after, all
    assert shared == pytest.approx([0, 0, 3, 0, 3])


def test_word_ties_are_measured_against_the_mean_of_all_orders():
    sentences = ["Kites circle.", "Kites dive.", "Kites and owls hunt.", "Owls sleep.", "It fell."]
    # "kite" is in three sentences and follows itself twice; "owl" is in two, and does so once.
    assert ties(sentences) == pytest.approx(math.log((2 / 3 + 1 / 2 + 1) / (3 / 5 + 1)))
    assert np.mean(np.exp([*map(ties, permutations(sentences))])) == pytest.approx(1)
