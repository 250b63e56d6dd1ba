"""The report as one HTML page, and its tables as CSV files beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from cohpipe.analysis.fairness import NOTABLE_SMD, SMALL_GROUP
from cohpipe.analysis.findings import CHANGES, findings
from cohpipe.analysis.held_out import Row
from cohpipe.analysis.report import Analysis
from cohpipe.evaluation.consistency import EXTREME_ABOVE, EXTREME_BELOW
from cohpipe.files import write_output
from cohpipe.reports.pages import METRIC_TITLES, render
from cohpipe.reports.plots import Series, bar_plot, line_plot
from cohpipe.reports.rows import write_rows
from cohpipe.runs.run import Run


def tables_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-tables")


def write_report(analysis: Analysis, page: Path) -> None:
    folder = tables_folder(page)
    for name, rows in analysis.tables.items():
        if rows:
            write_rows(folder / f"{name}.csv", rows)
        else:  # an earlier report's table would pass for this one's
            (folder / f"{name}.csv").unlink(missing_ok=True)
    write_output(page, analysis_page(analysis, folder.name).encode())


def trait_page(index: Path, run: Run) -> Path:
    """Where a trait's report goes: beside the page that leads to them all."""
    return index.with_stem(f"{index.stem}-{run.folder.name}")


def write_index(name: str, reports: Mapping[str, tuple[Path, Analysis]], index: Path) -> None:
    listed = [(trait, page.name, own.card, findings(own)) for trait, (page, own) in reports.items()]
    write_output(index, render("analysis_traits.html", name=name, reports=listed).encode())


def analysis_page(analysis: Analysis, folder: str) -> str:
    """One page that needs no network and no script. `folder` is where it says the CSVs are."""
    return render(
        "analysis.html",
        **vars(analysis),
        folder=folder,
        findings=findings(analysis),
        metrics={
            k: name for k, name in METRIC_TITLES.items() if k in analysis.tables["results"][0]
        },
        changes=CHANGES,
        limits={
            "small": SMALL_GROUP,
            "smd": NOTABLE_SMD,
            "below": EXTREME_BELOW,
            "above": EXTREME_ABOVE,
        },
        split=_split,
        curve_plots=_curve_plots(
            analysis.tables["curves"], METRIC_TITLES[analysis.about["metric"]]
        ),
        level_plot=_level_plot,
    )


def _split(rows: Sequence[Row], *columns: str) -> list[list[Row]]:
    """The rows with equal values in the columns. Jinja's `groupby` would sort them."""
    pieces: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        pieces.setdefault(tuple(row[column] for column in columns), []).append(row)
    return list(pieces.values())


def _curve_plots(rows: Sequence[Row], metric: str) -> list[Markup]:
    def line(name: str, column: str) -> Series:
        return Series(name, [row["epoch"] for row in rows], [row[column] for row in rows])

    losses = [line("Training", "loss"), line("Validation", "validation_loss")]
    scores = [line("Validation", "validation")]
    return [
        line_plot(losses, title="The loss by epoch", x_label="Epoch", y_label="Loss"),
        line_plot(scores, title=f"{metric} by epoch", x_label="Epoch", y_label=metric),
    ]


def _level_plot(rows: Sequence[Row], level: str, column: str, name: str, factor: int = 1) -> Markup:
    labels, values = [row[level] for row in rows], [row[column] * factor for row in rows]
    return bar_plot(labels, values, title=f"{name}, by label", x_label="Label", y_label=name)
