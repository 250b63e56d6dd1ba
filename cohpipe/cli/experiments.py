"""compare, sweep, transfer and reproduce."""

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
    from cohpipe.runs.run import holds_traits

    if len(runs) > 1 and any(holds_traits(Path(each)) for each in runs):
        traits = comparing.compare_traits(runs, metric)
        text = "\n\n".join(render_comparison(each, form, name) for name, each in traits.items())
        show(as_json, {"traits": traits}, text)
        return
    comparison = comparing.compare(runs, metric)
    show(as_json, comparison, render_comparison(comparison, form))


_several_runs = options.together(
    click.option("--head", default="entity", show_default=True, help="As in train."),
    click.option("--out", "runs", type=options.PATH, default="runs", help="Holds the runs."),
    options.protocol_flags,
    options.reads_corpus(),
    options.executor_flags,
    options.format_flag,
    options.json_flag,
)


@click.command()
@click.option(
    "--over",
    multiple=True,
    required=True,
    metavar="NAME=A,B",
    help="A setting, or head, recipe or protocol, and its values. May be repeated.",
)
@_several_runs
def sweep(
    over: tuple[str, ...], request: Request, form: "Format", as_json: bool, **given: Any
) -> None:
    """Train every combination of settings, and choose on validation scores."""
    from cohpipe.api.sweep import sweep
    from cohpipe.api.training import Training
    from cohpipe.experiments.sweep import render_sweep

    result = sweep(request, Training(**given), over)
    show(as_json, result, render_sweep(result, form))


@click.command()
@click.option("--by", required=True, metavar="COLUMN", help="The prompt, domain or source.")
@_several_runs
def transfer(by: str, request: Request, form: "Format", as_json: bool, **given: Any) -> None:
    """Train on each prompt or domain, and test on every one."""
    from cohpipe.api.training import Training
    from cohpipe.api.transfer import transfer
    from cohpipe.experiments.transfer import render_transfer

    result = transfer(request, Training(**given), by)
    show(as_json, result, render_transfer(result, form))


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


COMMANDS = (compare, sweep, transfer, reproduce)
