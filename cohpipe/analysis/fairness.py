"""How a model's errors differ between subgroups of the writers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.analysis.estimates import Clusters, Estimate, mean_of, share_of
from cohpipe.analysis.held_out import HeldOut, Panel, Row
from cohpipe.corpora.cells import number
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


def subgroup_rows(held: HeldOut, panel: Panel, column: str, cells: Sequence[str]) -> list[Row]:
    own = panel.members & held.tested
    values, labels, predictions = (
        np.array(cells, object)[own],
        held.label[own],
        held.prediction[own],
    )
    rows = []
    for value in sorted(set(values), key=lambda v: (number(v) is None, number(v) or 0, v)):
        members = values == value
        clusters = held.clusters(np.flatnonzero(own)[members].tolist())
        row: Row = {"group": panel.name, "column": column, "value": value}
        row |= {"documents": int(members.sum()), "small": bool(members.sum() < SMALL_GROUP)}
        row |= share_of(held.credit[own][members], clusters).named("accuracy")
        if held.on_a_scale:
            first = held.run.record.task == "classification"  # classes count from 1 for a reader
            row["mean_label"] = float(labels[members].mean() + first)
            row["mean_prediction"] = float(predictions[members].mean() + first)
            errors = subgroup_errors(labels, predictions, members, clusters)
            for name, estimate in vars(errors).items():
                row |= estimate.named(name)
            row["notable"] = errors.notable
        rows.append(row)
    return rows


def is_notable(smd: float, low: float, high: float) -> bool:
    """Whether an SMD is past the threshold, with an interval that excludes zero."""
    return abs(smd) > NOTABLE_SMD and low * high > 0


def subgroup_errors(
    labels: Floats, predictions: Floats, members: NDArray[np.bool_], clusters: Clusters = None
) -> SubgroupErrors:
    """The intervals take everyone's means and deviations as known. `clusters` are the members'."""
    errors = (predictions - labels)[members]
    rmse = Estimate(*np.sqrt(np.maximum(mean_of(errors**2, clusters), 0)).tolist())
    smd = rescaled = Estimate()
    if not is_constant(labels):
        smd = mean_of(errors / labels.std(ddof=1), clusters)
        if not is_constant(predictions):
            gaps = _standardised(predictions) - _standardised(labels)
            rescaled = mean_of(gaps[members], clusters)
    return SubgroupErrors(mean_of(errors), rmse, smd, rescaled)


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / values.std(ddof=1))
