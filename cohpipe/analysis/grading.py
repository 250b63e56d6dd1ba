"""Grading with a run: the column to use, the levels it gives, and where it can be relied on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.analysis.held_out import HeldOut, Panel, Row, mean_by_document
from cohpipe.evaluation.metrics import Floats, rescaling
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.reports.summary import run_outcomes

ROUNDED, RESCALED, CLASS = "rounded", "rescaled", "prediction"  # as `predict` names its columns
MARGIN = 0.01  # of validation QWK, by which rescaling must win over the plainer column
FEWEST_TO_RELY = 10  # test texts with a label
FEWEST_TO_WARN = 5
RARELY = 0.25  # of the number of texts that the labels put at a level
LARGEST_BIAS = 0.5  # in standard deviations of the labels
LEAST_RECALL = 0.5


@dataclass(frozen=True)
class Grading:
    column: str  # of `predict`
    validation_qwk: dict[str, float | None]  # of either column of a regression, which chose it
    reliable: dict[str, list[str]]  # by group, the labels at which the column can be relied on
    levels: list[Row]  # for each label, the test texts that have it and those that are given it
    warnings: list[str]


def grading_of(held: HeldOut, panels: Sequence[Panel], *, informative: bool) -> Grading:
    """Only the column is a choice, and it is made on validation rows. Test rows describe it.

    A run that is not `informative` gives the middle label rightly by luck, so has no range.
    """
    column, grades = CLASS, {CLASS: held.prediction}
    qwk: dict[str, float | None] = {}
    if held.run.record.task == "regression":
        validation, test = (run_outcomes(held.run, part=part) for part in ("validation", "test"))
        column, qwk = choose_column(validation)
        stretched = _rescaled(test, validation)
        grades = {
            ROUNDED: held.prediction,
            RESCALED: mean_by_document(held.run, stretched.document, stretched.prediction),
        }
    reliable, levels, warnings = {}, [], []
    for panel in panels:
        rows = level_rows(held, panel, grades, column)
        usable = [row for row in rows if row["documents"]] if informative else []
        reliable[panel.name] = reliable_labels(usable, float(_labels(held, panel).std()))
        levels += [row | {"reliable": row["label"] in reliable[panel.name]} for row in rows]
        place = f" in group {panel.name}" * (len(panels) > 1)
        warnings += [_warning(*each, column, place) for each in rare_levels(rows)]
    return Grading(column, qwk, reliable, levels, warnings)


def choose_column(validation: Outcomes) -> tuple[str, dict[str, float | None]]:
    sides = {ROUNDED: validation, RESCALED: _rescaled(validation, validation)}
    qwk = {name: summarise(side.pooled())["qwk"]["mean"] for name, side in sides.items()}
    return RESCALED if (qwk[RESCALED] or 0) > (qwk[ROUNDED] or 0) + MARGIN else ROUNDED, qwk


def level_rows(held: HeldOut, panel: Panel, grades: dict[str, Floats], column: str) -> list[Row]:
    own, labels = panel.members & held.tested, _labels(held, panel)
    gold = panel.levels.index(labels)
    given = {name: panel.levels.index(values[own]) for name, values in grades.items()}
    rows = []
    for place, name in enumerate(panel.levels.names):
        having = gold == place
        row: Row = {"group": panel.name, "label": name, "documents": int(having.sum())}
        row |= {each: int(np.sum(places == place)) for each, places in given.items()}
        row["exact"] = _mean(given[column][having] == place)
        if scale := panel.scale:
            graded = np.array([scale.nearest(value) for value in grades[column][own][having]])
            errors = graded - labels[having]
            row |= {"mean_error": _mean(errors), "absolute_error": _mean(np.abs(errors))}
        rows.append(row)
    return rows


def reliable_labels(rows: Sequence[Row], deviation: float) -> list[str]:
    """Classes that are mostly found, or the stretch of a scale that is graded with little bias."""
    if rows and CLASS in rows[0]:
        tested = (row for row in rows if row["documents"] >= FEWEST_TO_RELY)
        return [row["label"] for row in tested if row["exact"] >= LEAST_RECALL]

    def unbiased(row: Row) -> bool:
        return bool(abs(row["mean_error"]) <= LARGEST_BIAS * deviation)

    tested = (row for row in rows if row["documents"] >= FEWEST_TO_RELY)
    stretches = [list(own) for fits, own in groupby(tested, unbiased) if fits]
    best = max(stretches, key=lambda own: _count(own, "documents"), default=[])
    return [row["label"] for row in best]


def rare_levels(rows: Sequence[Row]) -> Iterator[tuple[str, Sequence[Row]]]:
    """The levels that rounding gives far less often than the labels do, each with a name.

    Either end of a scale is taken whole, since its single points may each hold few texts.
    """
    plain, rest = CLASS if CLASS in rows[0] else ROUNDED, list(rows)

    def rare(own: Sequence[Row]) -> bool:
        texts = _count(own, "documents")
        return texts >= FEWEST_TO_WARN and _count(own, plain) < RARELY * texts

    for side, edge in (("less", -1), ("more", 0)) if plain == ROUNDED else ():
        ends = (rest[:n] if side == "less" else rest[-n:] for n in range(len(rest) - 1, 0, -1))
        if end := next((own for own in ends if rare(own) and own[edge]["documents"]), None):
            yield f"{end[edge]['label'].split(' to ')[edge]} or {side}", end
            rest = [row for row in rest if row not in end]
    yield from ((row["label"], [row]) for row in rest if rare([row]))


def _warning(name: str, rows: Sequence[Row], column: str, place: str) -> str:
    plain = CLASS if column == CLASS else ROUNDED
    given, never = _count(rows, plain), [row["label"] for row in rows if not row[plain]]
    what = f"The class “{name}”" if column == CLASS else f"A rounded score of {name}"
    said = (
        f"{what} is {'rarely' if given else 'never'} given{place}: the labels give it to "
        f"{_count(rows, 'documents'):,} test texts, and the model to {given or 'none'}"
    )
    said += f" (never {' or '.join(never)})." if given and never else "."
    if column == RESCALED:
        said += f" The rescaled column gives it to {_count(rows, RESCALED) or 'none'}."
    return said


def _rescaled(outcomes: Outcomes, validation: Outcomes) -> Outcomes:
    """Each fold's predictions, stretched by the line of its own validation rows."""
    values = outcomes.prediction.astype(np.float64)
    for group, fold in set(zip(validation.group, validation.fold.tolist(), strict=True)):
        fitted, own = ((o.group == group) & (o.fold == fold) for o in (validation, outcomes))
        slope, intercept = rescaling(validation.label[fitted], validation.prediction[fitted])
        values[own] = slope * values[own] + intercept
    return replace(outcomes, prediction=values)


def _labels(held: HeldOut, panel: Panel) -> Floats:
    return held.label[panel.members & held.tested]


def _count(rows: Sequence[Row], column: str) -> int:
    return sum(row[column] for row in rows)


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) else None
