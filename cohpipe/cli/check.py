"""check."""

import traceback
from pathlib import Path

import click

from cohpipe.api.options import listed, parse
from cohpipe.cli import options
from cohpipe.corpora.notices import counted
from cohpipe.errors import CohpipeError
from cohpipe.progress import log
from cohpipe.reports.rows import plain

FAULTS, FAILURE = 1, 2  # exit statuses


@click.command()
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("--select", multiple=True, metavar="KIND,KIND", help="Report only these kinds.")
@click.option("--ignore", multiple=True, metavar="KIND,KIND", help="Never report these kinds.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "github", "sarif"]), default="text"
)
@options.json_flag
@click.option("--stdin-filename", type=options.PATH, help="The name, and so the format, of -.")
@click.option("--encoding", metavar="NAME", help="Such as mac-roman. Default: detected.")
@click.option("--recipe", metavar="NAME|TOML", help="lite, tiny or your own.")
@click.option("--scorer", metavar="FILE", help="A ready scorer that `cohpipe fit` wrote.")
@click.option("--encoder", metavar="DIR", help="A copy of the scorer's encoder.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE")
@options.cache_flag
@options.device_flag
def check(
    paths: tuple[str, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    form: str,
    as_json: bool,
    stdin_filename: Path | None,
    **flags: object,
) -> None:
    """Check documents as a linter does. Exits with 1 for faults, and 2 for a failure.

    A PATH is a file, a folder, or - for standard input. Default: the current folder. Settings come
    from [tool.cohpipe.check] in the nearest pyproject.toml.
    """
    from cohpipe.api.check import check
    from cohpipe.checking.output import OUTPUTS

    try:
        checked = check(
            [Path(each) for each in paths or ["."]],
            parse(flags),
            select=listed(",".join(select)) or None,
            ignore=listed(",".join(ignore)),
            stdin_filename=stdin_filename,
        )
    except Exception as error:  # whatever it is, CI must not take it for a fault in the text
        expected = isinstance(error, CohpipeError | OSError)
        click.echo(plain(f"Error: {error}" if expected else traceback.format_exc()), err=True)
        raise SystemExit(FAILURE) from error
    click.echo(OUTPUTS["json" if as_json else form](checked), nl=False)
    for _, message in checked.failures:
        click.echo(plain(f"Error: {message}").replace("\n", r"\n"), err=True)
    amounts = counted(checked.files, "file"), counted(checked.sentences, "sentence")
    log.info("%s in %s of %s.", counted(len(checked.reports), "fault"), *amounts)
    if checked.failures or checked.reports:
        raise SystemExit(FAILURE if checked.failures else FAULTS)


COMMANDS = (check,)
