"""Results go to standard output: as text, or as one JSON object."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import click

from cohpipe.reports.rows import plain

SHOWN = 10  # of a long list; --json has them all


def show(as_json: bool, value: object, text: str) -> None:
    click.echo(json.dumps(_plain_data(value), indent=2) if as_json else plain(text))


def skipped_lines(skipped: Sequence[Mapping[str, Any]]) -> list[str]:
    lines = [f"Skipped {each['where']}: {each['reason']}" for each in skipped[:SHOWN]]
    more = len(skipped) - SHOWN
    return [*lines, f"... and {more} more; --json lists them all."] if more > 0 else lines


def _plain_data(value: Any) -> Any:
    """Dataclasses as objects, and an undefined figure as null."""
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain_data(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
