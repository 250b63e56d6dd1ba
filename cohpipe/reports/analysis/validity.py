"""Whether the score measures coherence, and whether it treats subgroups and raters alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from cohpipe.corpora.cells import number
from cohpipe.evaluation import raters
from cohpipe.evaluation.estimates import correlation, mean_of, share_of
from cohpipe.evaluation.fairness import SMALL_GROUP, subgroup_errors
from cohpipe.evaluation.metrics import TIE, Floats
from cohpipe.reports.analysis.held_out import HeldOut, Panel, Row
from cohpipe.scale import Scale

LENGTH = "length (log words)"


@dataclass(frozen=True)
class Shift:
    """The scores that one model gives to a document and to a spoilt copy of it."""

    document: int
    change: str
    fold: int
    original: float
    copy: float


def correlation_rows(held: HeldOut, panel: Panel, traits: Mapping[str, Floats]) -> list[Row]:
    rows, own = [], panel.members & held.tested
    for name, values in _with_length(held, traits).items():
        row = {
            "group": panel.name,
            "variable": name,
            "documents": int(np.isfinite(values[own]).sum()),
            **correlation(values[own], held.score[own]).named("with_prediction"),
        }
        if held.on_a_scale:
            row |= correlation(values[own], held.label[own]).named("with_label")
        rows.append(row)
    return rows


def partial_rows(held: HeldOut, panel: Panel, traits: Mapping[str, Floats]) -> list[Row]:
    """Prediction against label: plainly, given each variable, and given all of them."""
    variables, own = _with_length(held, traits), panel.members & held.tested
    rows = []
    for names in [[], *([name] for name in variables), *([[*variables]] if traits else [])]:
        given = np.column_stack([np.ones(len(own)), *(variables[name] for name in names)])[own]
        rows.append(
            {
                "group": panel.name,
                "given": " + ".join(names) or "nothing",
                "documents": int(np.isfinite(given).all(axis=1).sum()),
                **correlation(held.score[own], held.label[own], given).named("correlation"),
            }
        )
    return rows


def probe_rows(panel: Panel, shifts: Sequence[Shift]) -> list[Row]:
    rows, own = [], [shift for shift in shifts if panel.members[shift.document]]
    for change in dict.fromkeys(shift.change for shift in own):
        moves = np.array([each.copy - each.original for each in own if each.change == change])
        rows.append(
            {
                "group": panel.name,
                "change": change,
                "documents": len(moves),
                **mean_of(moves).named("shift"),
                **share_of(moves < -TIE).named("drops"),
            }
        )
    return rows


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
        row: Row = {"group": panel.name, "column": column, "value": value}
        row |= {"documents": int(members.sum()), "small": bool(members.sum() < SMALL_GROUP)}
        row |= share_of(held.credit[own][members]).named("accuracy")
        if held.on_a_scale:
            first = held.run.record.task == "classification"  # classes count from 1 for a reader
            row["mean_label"] = float(labels[members].mean() + first)
            row["mean_prediction"] = float(predictions[members].mean() + first)
            errors = subgroup_errors(labels, predictions, members)
            for name, estimate in vars(errors).items():
                row |= estimate.named(name)
            row["notable"] = errors.notable
        rows.append(row)
    return rows


def rater_rows(held: HeldOut, panel: Panel, ratings: Floats) -> list[Row]:
    """Both agreements are taken on the documents that have several ratings.

    The model has no row where the ratings are on another scale than its labels.
    """
    own = panel.members & held.tested & np.isfinite(ratings).any(axis=1)
    ratings, labels, predictions = ratings[own], held.label[own], held.prediction[own]
    several = np.isfinite(ratings).sum(axis=1) > 1
    if not several.any():
        return []
    if classes := held.run.record.classes if held.run.record.task == "classification" else ():
        values = [number(name) for name in classes]
        points = np.arange(1.0, len(classes) + 1) if None in values else np.array(values)
        labels, predictions = (points[each.astype(np.intp)] for each in (labels, predictions))
    scale = raters.rating_scale(ratings, panel.scale or Scale(1, len(classes), 1))

    def row(pair: str, agreement: raters.Agreement, prmse: float | None = None) -> Row:
        return {"group": panel.name, "pair": pair, **asdict(agreement), "prmse": prmse}

    rows = [row("rater to rater", raters.rater_agreement(ratings[several], scale))]
    if abs(np.mean(np.nanmean(ratings, axis=1) - labels)) <= max(labels.std() / 2, scale.step / 2):
        agreement = raters.model_agreement(predictions[several], ratings[several], scale)
        rows.append(row("model to rater", agreement, raters.prmse(predictions, ratings)))
    return rows


def _with_length(held: HeldOut, traits: Mapping[str, Floats]) -> dict[str, Floats]:
    """The length as the length baseline reads it."""
    return {LENGTH: np.log1p(held.run.documents["words"].astype(np.float64)), **traits}
