"""demo and doctor."""

import os
import tempfile
from pathlib import Path

import click

from cohpipe.api.request import Request
from cohpipe.cli import flags
from cohpipe.cli.corpus import preprocessed_table
from cohpipe.cli.output import show
from cohpipe.execution import Execution
from cohpipe.store.keys import cache_root


@click.command()
@click.option("--out", type=flags.PATH, default="runs/demo", show_default=True)
@click.option("--cache", metavar="DIR", help="Default: $COHPIPE_CACHE, else a temporary folder.")
@flags.device_flag
@flags.json_flag
def demo(out: Path, cache: str | None, device: str, as_json: bool) -> None:
    """Run the whole pipeline on 150 bundled texts."""
    from cohpipe.api.demo import demo as run_demo
    from cohpipe.reports.result_table import result_table

    # An empty cache, so that the first pass has something to show every time.
    with tempfile.TemporaryDirectory(prefix="cohpipe-demo-") as empty:
        root = cache_root(cache or os.environ.get("COHPIPE_CACHE") or empty)
        done = run_demo(Request(cache=root, execution=Execution(device)), out)
    parts = [
        f"{done.corpus} holds intact texts (label 3), partly shuffled (2) and spliced ones (1).",
        f"The first preprocess took {done.first_seconds:.1f} s:\n"
        + preprocessed_table(done.first).render(),
        f"The second took {done.second_seconds:.2f} s:\n"
        + preprocessed_table(done.second).render(),
        result_table(done.result).render(),
        f"Open {done.page} to see why three of the texts got their scores. Then try:\n"
        f"  cohpipe predict {done.result.run} --corpus YOUR_TEXT.txt",
    ]
    show(as_json, done, "\n\n".join(parts))


@click.command()
@click.option("--offline", is_flag=True, help="Do not ask huggingface.co what is reachable.")
@flags.json_flag
def doctor(offline: bool, as_json: bool) -> None:
    """Say what is installed, reachable and missing for each recipe."""
    from cohpipe.api.doctor import doctor as examine

    found = examine(offline=offline)
    lines = [
        f"Python {found['python']}; {found['cores']} cores; computing on {found['device']} in "
        f"{found['precision']}.",
        ", ".join(f"{k} {v or 'not installed'}" for k, v in found["packages"].items()),
    ]
    for name, recipe in found["recipes"].items():
        lines.append(f"\nRecipe {name}: {'ready' if recipe['ready'] else 'not ready'}")
        for part in recipe["parts"]:
            mark = "ok     " if part["ready"] else "missing"
            lines.append(f"  {mark} {part['part']} {part['name']}: {part['detail']}")
    show(as_json, found, "\n".join(lines))


COMMANDS = (demo, doctor)
