"""The run's figures beside its baselines, and its learning curves."""

import numpy as np

from cohpipe.analysis.held_out import Row
from cohpipe.evaluation.outcomes import Outcomes, defined_mean, summarise
from cohpipe.evaluation.significance import compare_pair
from cohpipe.reports.summary import BASELINES, START, has_start, run_outcomes
from cohpipe.runs.run import Run


def result_rows(run: Run, metric: str, other: Run | None) -> list[Row]:
    """`lead` is the head's main metric minus the row's, where the two can be paired."""
    own = run_outcomes(run)

    def row(name: str, kind: str, outcomes: Outcomes, paired: bool) -> Row:
        cells: Row = {"model": name, "kind": kind}
        figures = summarise(outcomes)
        for each in own.metrics:
            figure = figures.get(each, {})
            cells |= {each: figure.get("mean"), f"{each}_sd": figure.get("sd")}
        found = compare_pair(own, outcomes, metric) if paired else None
        low, high = (found and found.interval) or (None, None)
        return {**cells, "lead": found and found.difference, "lead_low": low, "lead_high": high}

    rows = [row(run.record.head, "head", own, False)]
    if len(run.record.groups) > 1:
        rows += [row(group, "group", own.of_group(group), False) for group in run.record.groups]
    if has_start(run):
        rows.append(row("its linear start alone", START, run_outcomes(run, baseline=START), True))
    rows += [row(name, "baseline", run_outcomes(run, baseline=name), True) for name in BASELINES]
    if other:
        name = f"{other.folder.resolve().name} ({other.record.head})"
        rows.append(row(name, "second run", run_outcomes(other), _can_be_paired(run, other)))
    return rows


def curve_rows(run: Run) -> list[Row]:
    """Each epoch's mean over the models that had not yet stopped."""
    curves, rows = run.curves, []
    for epoch in np.unique(curves["epoch"]):
        own = curves["epoch"] == epoch
        means = {
            name: float(defined_mean(curves[name][own].astype(np.float64)))
            for name in ("loss", "validation_loss", "validation")
        }
        chosen = int(curves["chosen"][own].sum())
        rows.append({"epoch": int(epoch), "models": int(own.sum()), **means, "chosen": chosen})
    return rows


def _can_be_paired(a: Run, b: Run) -> bool:
    return (
        all(np.array_equal(a.documents[name], b.documents[name]) for name in ("key", "group"))
        and np.array_equal(a.documents["label"], b.documents["label"], equal_nan=True)
        and all(np.array_equal(a.folds[name], b.folds[name]) for name in a.folds)
    )
