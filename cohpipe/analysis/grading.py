"""The grades that a run gives, level by level, and where they can be relied on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.analysis.held_out import HeldOut, Panel, Row
from cohpipe.evaluation.metrics import Floats
from cohpipe.runs.verdict import UNUSABLE, RunVerdict

FEWEST_TO_RELY = 10  # test texts with a label
FEWEST_TO_WARN = 5
RARELY = 0.25  # of the number of texts that the labels put at a level
LARGEST_BIAS = 0.5  # in standard deviations of the labels
LEAST_RECALL = 0.5


@dataclass(frozen=True)
class Grading:
    reliable: dict[str, list[str]]  # by group, the labels at which the grade can be relied on
    levels: list[Row]  # for each label, the test texts that have it and those that are given it
    warnings: list[str]
    column: str = "grade"  # of `predict`


def grading_of(held: HeldOut, panels: Sequence[Panel], verdict: RunVerdict) -> Grading:
    """A run that is not to be used gives the middle label rightly by luck, so has no range."""
    reliable, levels, warnings = {}, [], []
    for panel in panels:
        own = panel.members & np.isfinite(held.grade)
        rows = level_rows(panel, held.label[own], held.grade[own])
        usable = UNUSABLE not in (verdict.level, verdict.groups.get(panel.name, verdict).level)
        reliable[panel.name] = reliable_labels(rows, float(held.label[own].std())) if usable else []
        levels += [row | {"reliable": row["label"] in reliable[panel.name]} for row in rows]
        place = f" in group {panel.name}" * (len(panels) > 1)
        warnings += [_warning(*each, place) for each in rare_levels(rows)]
    return Grading(reliable, levels, warnings)


def level_rows(panel: Panel, labels: Floats, grades: Floats) -> list[Row]:
    gold, given = panel.levels.index(labels), panel.levels.index(grades)
    rows = []
    for place, name in enumerate(panel.levels.names):
        having = gold == place
        row: Row = {"group": panel.name, "label": name, "documents": int(having.sum())}
        row |= {"grade": int(np.sum(given == place)), "exact": _mean(given[having] == place)}
        if panel.scale:
            errors = (grades - labels)[having]
            row |= {"mean_error": _mean(errors), "absolute_error": _mean(np.abs(errors))}
        rows.append(row)
    return rows


def reliable_labels(rows: Sequence[Row], deviation: float) -> list[str]:
    """Classes that are mostly found, or the stretch of a scale that is graded with little bias."""
    tested = [row for row in rows if row["documents"] >= FEWEST_TO_RELY]
    if not _on_a_scale(rows):
        return [row["label"] for row in tested if row["exact"] >= LEAST_RECALL]

    def unbiased(row: Row) -> bool:
        return bool(abs(row["mean_error"]) <= LARGEST_BIAS * deviation)

    stretches = [list(own) for fits, own in groupby(tested, unbiased) if fits]
    best = max(stretches, key=lambda own: _count(own, "documents"), default=[])
    return [row["label"] for row in best]


def rare_levels(rows: Sequence[Row]) -> Iterator[tuple[str, Sequence[Row]]]:
    """The levels that are given far less often than the labels have them, each with a name.

    Either end of a scale is taken whole, since its single points may each hold few texts.
    """
    rest = list(rows)

    def rare(own: Sequence[Row]) -> bool:
        texts = _count(own, "documents")
        return texts >= FEWEST_TO_WARN and _count(own, "grade") < RARELY * texts

    for side, edge in (("less", -1), ("more", 0)) if _on_a_scale(rows) else ():
        ends = (rest[:n] if side == "less" else rest[-n:] for n in range(len(rest) - 1, 0, -1))
        if end := next((own for own in ends if rare(own) and own[edge]["documents"]), None):
            yield f"{end[edge]['label'].split(' to ')[edge]} or {side}", end
            rest = [row for row in rest if row not in end]
    yield from ((row["label"], [row]) for row in rest if rare([row]))


def _warning(name: str, rows: Sequence[Row], place: str) -> str:
    given, never = _count(rows, "grade"), [row["label"] for row in rows if not row["grade"]]
    what = f"A grade of {name}" if _on_a_scale(rows) else f"The class “{name}”"
    said = (
        f"{what} is {'rarely' if given else 'never'} given{place}: the labels give it to "
        f"{_count(rows, 'documents'):,} test texts, and the model to {given or 'none'}"
    )
    return said + (f" (never {' or '.join(never)})." if given and never else ".")


def _on_a_scale(rows: Sequence[Row]) -> bool:
    return "mean_error" in rows[0]


def _count(rows: Sequence[Row], column: str) -> int:
    return sum(row[column] for row in rows)


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) else None
