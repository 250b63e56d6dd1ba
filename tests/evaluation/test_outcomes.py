import numpy as np
import pytest

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import Target
from cohpipe.evaluation.outcomes import Outcomes, seed_scores, summarise

pytestmark = pytest.mark.filterwarnings("error")

BINARY = Target("classification", classes=2)


def outcomes_of(cells, target=BINARY):
    """Outcomes from {(group, fold, seed): (labels, predictions)}."""
    rows = [(*key, *pair) for key, cell in cells.items() for pair in zip(*cell, strict=True)]
    group, fold, seed, label, prediction = zip(*rows, strict=True)
    return Outcomes(
        group=np.array(group, dtype=object),
        fold=np.array(fold),
        seed=np.array(seed),
        document=np.arange(len(rows)),
        unit=np.arange(len(rows)),
        label=np.array(label, dtype=float),
        prediction=np.array(prediction, dtype=float),
        targets=dict.fromkeys(group, target),
    )


TWO_GROUPS = outcomes_of(
    {
        ("big", 0, 7): ([0, 0, 1, 1], [0, 0, 1, 1]),
        ("big", 1, 7): ([0, 1], [0, 0]),
        ("small", 0, 7): ([1], [0]),
        ("big", 0, 3): ([0, 0, 1, 1], [0, 0, 0, 0]),
        ("big", 1, 3): ([0, 1], [0, 0]),
        ("small", 0, 3): ([1], [1]),
    }
)


def test_folds_and_groups_count_equally_whatever_their_size():
    assert seed_scores(TWO_GROUPS)["accuracy"] == pytest.approx([0.75, 0.375])


def test_the_summary_has_the_sample_deviation_over_seeds():
    expected = {"mean": 0.5625, "sd": 0.375 / 2**0.5}
    assert summarise(TWO_GROUPS)["accuracy"] == pytest.approx(expected)


def test_one_group_is_scored_alone():
    assert seed_scores(TWO_GROUPS.of_group("big"))["accuracy"] == pytest.approx([0.5, 0.75])


def test_an_unknown_group_is_refused_with_the_nearest():
    with pytest.raises(CohpipeError, match='Did you mean "small"'):
        TWO_GROUPS.of_group("smal")


def test_a_fold_where_the_metric_is_undefined_is_left_out():
    cells = {("", 0, 0): ([1, 2], [1, 2]), ("", 1, 0): ([1, 3], [2, 2])}
    assert summarise(outcomes_of(cells, Target("regression"))) == {
        "pearson": {"mean": 1, "sd": None},
        "rmse": {"mean": 0.5, "sd": None},
    }


def test_a_metric_that_is_undefined_everywhere_is_none():
    constant = outcomes_of({("", 0, 0): ([1, 3], [2, 2])}, Target("regression"))
    assert summarise(constant)["pearson"] == {"mean": None, "sd": None}
