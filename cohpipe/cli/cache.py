"""cache ls, cache verify and cache prune."""

import re
import time
from typing import Any

import click

from cohpipe.cli import options
from cohpipe.cli.output import show
from cohpipe.pipeline.steps import STEPS
from cohpipe.progress import size
from cohpipe.reports.tables import Table
from cohpipe.store import upkeep
from cohpipe.store.keys import cache_root

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "": 86400, "w": 604800}


def _age(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw]?)", value)):
        raise click.BadParameter("give an age such as 30d, 12h or 2w")
    return float(match[1]) * _SECONDS[match[2]]


@click.group()
def cache() -> None:
    """List, verify or prune the cache."""


@cache.command()
@options.cache_flag
@options.json_flag
def ls(cache: str | None, as_json: bool) -> None:
    """List what the cache holds."""
    root = cache_root(cache)
    entries = upkeep.entries(root, STEPS)
    rows = [
        [
            " ".join([each.step, *(str(each.settings.get(k, "")) for k in STEPS[each.step].shown)])
            + " shuffled" * bool(each.settings.get("ordered")),
            each.key,
            f"{each.documents:,}",
            size(each.bytes),
            time.strftime("%Y-%m-%d", time.localtime(each.modified)),
        ]
        for each in entries
    ]
    total = sum(each.bytes for each in entries)
    table = Table(["step", "key", "documents", "size", "written"], rows, f"{root}: {size(total)}")
    show(as_json, {"cache": str(root), "bytes": total, "entries": entries}, table.render())


@cache.command()
@options.cache_flag
@options.json_flag
def verify(cache: str | None, as_json: bool) -> None:
    """Check every shard's checksum. Exits with 1 if any is damaged."""
    shards, damaged = upkeep.verify(cache_root(cache), STEPS)
    lines = [f"{each.path}: {each.reason}" for each in damaged]
    lines.append(f"{len(damaged)} of {shards} shards are damaged.")
    if damaged:
        lines.append("Run `cohpipe preprocess` again: it computes only their documents.")
    show(as_json, {"shards": shards, "damaged": damaged}, "\n".join(lines))
    if damaged:
        raise SystemExit(1)


@cache.command()
@click.option(
    "--step",
    "steps",
    multiple=True,
    type=click.Choice(list(STEPS)),
    help="encode keeps the pooled features.",
)
@click.option("--key", "keys", multiple=True, help="A key from `cache ls`, or its beginning.")
@click.option("--older-than", metavar="AGE", callback=_age, help="Such as 30d or 12h.")
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@options.cache_flag
@options.json_flag
def prune(cache: str | None, as_json: bool, **filters: Any) -> None:
    """Remove the shards that match every filter, and what stopped runs left behind."""
    removed = upkeep.prune(cache_root(cache), STEPS, **filters)
    freed, dry_run = sum(count for _, count in removed), filters["dry_run"]
    found = {"freed_bytes": freed, "files": [str(path) for path, _ in removed], "dry_run": dry_run}
    text = f"{'Would remove' if dry_run else 'Removed'} {len(removed)} files, {size(freed)}."
    if not (filters["steps"] or filters["keys"] or filters["older_than"] is not None):
        text += " To remove shards, give --step, --key or --older-than."
    show(as_json, found, text)


COMMANDS = (cache,)
