"""doctor."""

import click

from cohpipe.cli import options
from cohpipe.cli.output import show


@click.command()
@click.option("--offline", is_flag=True, help="Do not ask huggingface.co what is reachable.")
@options.json_flag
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


COMMANDS = (doctor,)
