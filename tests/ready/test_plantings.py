"""Faults that are put into sound prose, and the trials of a scorer on such prose."""

import math
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Suspect
from cohpipe.ready.fit.drafts import Draft, Library, Mark, Text
from cohpipe.ready.fit.examples import broken_drafts, truths
from cohpipe.ready.fit.trials import against_marks, draw_trials, outcomes
from cohpipe.ready.passage import Passage
from tests.ready.passages import ODD, evidence_of, passage_of, plain

STORY = (
    "The mayor of our town, Ada Okafor, proposed a plan for the harbour. A local firm offered to "
    "dredge the channel in the spring. However, the plan angered many of the fishermen. They "
    "wanted a new pier, but it would cost too much. Okafor met them on the quay because she "
    "needed their votes. The firm waited for an answer until the end of June."
)


def numbered(name):
    sentences = (f"The cart of {name} passes gate number {at} today." for at in range(20))
    return Text(plain(*sentences).lines, name)


CARTS = [numbered(name) for name in ("ash", "birch", "cedar")]


@pytest.fixture(scope="module")
def library():
    return Library([Text(passage_of(STORY).lines, "story"), *CARTS])


def story(library, seed=0):
    return Draft(library.texts[0], range(6), library, Random(seed))


def assert_marks_fit(draft):
    assert len(draft.places) == len(draft.lines) > 0
    for mark in draft.marks:
        start, end = mark.span or (0, 1)
        assert 0 <= start < end <= len(draft.lines[mark.line].text)
        assert -1 <= mark.other < mark.line


@pytest.mark.parametrize("kind", FAULT_KINDS.values(), ids=list(FAULT_KINDS))
def test_a_kind_plants_faults_that_its_own_suspects_cover(kind, library):
    taught = 0
    for seed in range(20):
        kind.plant(draft := story(library, seed))
        assert_marks_fit(draft)
        for mark in (mark for mark in draft.marks if mark.chance == 1):
            assert mark.kind == kind.name
            assert draft.lines[mark.line] != draft.text.lines[mark.line] or kind.moves_lines
        evidence = evidence_of(Passage(tuple(draft.lines)))
        taught += 1 in truths(kind, draft, evidence, list(kind.suspects(evidence)))
    assert taught >= 5


@pytest.mark.parametrize("kind", FAULT_KINDS.values(), ids=list(FAULT_KINDS))
def test_untouched_prose_teaches_no_fault(kind, library):
    draft = story(library)
    evidence = evidence_of(Passage(tuple(draft.lines)))
    assert draft.is_sound
    found = truths(kind, draft, evidence, list(kind.suspects(evidence)))
    assert {truth for truth in found if not math.isnan(truth)} == {0}


def test_drafts_are_seeded_and_their_marks_fit_after_several_plantings(library):
    odd = [Text(passage_of(text).lines, name) for name, text in ODD.items()]
    texts = [*library.texts, *(text for text in odd if len(text.lines) > 1)]
    drafts = broken_drafts(Library(texts), 400)
    again = broken_drafts(Library(texts), 30)
    assert [(e.lines, e.marks) for e in again] == [(e.lines, e.marks) for e in drafts[:30]]
    assert any(len({mark.kind for mark in draft.marks}) > 1 for draft in drafts)
    for draft in drafts:
        assert_marks_fit(draft)
        for at, place in enumerate(draft.places):
            if draft.text.source == "ash" and not draft.is_marked(at) and place is not None:
                assert f"number {place} " in draft.lines[at].text


@settings(max_examples=20)
@given(st.integers(), st.booleans())
def test_a_borrowed_line_is_from_another_source_or_not_from_close_by(library, seed, near):
    for line in Draft(CARTS[0], range(8, 12), library, Random(seed)).borrow(2, near=near):
        assert (" ash " in line) == near
        assert not (near and 7 <= int(re.search(r"\d+", line)[0]) <= 12)


def test_the_truth_of_a_swap_matches_one_written_by_hand(library):
    draft = story(library)
    draft.arrange([0, 2, 1, 3, 4, 5])
    evidence, suspects = evidence_of(Passage(tuple(draft.lines))), range(6)
    found = truths(FAULT_KINDS["order"], draft, evidence, [Suspect(n, (0, 3)) for n in suspects])
    assert found == [0, 1, 1, 1, 0, 0]


def test_a_mark_convicts_the_suspects_that_it_touches_and_clears_none_in_its_line(library):
    draft, kind = story(library), FAULT_KINDS["connective"]
    draft.mark(kind, 3, (24, 27))
    suspects = [Suspect(3, (26, 30)), Suspect(3, (27, 30)), Suspect(2, (0, 7))]
    found = truths(kind, draft, evidence_of(Passage(tuple(draft.lines))), suspects)
    assert found == pytest.approx([1, math.nan, 0], nan_ok=True)


def test_trials_credit_a_scorer_that_knows_the_truth_and_not_a_blind_one():
    def knowing(passages):
        numbers = [[(s.split()[3], int(s.split()[-2])) for s in each] for each in passages]
        odd = [{at for at, s in enumerate(n) if s != (n[0][0], n[0][1] + at)} for n in numbers]
        return [(-len(each), each) for each in odd]

    trials = draw_trials(CARTS, 30)
    means = {name: each.mean() for name, each in outcomes(trials, knowing).items()}
    assert means == {**dict.fromkeys(means, 1), "false faults": 0}
    blind = outcomes(trials, lambda passages: [(0, {0})] * len(passages))
    assert [each.mean() for each in blind.values()] == pytest.approx([0.5] * 4 + [1 / 6, 0, 0, 0])


def test_precision_and_recall_count_lines_whatever_the_kind():
    marks = (Mark("order", 1), Mark("repeat", 1), Mark("order", 4), Mark("other", 5))
    texts = [Text((), "a", marks=marks), Text((), "b", marks=(Mark("order", 2),))]
    assert against_marks(texts, [[1, 2], [1]]) == {"marks precision": 1 / 3, "marks recall": 1 / 4}
    assert against_marks(texts, [[], []]) == {"marks recall": 0}
