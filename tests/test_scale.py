import numpy as np
import pytest

from cohpipe.corpora.scales import infer_scale
from cohpipe.evaluation.metrics import Target, measure

LABELS, PREDICTIONS = np.array([1, 1.5, 2, 3.5, 5, 4]), np.array([1.2, 2.1, 1.9, 3.1, 4.2, 4.4])


@pytest.mark.parametrize(("factor", "offset"), [(1e9, 0), (1e-9, 0), (1, 1e9), (1e-12, 0)])
def test_the_unit_of_the_labels_changes_no_figure_but_the_error(factor, offset):
    usual = measure(Target("regression", infer_scale(LABELS.tolist())), LABELS, PREDICTIONS)
    labels = LABELS * factor + offset
    scale = infer_scale(labels.tolist())
    assert (scale.points, scale.step / factor) == (9, pytest.approx(0.5))
    assert (scale.nearest(1.6 * factor + offset) - offset) / factor == pytest.approx(1.5)
    found = measure(Target("regression", scale), labels, PREDICTIONS * factor + offset)
    assert {**found, "rmse": found["rmse"] / factor} == pytest.approx(usual)
