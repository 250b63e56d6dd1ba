"""fit."""

from pathlib import Path

import click

from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show
from cohpipe.reports.tables import Table


@click.command()
@click.option("--out", type=options.PATH, required=True, help="The scorer's .safetensors file.")
@click.option(
    "--examples",
    type=click.IntRange(min=20),
    default=16_000,
    show_default=True,
    help="Passages to break and learn from. The time grows with their number.",
)
@options.reads_corpus()
@options.json_flag
def fit(request: Request, out: Path, examples: int, as_json: bool) -> None:
    """Fit a ready scorer to well-written texts of your genre, and to your editors' marks."""
    from cohpipe.api.fit import fit
    from cohpipe.ready.fit.trials import FIGURES

    done = fit(request, out, examples)
    rows = [[FIGURES[name], f"{share:.1%}"] for name, share in done.test.items()]
    title = f"On held-out sources, with {done.trials} passages of six sentences:"
    tested = Table(["how often", ""], rows, title).render()
    untested = "The held-out texts are too short to test it on: that takes ten sentences."
    closing = f"Wrote the scorer ({done.seconds:.0f} s). Use it with --scorer {out}"
    show(as_json, done, "\n".join([tested if rows else untested, closing]))


COMMANDS = (fit,)
