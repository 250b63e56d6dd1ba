"""Results go to standard output: as text, or as one JSON object."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

from cohpipe.reports.rows import json_value, plain

SHOWN = 10  # of a long list; --json has them all


def show(as_json: bool, value: object, text: str) -> None:
    click.echo(json.dumps(json_value(value), indent=2) if as_json else plain(text))


def skipped_lines(skipped: Sequence[Mapping[str, Any]]) -> list[str]:
    lines = [f"Skipped {each['where']}: {each['reason']}" for each in skipped[:SHOWN]]
    more = len(skipped) - SHOWN
    return [*lines, f"... and {more} more; --json lists them all."] if more > 0 else lines
