"""From a text to the lines that are judged, their windows, and back to the text."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.encoding.recent import Recent
from cohpipe.ready.passage import AFTER, ASIDE_CHARACTERS, BEFORE, Passage, windows
from cohpipe.text.tidying import tidy, untidied
from tests.ready.passages import ODD, RUN_ON, evidence_of, passage_of, plain, prose_of

ESSAY = "Bees came to our garden early in June. They stayed all summer."


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("She did n't  go ( yet ) .", "She didn't go (yet)."),
        ("“It’s $ 5 , ”", '"It\'s $5, "'),
        ("Boil the water", "Boil the water."),
        ("It rose by .5 points.", "It rose by .5 points."),
    ],
)
def test_typesetting_leaves_no_trace(written, read):
    assert tidy(written) == read


@given(st.lists(st.sampled_from([*" \n\xa0,.()$“’`", "''", "ab", "Zoë", "𝒳", "5"]), max_size=20))
def test_a_word_of_a_tidied_sentence_is_found_where_it_was_written(pieces):
    sentence = "".join(pieces)
    found = [untidied(sentence, word.span()) for word in re.finditer(r"\w+", tidy(sentence))]
    assert found == [word.span() for word in re.finditer(r"\w+", sentence)]


def test_headings_and_code_are_no_lines_and_the_next_line_remembers_them():
    text = "# Tea\n\nBoil it. Pour it.\n\nNow run:\n\n```\nbrew\n```\n\nWait. Then\n\n- sip\n\nGo"
    lines = passage_of(text).lines
    assert [(e.sentence, e.text, e.after, e.ending) for e in lines] == [
        (1, "Boil it.", "heading", "stop"),
        (2, "Pour it.", "prose", "stop"),
        (3, "Now run:", "prose", "open"),
        (4, "Wait.", "block", "stop"),
        (5, "Then.", "prose", "open"),
        (6, "sip.", "prose", "open"),
        (7, "Go.", "prose", "no stop"),
    ]
    assert [re.findall(r"\w+", e.aside) for e in lines[:4]] == [["Tea"], [], [], ["brew"]]
    assert [e.sentence for e in lines if e.listed] == [6]
    assert [e.sentence for e in lines if e.starts_paragraph] == [4]  # a lone sentence starts none


def test_a_line_remembers_only_so_much_of_a_run_of_headings():
    [line] = passage_of("# The wheel of the mill\n\n" * 300 + "# Stones\n\nThey turn.").lines
    assert line.aside.endswith("Stones")
    assert len(line.aside) < 2 * ASIDE_CHARACTERS


@pytest.mark.parametrize(
    ("line", "is_title"),
    [
        *((title, True) for title in ("Bees!", "my bees", "Our Bees.", "Why keep bees?")),
        *((line, False) for line in ("It rained.", "Dear Ana,", '"Bees?"', "It rained. Why?")),
    ],
)
def test_a_first_line_is_a_title_by_its_shape(line, is_title):
    pasted, styled = passage_of(f"{line}\n\n{ESSAY}"), passage_of(f"# {line}\n\n{ESSAY}")
    assert (pasted.texts == styled.texts) == is_title


def test_a_run_of_clauses_is_several_lines_and_two_clauses_are_one():
    lines = passage_of(RUN_ON.capitalize()).lines
    assert [(e.sentence, e.text, e.ending) for e in lines] == [
        (0, "The sun came out.", "open"),
        (0, "We walked to the mill.", "open"),
        (0, "The miller gave us bread.", "open"),
        (0, "It was still warm.", "stop"),
    ]
    assert len(passage_of("The sun came out; we walked to the mill.").lines) == 1
    assert len(Passage.of(prose_of(RUN_ON), as_split=True).lines) == 1


def test_in_another_order_the_sentences_move_and_the_paragraphs_stay():
    moved = Passage.of(prose_of("Ash fell. Elm grew.\n\nOak stood. Yew died."), [3, 2, 0, 1])
    assert moved.texts == ["Yew died.", "Oak stood.", "Ash fell.", "Elm grew."]
    assert moved.paragraphs == [0, 0, 1, 1]


def test_coherence_takes_two_lines_of_several_words():
    assert plain("It rained.", "We left.").can_cohere
    assert not any(plain("It rained.", e).can_cohere for e in ("Yes.", "12 34.", "?! ?!"))


@pytest.mark.parametrize("name", ODD)
def test_every_word_of_a_line_leads_back_to_itself_in_the_source(name):
    prose = prose_of(ODD[name])
    passage = Passage.of(prose)
    assert passage.lines
    for at, line in enumerate(passage.lines):
        first, last = prose.split.sentences[line.sentence]
        for word in re.finditer(r"\w+", line.text):
            start, end = passage.in_source(prose, at, word.span())
            assert first <= start < end <= last
            written = unicodedata.normalize("NFC", ODD[name][start:end])
            assert written.replace(" ", "").lower() == word[0].lower()


@given(st.lists(st.integers(1, 100), min_size=1, max_size=60), st.booleans())
def test_each_line_is_judged_once_in_a_window_that_fits(lengths, roomy):
    limit = 100 * (BEFORE + 1 + AFTER) if roomy else 100
    laid = windows(lengths, limit)
    assert [at for _, judged in laid for at in judged] == list(range(len(lengths)))
    for seen, judged in laid:
        assert sum(lengths[at] for at in seen) <= limit
        assert set(judged) <= set(seen)
        if roomy:
            assert seen.start == max(judged.start - BEFORE, 0)
            assert seen.stop >= min(judged.stop + AFTER, len(lengths))
    untouched = [each for each in laid if each[0].stop < len(lengths) - 1]
    assert untouched == windows([*lengths[:-1], 1, 1], limit)[: len(untouched)]


def test_a_span_has_the_subwords_that_it_touches_within_its_line():
    evidence = evidence_of(plain("Red kites circle.", "Rain fell."))  # 4 subwords, then 3
    found = evidence.subwords([0, 0, 1, 1, 0], [(0, 3), (5, 12), (0, 10), (5, 9), (16, 40)])
    assert found.tolist() == [[0, 0], [1, 2], [4, 6], [5, 5], [3, 3]]


def test_only_the_latest_windows_are_remembered():
    asked, recent = [], Recent(2, str)
    for keys in ("abc", "cab", "ab"):
        found = recent.get(keys, lambda new: asked.append(new) or {k: k.upper() for k in new})
        assert found == {key: key.upper() for key in keys}
    assert asked == [["a", "b", "c"], ["a"], []]
