"""analyze."""

from pathlib import Path
from typing import Any

import click

from cohpipe.api.options import listed
from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show


def _columns(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return listed(",".join(values))


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, help="The page; CSV files go beside it.")
@click.option("--against", type=options.PATH, metavar="RUN", help="A second run to disagree with.")
@click.option(
    "--traits",
    multiple=True,
    metavar="A,B",
    callback=_columns,
    help="Columns of other scores, which the model may be measuring instead.",
)
@click.option(
    "--subgroup",
    "subgroups",
    multiple=True,
    metavar="A,B",
    callback=_columns,
    help="Columns by whose values to report errors; may be repeated.",
)
@click.option(
    "--sample",
    type=click.IntRange(min=0),
    default=50,
    show_default=True,
    help="Texts to shuffle and repeat; 0 for none.",
)
@click.option("--head", metavar="MODULE:CLASS", help="Import the run's head, if it is your own.")
@options.reads_corpus(remembered=False)
@options.json_flag
def analyze(
    run: Path, request: Request, fresh: bool, out: Path, as_json: bool, **given: Any
) -> None:
    """Report on a run: its errors, validity, fairness and foci.

    The corpus is read as the run read it. Give --corpus if it has moved.
    """
    from cohpipe.analysis.findings import findings
    from cohpipe.analysis.page import tables_folder
    from cohpipe.api import analyzing

    analysis = analyzing.analyze(run, request, out, **given)
    noted, folder = [text for _, text in findings(analysis)], tables_folder(out)
    found = {"run": str(run), "page": str(out), "tables": str(folder), "about": analysis.about}
    found |= {"card": analysis.card, "findings": noted}
    show(
        as_json,
        {**found, **analysis.tables, "not_applicable": analysis.reasons},
        "\n".join([*noted, f"Wrote the report to {out}, and its tables to {folder}."]),
    )


COMMANDS = (analyze,)
