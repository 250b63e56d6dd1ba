"""The tables that `train` prints."""

from collections.abc import Mapping
from statistics import mean

from cohpipe.reports.summary import BASELINES, Metrics, Summary
from cohpipe.reports.tables import Table, figure


def result_table(summary: Summary) -> Table:
    names = list(summary.metrics)
    header = ["", *names, f"validation {summary.metric}"]

    def row(name: str, metrics: Metrics, validation: Metrics | None = None) -> list[str]:
        cells = [_cell(metrics, metric) for metric in names]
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
    cells = [each + [""] * (len(header) - len(each)) for each in rows]
    return Table(
        header, cells, _title(summary, f' for "{summary.label}"' * bool(summary.label)), notes
    )


def traits_table(traits: Mapping[str, Summary]) -> Table:
    """A row for each trait, with its baselines beside it."""
    first = next(iter(traits.values()))
    names = list(dict.fromkeys(name for each in traits.values() for name in each.metrics))
    header = ["", *names, "validation", *["linear start"] * bool(first.linear_start), *BASELINES]
    header += ["best on test (optimistic)"] * bool(first.test_best)
    rows = []
    for name, each in traits.items():
        beside = [each.validation, each.linear_start, *each.baselines.values()]
        figures = [metrics[each.metric]["mean"] for metrics in beside if metrics]
        figures += [mean(each.test_best.values())] if each.test_best else []
        rows.append([name, *(_cell(each.metrics, m) for m in names), *map(figure, figures)])
    main = " or ".join(dict.fromkeys(each.metric for each in traits.values()))
    notes = [
        f"From validation on, the columns give {main}; constant, length and ridge are baselines."
    ]
    if any(len(each.groups) > 1 for each in traits.values()):
        notes.append("Each figure is the mean of the groups; --json has them all.")
    notes += [f"Warning, {name}: {text}" for name, each in traits.items() for text in each.warnings]
    return Table(header, rows, _title(first, f" of {first.head}"), notes)


def verdict_lines(traits: Mapping[str, Summary]) -> list[str]:
    """Each trait's verdict with its evidence. A run of one label goes by the name ""."""
    scores = any("rmse" in each.metrics for each in traits.values())
    return ["The table is of raw predictions. A grade is stretched from one."] * scores + [
        line
        for name, each in traits.items()
        for line in (f"{name}: " * bool(name) + each.verdict.sentence, f"  {each.verdict.evidence}")
    ]


def _cell(metrics: Metrics, name: str) -> str:
    found = metrics.get(name)
    return figure(found["mean"], found["sd"], units=name == "rmse") if found else ""


def _title(summary: Summary, whose: str) -> str:
    return (
        f"Test scores{whose}, mean (sd) over {summary.seeds} seed{'s' * (summary.seeds > 1)} and "
        f"{summary.folds} fold{'s' * (summary.folds > 1)} ({summary.folds_source}).\n"
        f"Recipe {summary.recipe}, {summary.window} window; protocol {summary.protocol}, "
        f"{summary.parameters:,} trained parameters."
        + (f"\nWord vectors: {summary.word_vectors}." if summary.word_vectors else "")
    )
