"""analyze."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cohpipe.api.options import listed
from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show

if TYPE_CHECKING:
    from cohpipe.api.analyzing import Report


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
    from cohpipe.api import analyzing
    from cohpipe.runs.run import holds_traits

    reports = analyzing.analyze(run, request, out, **given)
    found: dict[str, Any]
    if holds_traits(run):
        traits = {str(each.run.record.label): _figures(each) for each in reports}
        found = {"run": str(run), "page": str(out), "traits": traits}
        lines = [f"{name}: {text}" for name, own in traits.items() for text in _said(own)]
        lines.append(f"Wrote a report for each trait. {out} leads to them.")
    else:
        found = _figures(reports[0])
        lines = [
            *_said(found),
            f"Wrote the report to {out}, and its tables to {found['tables']}.",
        ]
    show(as_json, found, "\n".join(lines))


def _said(figures: dict[str, Any]) -> list[str]:
    return [figures["card"].verdict.sentence, *figures["findings"]]


def _figures(report: "Report") -> dict[str, Any]:
    from cohpipe.analysis.findings import findings
    from cohpipe.analysis.page import tables_folder

    analysis = report.analysis
    return {
        "run": str(report.run.folder),
        "page": str(report.page),
        "tables": str(tables_folder(report.page)),
        "about": analysis.about,
        "card": analysis.card,
        "findings": [text for _, text in findings(analysis)],
        **analysis.tables,
        "not_applicable": analysis.reasons,
    }


COMMANDS = (analyze,)
