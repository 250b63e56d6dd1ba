"""The rules that only scorer files of format 1 use."""

import pytest

from cohpipe.ready.format_1.persons import nobody_yet
from cohpipe.ready.format_1.records import KIND_NAMES, restored, stored
from cohpipe.ready.verdict import Verdict
from tests.ready.passages import passage_of


@pytest.mark.parametrize(
    ("before", "nobody"),
    [
        ("The lock on Mill Road was changed on Friday.", True),
        ("It had rained in Lisbon since May.", True),
        ("The lock was changed by Ines.", False),
        ("Ines changed the lock.", False),
        ("The plumber changed the lock.", False),
        ("ines changed the lock.", False),
    ],
)
def test_a_pronoun_has_nobody_only_if_no_word_before_it_could_be_a_person(before, nobody):
    assert nobody_yet([before, "She kept the key.", "She left."]) == [False, nobody, False]


def test_stored_faults_come_back_past_a_heading_with_the_pronouns_span():
    passage = passage_of('# Locks\n\nIt broke. To help, he came. It broke. "She knew."')
    verdict = Verdict.blank(KIND_NAMES, 4)
    verdict.faulty[[1, 2, 3], [2, 0, 2]], verdict.others[2, 0] = True, 0
    found = restored(stored(verdict, passage, 5), passage).faults()
    assert [(kind.name, *fault[:3]) for kind, fault, _ in found] == [
        ("reference", 1, (9, 11), -1),
        ("repeat", 2, (0, 9), 0),
        ("reference", 3, (1, 4), -1),
    ]
