import math

import numpy as np
import pytest
from scipy import stats

from cohpipe.analysis.estimates import correlation, mean_of, share_of
from cohpipe.analysis.fairness import subgroup_errors

rng = np.random.default_rng(0)
Z = rng.normal(size=(40, 2))
X, Y = (Z @ [1, 0.5] + rng.normal(size=40) for _ in range(2))


def test_a_mean_has_students_interval():
    assert mean_of(X) == pytest.approx((X.mean(), *stats.ttest_1samp(X, 0).confidence_interval()))
    assert mean_of([2.0]) == pytest.approx((2, math.nan, math.nan), nan_ok=True)


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_a_share_has_wilsons_interval(hits):
    expected = stats.binomtest(hits, 10).proportion_ci(method="wilson")
    assert share_of(np.arange(10) < hits) == pytest.approx((hits / 10, *expected))


def test_a_correlation_matches_scipy_and_leaves_out_blanks():
    expected = stats.pearsonr(X[1:], Y[1:])
    found = correlation([math.nan, *X[1:]], Y)
    assert found == pytest.approx((expected.statistic, *expected.confidence_interval()))


def test_a_partial_correlation_matches_the_inverse_covariance():
    precision = np.linalg.inv(np.cov(np.column_stack([X, Y, Z]).T))
    r = -precision[0, 1] / math.sqrt(precision[0, 0] * precision[1, 1])
    reach = 1.959964 / math.sqrt(40 - 3 - 2)
    expected = (r, math.tanh(math.atanh(r) - reach), math.tanh(math.atanh(r) + reach))
    assert correlation(X, Y, Z) == pytest.approx(expected)
    assert correlation(X, Y, np.column_stack([Z, 2 * Z[:, 0], np.ones(40)])) == pytest.approx(
        expected
    )


def test_a_correlation_with_nothing_left_to_vary_is_undefined():
    assert math.isnan(correlation(X, Y, 3 * Y + 1).value)
    assert math.isnan(correlation(X, np.ones(40)).value)
    assert math.isnan(correlation([1, 2], [2, 1]).value)


def test_subgroup_errors_by_hand():
    labels, predictions = np.array([1.0, 2, 3, 4, 5]), np.array([2, 2.5, 3, 3.5, 4])
    found = subgroup_errors(labels, predictions, labels < 3)
    assert found.mean_error.value == 0.75
    assert found.rmse.value == pytest.approx(math.sqrt((1 + 0.25) / 2))
    assert found.smd.value == pytest.approx(0.75 / math.sqrt(2.5))
    assert found.rescaled_smd.value == pytest.approx(0)  # the error is only a pull to the middle
    assert not found.notable  # two documents prove nothing


def test_a_planted_bias_is_notable():
    labels, favoured = np.tile(X, 10), np.arange(400) < 40
    predictions = labels + 0.5 * favoured + np.random.default_rng(1).normal(0, 0.3, 400)
    assert subgroup_errors(labels, predictions, favoured).notable
    assert not subgroup_errors(labels, predictions, ~favoured).notable


def test_copies_in_a_cluster_add_no_certainty():
    clusters = np.arange(40).repeat(5)
    assert mean_of(X.repeat(5), clusters) == pytest.approx(mean_of(X))
    assert share_of((X > 0).repeat(5), clusters) == pytest.approx(share_of(X > 0), abs=0.01)
    found = correlation(X.repeat(5), Y.repeat(5), clusters=clusters)
    assert found == pytest.approx(correlation(X, Y), abs=0.01)
    assert math.isnan(mean_of(X, np.zeros(40, dtype=int)).low)
