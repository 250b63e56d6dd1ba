from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.features.entities import entity_grid, mean_out_degree, transition_frequencies


def test_an_entity_takes_its_highest_role_and_pronouns_are_none():
    assert entity_grid([("dog", 0, 3), ("dog", 0, 1), ("", 0, 3)]) == {"dog": {0: 3}}


@given(st.lists(st.lists(st.integers(0, 3), min_size=5, max_size=5), min_size=1, max_size=4))
def test_transitions_equal_counting_in_the_whole_grid(columns):
    columns = [column for column in columns if any(column)]
    grid = {str(n): {at: r for at, r in enumerate(c) if r} for n, c in enumerate(columns)}
    expected = []
    for length in (2, 3):
        seen = Counter(tuple(c[at : at + length]) for c in columns for at in range(6 - length))
        expected += [seen[each] / max(seen.total(), 1) for each in np.ndindex(*[4] * length)]
    np.testing.assert_allclose(transition_frequencies(grid, 5), expected, atol=1e-7)


def test_the_graph_weighs_shared_entities_by_distance():
    grid = {"dog": {0: 3, 1: 2, 3: 1}, "cat": {0: 2, 1: 3}, "tree": {2: 1}}
    # 0 -> 1 shares two entities, 0 -> 3 one at distance 3, and 1 -> 3 one at distance 2.
    assert mean_out_degree(grid, 4) == pytest.approx((2 + 1 / 3 + 1 / 2) / 4)
