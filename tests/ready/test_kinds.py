"""What every kind of fault must keep to, and the sound prose that its rules must spare."""

import re

import numpy as np
import pytest

from cohpipe.inputs import PARTS
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import quoted, whole_line
from tests.ready.passages import ODD, evidence_of, passage_of, plain
from tests.support.manual import DOCS, with_kinds

each_kind = pytest.mark.parametrize("kind", FAULT_KINDS.values(), ids=list(FAULT_KINDS))


@pytest.fixture(scope="module")
def odd_evidence():
    texts = [*ODD.values(), *(re.sub(r"[][]", "", kind.example) for kind in FAULT_KINDS.values())]
    return [evidence_of(passage_of(text)) for text in texts]


def reportable(name, text):
    """The words of the suspects that could be reported."""
    kind, passage = FAULT_KINDS[name], passage_of(text)
    suspects = (s for s in kind.suspects(evidence_of(passage)) if kind.weight(passage, s) == 1)
    return [passage.texts[each.line][slice(*each.span)] for each in suspects]


@each_kind
def test_a_kind_can_report_the_words_of_its_own_example(kind):
    assert kind.part in PARTS
    [words] = re.findall(r"\[(.*?)\]", kind.example)
    found = reportable(kind.name, re.sub(r"[][]", "", kind.example))
    assert any(words in each for each in found)


@each_kind
def test_suspects_lie_in_their_lines_and_messages_quote_the_text(kind, odd_evidence):
    for evidence in odd_evidence:
        passage, suspects = evidence.passage, list(kind.suspects(evidence))
        assert [each.line for each in suspects] == sorted(each.line for each in suspects)
        for each in suspects:
            text = passage.texts[each.line]
            assert 0 <= each.span[0] < each.span[1] <= len(text)
            assert -1 <= each.other < len(passage.lines)
            assert each.other != each.line
            assert len(each.signs) == kind.sign_count
            assert np.isfinite(np.array(each.signs, float)).all()
            weight = kind.weight(passage, each)
            assert 0 <= weight <= 1
            assert 0 <= kind.corrected(passage, each, 0.5) <= 1
            if weight == 1:
                message = kind.message(passage, each)
                assert re.search("“(.*?)( ?…)?”", message)[1] in text
                assert len(message) < 400
                own = passage.lines[each.line].sentence + 1
                assert f"sentence {own}" not in message  # it is shown under that number


def test_the_manual_lists_the_kinds_as_their_files_describe_them():
    page = (DOCS / "feedback.md").read_text("utf-8")
    assert all(f"| `{name}` |" in page for name in FAULT_KINDS)
    assert page == with_kinds(page), "Run `make docs`."


def test_a_quotation_is_whole_words_or_says_that_it_is_cut():
    passage = plain("We left, at last.", "word " * 30, "w" * 500)
    short, long, giant = (quoted(passage, whole_line(passage, at)) for at in range(3))
    assert short == "“We left, at last”"
    assert re.fullmatch("“(word )+…”", long)
    assert re.fullmatch("“w{20,200} ?…”", giant)


def test_a_repeat_names_its_twin_however_far_back_it_lies():
    evidence = evidence_of(plain(*(f"The sum is {number} now." for number in [*range(60), 3])))
    assert list(FAULT_KINDS["repeat"].suspects(evidence))[-1].other == 3


CLAIM, SUPPORT = "Our town needs a new park.", "Children have nowhere to play. Parents worry."
RUN_ON = "It is hot" + " in the old town by the sea" * 4


@pytest.mark.parametrize(
    ("name", "words", "faulty", "sound"),
    [
        (
            "repeat",
            "our town needs a park",
            f"{CLAIM} {SUPPORT} Yes, our town needs a park.",
            f"{CLAIM} {SUPPORT} In conclusion, our town needs a park.",
        ),
        (
            "repeat",
            "Our town needs a park",
            f"{CLAIM} {SUPPORT} Our town needs a park. Land is cheap.",
            f"{CLAIM} {SUPPORT}\n\nOur town needs a park. Land is cheap.",
        ),
        (
            "off-topic",
            "Bees",
            f"{CLAIM} {SUPPORT} Bees make honey. The honey is sold.",
            f"{CLAIM} {SUPPORT}\n\nBees make honey. The honey is sold.",
        ),
        (
            "order",
            "Bees",
            f"{CLAIM} {SUPPORT} Bees make honey. It is sold.",
            f"{CLAIM} {SUPPORT}\n\n# Hives\n\nBees make honey. It is sold.",
        ),
        (
            "cut-off",
            "will need",
            f"{CLAIM} We will need",
            f"{CLAIM} We will need\n\n- land\n- trees",
        ),
        (
            "unintroduced",
            "Okafor",
            f"{CLAIM} We have asked Okafor.",
            f"{CLAIM} Our mayor is Ada Okafor. We have asked Okafor.",
        ),
        ("connective", "so", f"{CLAIM} It is hot, so we left.", f"{CLAIM} It is so hot here."),
        ("connective", "so", f"{CLAIM} It is hot, so we left.", f"{CLAIM} so we left."),
        ("connective", "but", f"{CLAIM} It is hot, but dry.", f"{CLAIM} {RUN_ON}, but dry."),
        ("connective", "Instead", f"{CLAIM} Instead, we dig.", f"{CLAIM} Instead of rest, we dig."),
    ],
)
def test_what_sound_prose_does_is_never_reported(name, words, faulty, sound):
    def reported(text):
        found = reportable(name, text)
        return words in found if name == "unintroduced" else any(words in each for each in found)

    assert (reported(faulty), reported(sound)) == (True, False)
