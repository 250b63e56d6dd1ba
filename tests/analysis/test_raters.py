import math
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from cohpipe.analysis.raters import model_agreement, prmse, rater_agreement, rating_scale
from cohpipe.scale import Scale

SCALE, BLANK = Scale(1, 5, 1), math.nan
RATINGS = np.array([[1, 2, BLANK], [3, 3, 5], [4, BLANK, BLANK], [BLANK, 5, 5], [2, 1, 2]])


def kappa(a, b, weights=None):
    return cohen_kappa_score(a, b, labels=range(1, 6), weights="quadratic", sample_weight=weights)


def test_two_raters_give_the_usual_figures():
    a, b = [1, 2, 3, 5, 5], [1, 3, 3, 3, 5]
    found = rater_agreement(np.array([a, b], dtype=float).T, SCALE)
    assert (found.qwk, found.exact, found.adjacent) == pytest.approx((kappa(a, b), 0.6, 0.8))


def test_each_document_counts_once_however_many_raters_it_has():
    pairs = [[*combinations(row[np.isfinite(row)].astype(int), 2)] for row in RATINGS]
    a, b, weights = zip(*((*pair, 1 / len(own)) for own in pairs for pair in own), strict=True)
    found = rater_agreement(RATINGS, SCALE)
    assert (found.documents, found.qwk) == (4, pytest.approx(kappa(a, b, weights)))
    assert found.exact == pytest.approx((0 + 1 / 3 + 1 + 1 / 3) / 4)


def test_the_model_is_rounded_and_set_beside_each_rating():
    found = model_agreement(np.array([1.4, 6.0]), np.array([[1, 2], [3, BLANK]]), SCALE)
    assert found.qwk == pytest.approx(kappa([1, 1, 5], [1, 2, 3], [0.5, 0.5, 1]))
    assert (found.exact, found.adjacent) == (0.25, 0.5)


def test_prmse_by_hand():
    # Error variance 1; true variance (10.8 - 2) / (5 - 9/5) = 2.75; true MSE (4 - 3) / 5 = 0.2.
    ratings = np.array([[1, 3], [5, 5], [2, BLANK], [BLANK, BLANK]])
    assert prmse(np.array([3.0, 4, 2, 9]), ratings) == pytest.approx(1 - 0.2 / 2.75)
    assert math.isnan(prmse(np.array([1.0, 2]), np.array([[1, BLANK], [BLANK, 2]])))


@pytest.mark.parametrize("noise", [0.3, 1.0])
def test_prmse_recovers_the_fit_to_the_true_score_whatever_the_raters_noise(noise):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=20_000)
    ratings = truth[:, None] + rng.normal(0, noise, (20_000, 3))
    ratings[rng.random(ratings.shape) < 0.4] = BLANK
    assert prmse(truth + rng.normal(0, 0.5, 20_000), ratings) == pytest.approx(0.75, abs=0.03)


def test_the_raters_scale_is_coarser_than_that_of_their_mean():
    assert rating_scale(RATINGS, Scale(1, 5, 0.5)) == SCALE
    assert rating_scale(np.array([[2.0, 4], [8, 12]]), Scale(2, 12, 1)) == Scale(2, 12, 2)
