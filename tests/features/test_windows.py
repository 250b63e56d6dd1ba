from collections import Counter
from itertools import accumulate

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.features.windows import cut_sentences, interpolate, windows


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("pair", [(0, 7), (3, 9)]),
        ("sentence", [(0, 3), (3, 7), (7, 9)]),
        ("document", [(0, 7), (7, 9)]),
    ],
)
def test_windows_of_three_sentences(kind, expected):
    assert windows([3, 4, 2], kind, limit=8) == expected


def test_one_sentence_is_encoded_alone():
    assert windows([5], "pair", limit=8) == [(0, 5)]


def test_a_long_pair_keeps_the_place_where_its_sentences_meet():
    ranges = windows([20, 3], "pair", limit=8)
    assert ranges == [(0, 7), (7, 15), (15, 23)]
    assert cut_sentences([20, 3], ranges) == 1


@given(
    st.lists(st.integers(1, 40), min_size=1, max_size=8),
    st.sampled_from(["pair", "sentence", "document"]),
    st.integers(2, 50),
)
def test_every_subword_is_seen_once_for_each_window_of_its_sentence(lengths, kind, limit):
    ranges = windows(lengths, kind, limit)
    assert all(0 < end - start <= limit for start, end in ranges)
    seen = Counter(at for window in ranges for at in range(*window))
    for number, end in enumerate(accumulate(lengths)):
        times = 2 if kind == "pair" and 0 < number < len(lengths) - 1 else 1
        assert {seen[at] for at in range(end - lengths[number], end)} == {times}


def test_a_subword_seen_twice_gets_the_mean():
    states = [torch.tensor([[1.0], [2.0]]), torch.tensor([[4.0], [8.0]])]
    assert interpolate([(0, 2), (1, 3)], states).tolist() == [[1], [3], [8]]
