"""compare and reproduce."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show
from cohpipe.cli.remembered import recall

if TYPE_CHECKING:
    from cohpipe.reports.tables import Format


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN RUN...")
@click.option("--metric", help="Default: pearson in a regression, else accuracy.")
@options.format_flag
@options.json_flag
def compare(runs: tuple[str, ...], metric: str | None, form: "Format", as_json: bool) -> None:
    """Set runs side by side, with intervals and significance."""
    from cohpipe.api import comparing
    from cohpipe.experiments.comparison_table import render_comparison

    comparison = comparing.compare(runs, metric)
    show(as_json, comparison, render_comparison(comparison, form))


@click.command()
@click.argument("name", metavar="[TABLE]", required=False)
@click.option(
    "--add-head",
    "added_heads",
    multiple=True,
    metavar="MODULE:CLASS",
    help="Give a head of your own a row. May be repeated.",
)
@click.option("--out", "runs", type=options.PATH, default="runs", help="Holds the rows' runs.")
@options.protocol_flags
@options.reads_corpus(remembered=False)
@options.executor_flags
@options.format_flag
@options.json_flag
def reproduce(
    name: str | None,
    added_heads: tuple[str, ...],
    runs: Path,
    request: Request,
    fresh: bool,
    form: "Format",
    as_json: bool,
    **given: Any,
) -> None:
    """Run one of the papers' tables, or list them."""
    from cohpipe.experiments.catalogue import catalogue_table, entries, find_table

    if name is None:
        listed = entries()
        show(as_json, {"tables": listed}, catalogue_table(listed).render(form))
        return
    table = find_table(name)
    if table.corpus and not request.spec.corpus:
        request = replace(request, spec=replace(request.spec, corpus=table.corpus))
    request = request if fresh else recall(request)

    from cohpipe.api import reproducing
    from cohpipe.api.training import Training
    from cohpipe.experiments.reproduction_table import render_reproduction

    result = reproducing.reproduce(table, request, Training(runs=runs, **given), added_heads)
    show(as_json, result, render_reproduction(result, form))


COMMANDS = (compare, reproduce)
