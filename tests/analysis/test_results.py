import numpy as np

from cohpipe.analysis.results import curve_rows


def test_a_curve_does_not_climb_when_a_weak_model_stops():
    scores = np.array([0.2, 0.6, 0.6, 0.6])
    curves = {
        "group": np.array(["all"] * 4),
        "fold": np.array([0, 1, 1, 1]),
        "seed": np.zeros(4, dtype=int),
        "epoch": np.array([1, 1, 2, 3]),
        "chosen": np.array([True, True, False, False]),
        **dict.fromkeys(("loss", "validation_loss", "validation"), scores),
    }
    found = [(row["models"], row["validation"]) for row in curve_rows(curves)]
    assert found == [(2, 0.4), (1, 0.4), (1, 0.4)]
