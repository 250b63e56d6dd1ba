import re

from cohpipe.reports.explain_terminal import explain_terminal
from tests.reports.explanations import EMPTY, garden, hostile, linked

COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def test_the_score_the_links_and_the_weakest_sentences():
    lines = explain_terminal(garden(), colour=False).splitlines()
    assert lines[0] == "railway-garden: prediction 3.42, label 3.5, consistency 80%"
    assert "        1-2   0.71 #######...       the old railway line -> The line" in lines
    assert "        5-6  -0.08 .......... weak  their homes -> My phone" in lines
    quoted = lines.index("Weak link, sentences 5-6:")
    assert lines[quoted + 2] == "  My phone needs a new battery."
    assert max(map(len, lines)) <= 80


def test_colour_adds_nothing_but_colour():
    coloured = explain_terminal(garden(), colour=True)
    assert COLOUR.search(coloured)
    assert COLOUR.sub("", coloured) == explain_terminal(garden(), colour=False)


def test_a_users_escapes_do_not_reach_the_terminal():
    shown = explain_terminal(hostile(), colour=False)
    assert "<script>" in shown
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown)


def test_an_unscored_text_gives_its_reason():
    expected = "empty: not scored\nNo model scored it.\nNote: the text is empty"
    assert explain_terminal(EMPTY, colour=False) == expected


def test_a_long_text_shows_its_weakest_links_and_says_so():
    long = linked("a" * 101, [((n, n + 1), (n + 1, n + 2)) for n in range(100)])
    shown = explain_terminal(long, colour=False)
    assert "the weakest 40 of 100 links" in shown
    assert "40-41" in shown
    assert "41-42" not in shown
