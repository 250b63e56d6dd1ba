"""People's marks, from characters of a text to words of its lines."""

import json

import pytest

from cohpipe.errors import CohpipeError
from cohpipe.ready.fit.marks import read_marks
from cohpipe.ready.passage import Passage
from tests.ready.passages import prose_of

TEXT = "# Our mill\r\n\r\nThe **old**  wheel broke . Zoë &amp; 𝒳 told “her”.\r\n\r\nA wheel broke."


def span_of(words):
    return [TEXT.index(words), TEXT.index(words) + len(words)]


def read(cell):
    """Each mark's kind, line, words and other line."""
    passage = Passage.of(prose := prose_of(TEXT))
    return [
        (m.kind, m.line, m.span and passage.texts[m.line][slice(*m.span)], m.other)
        for m in read_marks(cell, prose, passage, "a.csv, row 2")
    ]


def marked(words, kind="order", **more):
    start, end = span_of(words)
    return read(json.dumps([{"start": start, "end": end, "kind": kind, **more}]))


@pytest.mark.parametrize(
    ("written", "line", "words"),
    [
        ("**old**  wheel", 0, "old wheel"),
        ("Zoë &amp; 𝒳", 1, "Zoë & 𝒳"),
        ("her", 1, "her"),
        ("broke . Zoë", 0, "broke."),
        (" Zoë", 1, "Zoë"),
        ("A wheel broke.", 2, "A wheel broke."),
    ],
)
def test_a_mark_keeps_its_words_in_the_line_where_it_starts(written, line, words):
    assert marked(written) == [("order", line, words, -1)]


def test_a_mark_on_a_heading_is_not_laid_on_the_sentence_below():
    assert marked("Our mill") == []


def test_other_names_of_a_kind_and_the_sentence_that_is_repeated():
    assert marked("A wheel", "duplication", other=span_of("The")) == [("repeat", 2, "A wheel", 0)]
    assert marked("The", "repeat", other=span_of("A wheel")) == [("repeat", 0, "The", -1)]
    assert marked("The", "tone") == [("tone", 0, "The", -1)]
    assert read("[]") == []


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("order at 4", "Invalid JSON"),
        ('[{"start": 0, "kind": "order"}]', "marks[0]['end']"),
        ('[{"start": -1, "end": 2, "kind": "order"}]', "marks[0]['start']"),
        ('[{"start": 5, "end": 5, "kind": "order"}]', "from 5 to 5"),
        ('[{"start": 5, "end": 500, "kind": "order"}]', f"a text of {len(TEXT)} characters"),
    ],
)
def test_a_bad_mark_is_refused_with_its_place_cause_and_shape(cell, cause):
    with pytest.raises(CohpipeError, match=r"^a\.csv, row 2: .* Write them as") as error:
        read(cell)
    assert cause in str(error.value)
