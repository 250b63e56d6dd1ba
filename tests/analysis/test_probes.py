import numpy as np
import pytest

from cohpipe.analysis.probes import spoilt_copies


@pytest.mark.parametrize("seed", range(4))
def test_a_shuffle_always_differs_and_keeps_the_paragraphs(seed):
    copies = spoilt_copies("One.\n\nTwo!!", [(0, 4), (6, 11)], np.random.default_rng(seed))
    assert copies == {
        "shuffled": "Two!!\n\nOne.",
        "repeated": "One.\n\nTwo!!\n\nOne.\n\nTwo!!",
        "one sentence repeated": "Two!!\n\nTwo!!",
    }


def test_a_text_without_two_different_sentences_has_no_copies():
    assert spoilt_copies("No. No.", [(0, 3), (4, 7)], np.random.default_rng(0)) == {}
