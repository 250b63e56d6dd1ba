import pytest

from benchmarks.gum import f1, measure
from cohpipe.text.annotations import OBJECT, OTHER, SUBJECT


@pytest.fixture
def parse(lite_splitter, grammar_parser):
    return lambda text: grammar_parser([text], lite_splitter([text]))[0]


def test_phrases_have_lengths_entities_and_roles(parse):
    text = "The old owner of the shop sold two Bicycles to her. She thanked everyone."
    found = parse(text)
    phrases = [text[a:b] for a, b in found.phrases]
    assert list(zip(phrases, found.lengths, found.entities, found.roles, strict=True)) == [
        ("The old owner", 3, "owner", SUBJECT),
        ("the shop", 2, "shop", OTHER),
        ("two Bicycles", 2, "bicycles", OBJECT),
        ("her", 1, "", OTHER),
        ("She", 1, "", SUBJECT),
        ("everyone", 1, "", OBJECT),
    ]
    assert found.trees.tolist() == ["", ""]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("They want to visit Spain.", ["They", "Spain"]),
        ("We can work on a good start.", ["We", "a good start"]),
        ("It’s the farmer’s dog.", ["It", "the farmer’s", "the farmer’s dog"]),
        ("We waited — and waited … 😀", ["We"]),
        ("i like the house that she built", ["i", "the house", "that", "she"]),
    ],
)
def test_context_decides_what_is_a_noun(parse, text, phrases):
    assert [text[a:b] for a, b in parse(text).phrases] == phrases


@pytest.mark.parametrize("change", [str.upper, lambda text: text.replace("'", "’")])
def test_capitals_and_curly_apostrophes_change_no_span(parse, change):
    text = "I don't think that the teacher's plan helps us. It isn't a good idea in London."
    assert parse(change(text)).phrases.tolist() == parse(text).phrases.tolist()


def test_f1_by_hand():
    assert f1({(0, 0, 1), (0, 2, 3)}, {(0, 0, 1), (1, 2, 3), (1, 4, 5)}) == 40


def test_accuracy_on_gum(shared_data):
    sentence_f1, phrase_f1 = measure(shared_data / "gum" / "gum-dev.jsonl")
    assert sentence_f1 >= 96
    assert phrase_f1 >= 77
