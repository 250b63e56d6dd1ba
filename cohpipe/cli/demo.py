"""demo."""

import os
import sys
import tempfile
import textwrap
from pathlib import Path

import click

from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.corpus import preprocessed_table
from cohpipe.cli.output import show
from cohpipe.execution import Execution
from cohpipe.store.keys import cache_root


@click.command()
@click.option("--out", type=options.PATH, default="runs/demo", show_default=True)
@click.option("--cache", metavar="DIR", help="Default: $COHPIPE_CACHE, else a temporary folder.")
@options.device_flag
@options.json_flag
def demo(out: Path, cache: str | None, device: str, as_json: bool) -> None:
    """Explain a broken paragraph, then train a scorer on 150 bundled texts."""
    from cohpipe.api.demo import demo as run_demo
    from cohpipe.reports.explain_terminal import explain_terminal
    from cohpipe.reports.result_table import result_table

    # An empty cache, so that the first pass has something to show every time.
    with tempfile.TemporaryDirectory(prefix="cohpipe-demo-") as empty:
        root = cache_root(cache or os.environ.get("COHPIPE_CACHE") or empty)
        done = run_demo(Request(cache=root, execution=Execution(device)), out)
    pieces = [
        "A broken paragraph, scored with no labels and no training:\n\n"
        + textwrap.indent(textwrap.fill(done.example.text, 78), "  "),
        explain_terminal(done.example, colour=sys.stdout.isatty()),
        f"Now with labels. {done.corpus} holds intact texts (label 3), partly shuffled (2) and "
        "spliced ones (1).",
        f"The first preprocess took {done.first_seconds:.1f} s:\n"
        + preprocessed_table(done.first).render(),
        f"The second took {done.second_seconds:.2f} s:\n"
        + preprocessed_table(done.second).render(),
        result_table(done.result).render(),
        f"Open {done.page} to see why three of the texts got their scores. Then try:\n"
        f"  cohpipe predict {done.result.run} --corpus YOUR_TEXT.txt",
    ]
    show(as_json, done, "\n\n".join(pieces))


COMMANDS = (demo,)
