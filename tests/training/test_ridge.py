import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from cohpipe.evaluation.metrics import Target
from cohpipe.training.closed_form import ClosedForm
from cohpipe.training.examples import Examples
from cohpipe.training.ridge import PENALTIES, ridge, spread


@pytest.fixture
def problem():
    torch.manual_seed(0)
    x = torch.randn(40, 12, dtype=torch.float64)
    y = x[:, :2] + torch.randn(40, 2)
    return x - x.mean(0), y - y.mean(0)


def test_the_penalty_and_the_weights_equal_scikit_learns(problem):
    [(weight, _)] = ridge(problem[0], [problem[1]], torch.arange(40), centred=True)
    expected = RidgeCV(alphas=PENALTIES.numpy()).fit(*map(np.asarray, problem))
    np.testing.assert_allclose(weight, expected.coef_.T, atol=1e-8)


def test_each_label_of_a_shared_fit_gets_its_own_penalty(problem):
    x, y = problem
    ys = [x[:, :1] + 0.01 * y[:, :1], y[:, 1:] - x[:, 1:2]]  # nearly exact, and pure noise
    expected = [RidgeCV(alphas=PENALTIES.numpy()).fit(x.numpy(), each.numpy()) for each in ys]
    assert expected[0].alpha_ < expected[1].alpha_
    for (weight, _), own in zip(
        ridge(x, ys, torch.arange(40), centred=True), expected, strict=True
    ):
        np.testing.assert_allclose(weight.flatten(), own.coef_.flatten(), atol=1e-8)


@pytest.mark.parametrize("centred", [True, False])
def test_errors_equal_refitting_without_each_unit(problem, centred):
    units = torch.tensor(np.random.default_rng(0).integers(9, size=40))
    [(_, errors)] = ridge(
        problem[0], [problem[1]], units, centred=centred, penalties=torch.tensor([3.0])
    )
    x, y = map(np.asarray, problem)
    model = Ridge(3.0, fit_intercept=centred)
    held_out = cross_val_predict(model, x, y, groups=units.numpy(), cv=LeaveOneGroupOut())
    np.testing.assert_allclose(errors, y - held_out, atol=1e-6)


def test_a_constant_column_is_not_blown_up():
    assert spread(torch.tensor([[1.0, 5], [5, 5]])).tolist() == pytest.approx([2, 0.1])


def baselines(task, outputs, labels):
    lengths = torch.arange(12.0)[:, None]
    wholes = {"length": lengths, "document": torch.cat([-lengths, torch.ones(12, 1)], 1)}
    every = np.arange(12)
    examples = Examples(every, every, every[:, None], np.array(labels, dtype=float)[:, None])
    train, test = examples.of(tuple(range(1, 11))), examples.of((0, 11))
    closed = ClosedForm(wholes, [Target(task, classes=outputs)], (), train)
    return closed.baselines(closed.readouts[0], test)


def test_regression_baselines_by_hand():
    found = baselines("regression", 1, [99, *(2 * n + 1 for n in range(1, 11)), 99])
    assert found["constant"].tolist() == [12, 12]
    assert found["length"] == pytest.approx([1, 23], abs=0.2)
    assert found["ridge"] == pytest.approx([1, 23], abs=0.2)


def test_classification_baselines_by_hand():
    found = baselines("classification", 2, [1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0])
    assert {k: v.tolist() for k, v in found.items()} == {
        "constant": [1, 1],
        "length": [0, 1],
        "ridge": [0, 1],
    }
