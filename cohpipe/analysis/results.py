"""The run's figures beside its baselines, and its learning curves."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cohpipe.analysis.held_out import Row
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.outcomes import Outcomes, defined_mean, summarise
from cohpipe.evaluation.significance import Difference, compare_pair
from cohpipe.progress import log
from cohpipe.reports.pairing import by_text, check_paired, design_of
from cohpipe.reports.summary import BASELINES, START, has_start
from cohpipe.runs.grades import held_out_grades
from cohpipe.runs.outcomes import run_outcomes
from cohpipe.runs.run import Columns, Run


def result_rows(run: Run, metric: str, *, graded: bool = False) -> list[Row]:
    """The head, then what it is set beside: by their raw predictions, or by their grades.

    `lead` is the head's `metric` minus the row's.
    """
    outcomes = partial(held_out_grades if graded else run_outcomes, run)
    own, groups = outcomes(), run.record.groups
    rows = [_row(run.record.head, "head", own)]
    if len(groups) > 1:
        rows += [_row(group, "group", own.of_group(group), own.metrics) for group in groups]
    if own.fold.any():
        rows.append(_row("all folds pooled", "pooled", own.pooled()))
    sides = [("its linear start alone", START, START)] if has_start(run) else []
    for name, kind, stored in [*sides, *((name, "baseline", name) for name in BASELINES)]:
        side = outcomes(baseline=stored)
        rows.append(_row(name, kind, side, lead=compare_pair(own, side, metric)))
    return rows


def second_run_row(run: Run, other: Run, metric: str) -> Row:
    """With a lead wherever `compare` would give one."""
    try:
        check_paired(design_of(str(run.folder), run), design_of(str(other.folder), other), metric)
    except CohpipeError as error:
        log.warning("The report has no lead over the second run. %s", error)
        lead = None
    else:
        lead = compare_pair(by_text(run), by_text(other), metric)
    name = f"{other.name} ({other.record.head})"
    return _row(name, "second run", run_outcomes(other), run_outcomes(run).metrics, lead)


def unbeaten(results: Sequence[Row]) -> Iterator[str]:
    """A sentence, if there are baselines over which the head's lead may be nothing."""
    close = [row for row in results if row["lead_low"] is not None and row["lead_low"] <= 0]
    if baselines := [row["model"] for row in close if row["kind"] == "baseline"]:
        *first, last = baselines
        names = f"{', '.join(first)} and {last} baselines" if first else f"{last} baseline"
        yield f"The head is not clearly better than the {names}."


def curve_rows(curves: Columns) -> list[Row]:
    """Each epoch's mean over all models. One that has stopped keeps its last figures.

    Left out, the models that stop first would lift the curve by leaving it.
    """
    latest: dict[tuple[str, int, int], int] = {}
    rows = []
    for epoch in np.unique(curves["epoch"]):
        own = np.flatnonzero(curves["epoch"] == epoch).tolist()
        latest |= {(curves["group"][n], curves["fold"][n], curves["seed"][n]): n for n in own}
        means = {
            name: float(defined_mean(curves[name][list(latest.values())].astype(np.float64)))
            for name in ("loss", "validation_loss", "validation")
        }
        chosen = int(curves["chosen"][own].sum())
        rows.append({"epoch": int(epoch), "models": len(own), **means, "chosen": chosen})
    return rows


def _row(
    name: str,
    kind: str,
    outcomes: Outcomes,
    metrics: Sequence[str] = (),
    lead: Difference | None = None,
) -> Row:
    cells: Row = {"model": name, "kind": kind}
    figures = summarise(outcomes)
    for each in metrics or outcomes.metrics:
        figure = figures.get(each, {})
        cells |= {each: figure.get("mean"), f"{each}_sd": figure.get("sd")}
    low, high = (lead and lead.interval) or (None, None)
    return {**cells, "lead": lead and lead.difference, "lead_low": low, "lead_high": high}
