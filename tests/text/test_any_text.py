"""What holds for every text, with each splitter and each parser."""

import re
import time
import unicodedata
from typing import get_args

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cohpipe.settings.recipe import Markup
from cohpipe.text.blocks.finder import find_blocks
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter

AWKWARD = [*" \n\r.!?\"'“”’()[]<>…。\u200b\u200d\xad\u0301\u2028\ufffd\ud800\0😀"]
AWKWARD += ["\n\n", ". ", " The ", "cat", "n't", "'s", "Mr.", "1.", "</s>", "<PAD>"]
# None of these hides the words after it, as a comment or a link's address would.
MARKUP = [" ", ". ", "\n", "\n\n", "\f", "\t", "\n    ", "\n# ", "\n- ", "\n1. ", "\n> ", "\\n"]
MARKUP += ["\n```\n", "\n~~~\n", "\n---\n", "\n|-|-|\n", " | ", "*", "**", "_", "`", "\\", " ["]
MARKUP += ["](u) ", "<p>", "</p>", "<br>", "<li>", "<h1>", "</h1>", "<pre>", "</pre>", "<table>"]
MARKUP += ["<td>", "</table>", "<b>", " < ", "&amp;", "&#10;", " -lrb- ", " 's ", "\n4 May 2031\n"]
AWKWARD += [*MARKUP, "<!--", "-->", "<script>", "</script>", "![", "\x01", "\x10", "$$", "&#0;"]
UNCLOSED = ["<a ", "<a b='>", "<!--", "![", "[a](", "*a ", "> ```\nb\n", "a\n", "[a]: b\n", "🎉"]
UNCLOSED += [":::{note}\n", "~~~\n~~~~a\n", "[1]", "<A b={", "$a ", "</think> a ", "k: v\n"]
AWKWARD += [*UNCLOSED, "\n:::\n", "<think>", "[^a]", "\n[^a]: ", "$", "{a}`", "\n: ", "<B/>", "}"]
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=40).map("".join)


def visible(character):
    return not character.isspace() and unicodedata.category(character) not in ("Cc", "Cf")


def check_spans(text, split):
    prose = Prose(text, split)
    for spans in split.sentences, split.words:
        edges = [0, *spans.ravel().tolist(), len(text)]
        assert edges == sorted(edges)
        found = [prose.quote(start, end) for start, end in spans.tolist()]
        assert all(each and visible(each[0]) and visible(each[-1]) for each in found)
        assert list(filter(visible, "".join(found))) == list(filter(visible, prose.text))
    assert set(owners(split.words, split.sentences)) <= {1}
    assert len(split.cut) == len(prose.paragraphs) == len(prose.kinds) == len(split.sentences)
    edges = [0, *(edge for start, end, _ in prose.non_prose for edge in (start, end)), len(text)]
    assert edges == sorted(edges)
    assert not any(prose.quote(start, end).strip() for start, end, _ in prose.non_prose)


def owners(spans, sentences):
    return [sum(first <= a and b <= last for first, last in sentences) for a, b in spans]


@given(text=TEXTS)
@example(text="do\xadn't b\u200d. \u0301")
@example(text="a ` b ' , -lrb- c -rrb- &amp;*d* .")
def test_every_visible_character_of_the_prose_is_in_one_sentence_and_one_word(splitter, text):
    check_spans(text, splitter([text])[0])


@given(text=TEXTS)
@settings(max_examples=100)
def test_the_stored_edits_make_the_prose_with_any_markup(text):
    for markup in get_args(Markup):
        [split] = load_splitter("sentencex", "", 100, "cpu", markup)([text])
        assert Prose(text, split).text == find_blocks(text, markup).text
        check_spans(text, split)


@given(text=TEXTS)
def test_rules_1_take_all_that_is_visible_for_prose(text):
    [split] = load_splitter("sentencex", "", 100, "cpu", "none", verbatim=True)([text])
    assert Prose(text, split).text == text
    assert list(split.record) == ["sentences", "words", "cut"]
    check_spans(text, split)


@given(parts=st.lists(st.sampled_from(MARKUP), max_size=25))
@settings(max_examples=100)
def test_a_word_amid_any_markup_is_in_a_sentence_or_in_what_is_no_prose(lite_splitter, parts):
    text = "".join(f"{part}zq{chr(97 + at)}z" for at, part in enumerate(parts))
    prose = Prose(text, lite_splitter([text])[0])
    kept = [*prose.sentences, *(text[start:end] for start, end, _ in prose.non_prose)]
    assert sorted(re.findall("zq.z", " ".join(kept))) == re.findall("zq.z", text)


@pytest.mark.parametrize("opener", ["<div>", "<blockquote><b>", "> ", "- ", "> - ", "[", "*"])
def test_no_depth_of_nesting_loses_the_text(lite_splitter, opener):
    text = f"{opener * 1000}Bees hum.\n\n**Ants** march.</div>"
    sentences = Prose(text, lite_splitter([text])[0]).sentences
    assert sentences[-2].endswith("Bees hum.")
    assert sentences[-1] == "Ants march."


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


ENDLESS = [  # what is repeated, how often, and the sentences that this gives
    ("word ", 200_000, 2_000),
    ("The cat sat down. ", 5_000, 5_000),
    ("“Unclosed-and-then-left-open. ", 35_000, 35_000),
    ("a.", 100_000, None),
    ("(", 100_000, 1_000),
]


@pytest.mark.parametrize(("unit", "count", "sentences"), ENDLESS)
def test_a_monotonous_text_is_split_and_parsed(
    lite_splitter, grammar_parser, unit, count, sentences
):
    text = unit * (count // 20)
    [split] = lite_splitter([text])
    assert len(grammar_parser([text], [split])[0].trees) == len(split.sentences)
    assert sentences in (20 * len(split.sentences), None)


@pytest.mark.stress
@pytest.mark.parametrize(("unit", "count", "sentences"), ENDLESS)
def test_the_lite_tools_take_linear_time(lite_splitter, grammar_parser, unit, count, sentences):
    def seconds(repeats):
        start = time.process_time()
        splits = lite_splitter([unit * repeats])
        grammar_parser([unit * repeats], splits)
        return time.process_time() - start, len(splits[0].sentences)

    (short, _), (long, found) = seconds(count // 10), seconds(count)
    assert long < 30 * short + 0.5  # a square law would give 100 times
    assert sentences in (found, None)


@pytest.mark.stress
@pytest.mark.parametrize("unit", [*MARKUP, *UNCLOSED])
def test_any_markup_takes_linear_time(lite_splitter, unit):
    def seconds(characters):
        start = time.process_time()
        lite_splitter([f"# A\n<p>b</p>\n\n{unit * (characters // len(unit))}z"])
        return time.process_time() - start

    assert seconds(100_000) < 30 * seconds(10_000) + 0.5
