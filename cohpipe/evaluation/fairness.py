"""How a model's errors differ between subgroups of the writers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.evaluation.estimates import Estimate, mean_of
from cohpipe.evaluation.metrics import Floats, is_constant

SMALL_GROUP = 50  # documents; below this an SMD's interval is wider than about ±0.2
NOTABLE_SMD = 0.10


@dataclass(frozen=True)
class SubgroupErrors:
    """Prediction minus label, so a positive figure means that the model is the more generous."""

    mean_error: Estimate
    rmse: Estimate
    smd: Estimate  # the mean error, in standard deviations of everyone's labels
    rescaled_smd: Estimate  # the same, once everyone's predictions have the labels' mean and sd

    @property
    def notable(self) -> bool:
        return is_notable(*self.smd) or is_notable(*self.rescaled_smd)


def is_notable(smd: float, low: float, high: float) -> bool:
    """Whether an SMD is past the threshold, with an interval that excludes zero."""
    return abs(smd) > NOTABLE_SMD and low * high > 0


def subgroup_errors(
    labels: Floats, predictions: Floats, members: NDArray[np.bool_]
) -> SubgroupErrors:
    """The intervals take everyone's means and deviations as known."""
    errors = (predictions - labels)[members]
    rmse = Estimate(*np.sqrt(np.maximum(mean_of(errors**2), 0)).tolist())
    smd = rescaled = Estimate()
    if not is_constant(labels):
        smd = mean_of(errors / labels.std(ddof=1))
        if not is_constant(predictions):
            rescaled = mean_of((_standardised(predictions) - _standardised(labels))[members])
    return SubgroupErrors(mean_of(errors), rmse, smd, rescaled)


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / values.std(ddof=1))
