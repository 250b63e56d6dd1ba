"""Running the command line inside the test's process."""

import csv
import json

from click.testing import CliRunner

from cohpipe.cli.main import cohpipe


def invoke(*arguments, stdin=None):
    """click's result. Any error but a deliberate one is raised, as it would be a traceback."""
    return CliRunner().invoke(cohpipe, [*map(str, arguments)], stdin, catch_exceptions=False)


def cli(*arguments, stdin=None):
    """The JSON of a command that must succeed."""
    result = invoke(*arguments, "--json", stdin=stdin)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def refusal(*arguments):
    """The message of a command that must fail."""
    result = invoke(*arguments)
    assert result.exit_code != 0, result.output
    assert not result.stdout
    return result.stderr


def computed(report):
    return {name: step["computed"] for name, step in report["steps"].items()}


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
