"""The table that `train` prints."""

from statistics import mean

from cohpipe.reports.summary import Metrics, Summary
from cohpipe.reports.tables import Table, figure


def result_table(summary: Summary) -> Table:
    names = list(summary.metrics)
    header = ["", *names, f"validation {summary.metric}"]

    def row(name: str, metrics: Metrics, validation: Metrics | None = None) -> list[str]:
        cells = [figure(metrics[m]["mean"], metrics[m]["sd"], units=m == "rmse") for m in names]
        return [name, *cells, figure(validation[summary.metric]["mean"]) if validation else ""]

    several = len(summary.groups) > 1
    groups = summary.groups if several else {}
    rows = [row(group, own, summary.validation_groups[group]) for group, own in groups.items()]
    rows.append(
        row(summary.head + (", mean of groups" * several), summary.metrics, summary.validation)
    )
    notes = [f"Warning: {each}" for each in summary.warnings]
    if best := summary.test_best:
        header.append("best on test (optimistic)")
        figures = [*(best.get(group) for group in groups), mean(best.values())]
        rows = [[*cells, figure(value)] for cells, value in zip(rows, figures, strict=True)]
        notes.append("The optimistic column picks each epoch on the test set. It selects no model.")
    if summary.folds > 1:
        rows.append(row("all folds pooled", summary.pooled))
    if summary.linear_start:
        rows.append(row("its linear start alone", summary.linear_start))
    rows += [row(f"baseline: {name}", metrics) for name, metrics in summary.baselines.items()]
    label = f' for "{summary.label}"' if summary.label else ""
    title = (
        f"Test scores{label}, mean (sd) over {summary.seeds} seed{'s' * (summary.seeds > 1)} and "
        f"{summary.folds} fold{'s' * (summary.folds > 1)} ({summary.folds_source}).\n"
        f"Recipe {summary.recipe}, {summary.window} window; protocol {summary.protocol}, "
        f"{summary.parameters:,} trained parameters."
    )
    return Table(
        header, [cells + [""] * (len(header) - len(cells)) for cells in rows], title, notes
    )
