"""What holds for every text, with each splitter and each parser."""

import time
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

AWKWARD = [*" \n\r.!?\"'“”’()[]<>…。\u200b\u200d\xad\u0301\u2028\ufffd\ud800\0😀"]
AWKWARD += ["\n\n", ". ", " The ", "cat", "n't", "'s", "Mr.", "1.", "</s>", "<PAD>"]
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=40).map("".join)


def visible(character):
    return not character.isspace() and unicodedata.category(character) not in ("Cc", "Cf")


def owners(spans, sentences):
    return [sum(first <= a and b <= last for first, last in sentences) for a, b in spans]


@given(text=TEXTS)
@example(text="do\xadn't b\u200d. \u0301")
def test_every_visible_character_is_in_one_sentence_and_one_word(splitter, text):
    [split] = splitter([text])
    for spans in split.sentences.tolist(), split.words.tolist():
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert edges == sorted(edges)
        assert all(a < b and visible(text[a]) and visible(text[b - 1]) for a, b in spans)
        covered = "".join(text[a:b] for a, b in spans)
        assert list(filter(visible, covered)) == list(filter(visible, text))
    assert set(owners(split.words, split.sentences)) <= {1}
    assert len(split.cut) == len(split.sentences)


@given(text=TEXTS)
def test_phrases_are_sorted_whole_words_of_one_sentence(splitter, parser, text):
    [split] = splitter([text])
    [parse] = parser([text], [split])
    spans = [tuple(span) for span in parse.phrases.tolist()]
    assert spans == sorted(set(spans))
    assert set(owners(spans, split.sentences)) <= {1}
    assert parse.lengths.tolist() == [sum(owners(split.words, [span])) for span in spans]
    assert len(parse.entities) == len(parse.roles) == len(spans)
    assert len(parse.trees) == len(parse.cut) == len(parse.failed) == len(split.sentences)


def test_nothing_visible_gives_no_sentence(splitter, parser):
    texts = ["", " \r\n\r\n", "\u200b\0\ufeff"]
    splits = splitter(texts)
    assert [(split.sentences.shape, split.words.shape) for split in splits] == [((0, 2),) * 2] * 3
    assert [parse.phrases.shape for parse in parser(texts, splits)] == [(0, 2)] * 3
    assert parser([], splitter([])) == []


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \n", "\r\r", "\n\u200b\t\n", "\u2029"])
def test_a_paragraph_break_ends_a_sentence(splitter, gap):
    text = f"the title{gap}the body"
    assert [text[a:b] for a, b in splitter([text])[0].sentences] == ["the title", "the body"]


@pytest.mark.parametrize("gap", ["\n", "\r\n"])
def test_one_line_break_is_a_space(splitter, gap):
    assert len(splitter([f"The baker mixes{gap}the dough."])[0].sentences) == 1


def test_a_huge_word_stays_whole(splitter, parser):
    text = f"The {'a' * 10_000} fell."
    [split] = splitter([text])
    assert [4, 10_004] in split.words.tolist()
    assert not parser([text], [split])[0].failed.any()


@pytest.mark.parametrize(
    ("unit", "count", "sentences"),
    [
        ("word ", 200_000, 2_000),
        ("The cat sat down. ", 5_000, 5_000),
        ("“Unclosed-and-then-left-open. ", 35_000, 35_000),
        ("a.", 100_000, None),
        ("(", 100_000, 1_000),
    ],
)
def test_the_lite_tools_take_linear_time(lite_splitter, grammar_parser, unit, count, sentences):
    def seconds(repeats):
        start = time.process_time()
        splits = lite_splitter([unit * repeats])
        grammar_parser([unit * repeats], splits)
        return time.process_time() - start, len(splits[0].sentences)

    (short, _), (long, found) = seconds(count // 10), seconds(count)
    assert long < 30 * short + 0.5  # a square law would give 100 times
    assert sentences in (found, None)
