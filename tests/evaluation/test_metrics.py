import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score, root_mean_squared_error

from cohpipe.evaluation.metrics import Target, main_metric, measure, pearson, to_points
from cohpipe.scale import Scale

pytestmark = pytest.mark.filterwarnings("error")

HALVES = Scale(1, 5, 0.5)
REGRESSION = Target("regression", HALVES)
ORDERED = Target("classification", classes=4, ordered=True)
RANKING = Target("ranking")


def test_regression_matches_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, 11, 200) / 2
    predictions = labels + rng.normal(0, 1, 200)
    gold = [int(2 * label) for label in labels]
    rounded = [int(2 * HALVES.nearest(value)) for value in predictions]
    assert measure(REGRESSION, labels, predictions) == pytest.approx(
        {
            "pearson": stats.pearsonr(labels, predictions).statistic,
            "rmse": root_mean_squared_error(labels, predictions),
            "qwk": cohen_kappa_score(gold, rounded, weights="quadratic", labels=range(2, 11)),
            "accuracy": accuracy_score(gold, rounded),
        }
    )


def test_classification_matches_scikit_learn_when_a_class_is_absent():
    labels, predictions = np.random.default_rng(1).choice([0, 1, 3], (2, 60))
    assert measure(ORDERED, labels, predictions) == pytest.approx(
        {
            "accuracy": accuracy_score(labels, predictions),
            "macro_f1": f1_score(labels, predictions, average="macro"),
            "qwk": cohen_kappa_score(labels, predictions, weights="quadratic", labels=range(4)),
        }
    )


def test_unordered_classes_have_no_kappa():
    scores = measure(Target("classification", classes=2), [0, 1, 1], [0, 0, 1])
    assert scores == pytest.approx({"accuracy": 2 / 3, "macro_f1": 2 / 3})


def test_a_regression_without_a_scale_rounds_nothing():
    assert measure(Target("regression"), [1, 2], [2, 3]) == {"pearson": 1, "rmse": 1}


def qwk(labels, predictions, scale):
    return measure(Target("regression", scale), labels, predictions)["qwk"]


def test_kappa_counts_the_unused_points():
    assert qwk([1, 2, 5, 5, 1], [2, 1, 5, 2, 1], Scale(1, 5, 1)) == pytest.approx(0.626, abs=5e-4)


def test_averaged_labels_are_rounded_too():
    scores = measure(Target("regression", Scale(1, 5, 1)), [3.33, 2.67, 4.5], [3, 3, 9])
    assert (scores["accuracy"], scores["qwk"]) == (1, 1)


def test_a_ranking_tie_counts_half():
    margins = [0.3, 2e-5, 1e-5, 0, -1e-5, -2e-5]
    assert measure(RANKING, [math.nan] * 6, margins) == pytest.approx({"accuracy": 3.5 / 6})


def test_a_constant_with_rounding_noise_has_no_correlation():
    noisy = [np.float32(3.1), np.nextafter(np.float32(3.1), 4), np.float32(3.1)]
    assert math.isnan(pearson([1, 2, 3], noisy))
    assert math.isnan(pearson([0.1 + 0.2, 0.3, 0.3], [1, 2, 3]))
    assert pearson([1, 2, 3], [3.1, 3.1001, 3.1002]) == pytest.approx(1)


def test_kappa_is_zero_for_a_constant_and_undefined_when_both_sides_are_that_constant():
    assert qwk([1, 2, 4], [3, 3, 3], HALVES) == pytest.approx(0)
    assert math.isnan(qwk([3, 3], [3, 3], HALVES))


@pytest.mark.parametrize("target", [REGRESSION, ORDERED, RANKING])
@pytest.mark.parametrize("predictions", [[], [1, math.nan], [1, math.inf]])
def test_no_rows_or_a_diverged_model_give_nan(target, predictions):
    scores = measure(target, [1, 2][: len(predictions)], predictions)
    assert scores
    assert all(math.isnan(score) for score in scores.values())


def test_main_metrics():
    targets = (REGRESSION, ORDERED, RANKING)
    assert [main_metric(target) for target in targets] == ["pearson", "accuracy", "accuracy"]


@settings(derandomize=True, deadline=None)
@given(
    st.floats(-20, 20) | st.integers(-40, 40).map(lambda quarters: quarters / 4),
    st.sampled_from([HALVES, Scale(0, 1, 0.1), Scale(-3, 3, 1), Scale(0, 10, 3)]),
)
def test_points_agree_with_the_scale(value, scale):
    point = to_points([value], scale)[0]
    assert scale.low + point * scale.step == pytest.approx(scale.nearest(value))
