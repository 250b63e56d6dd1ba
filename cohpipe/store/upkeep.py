"""Listing, verifying and pruning a cache. Only the folders of the `known` steps are touched."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError
from cohpipe.files import IN_FLIGHT_SECONDS, is_partial, read_sealed
from cohpipe.progress import log, progress
from cohpipe.store.keys import FORMAT
from cohpipe.store.shard import SHARD_FILE, Shard
from cohpipe.store.step_store import DESCRIPTION

Files = dict[Path, os.stat_result]


@dataclass(frozen=True)
class StoredStep:
    step: str
    key: str
    documents: int
    shards: int
    bytes: int
    modified: float
    settings: dict[str, Any]


@dataclass(frozen=True)
class Damage:
    path: str
    step: str
    reason: str
    documents: int | None  # None when the manifest, which lists them, is the damaged file


def entries(root: Path, known: Collection[str]) -> list[StoredStep]:
    found = []
    for folder in _folders(root, known):
        files = _own_files(folder)
        shards = [shard for path in _manifests(files) if (shard := Shard.open(path))]
        if files:
            found.append(
                StoredStep(
                    step=folder.parent.name,
                    key=folder.name,
                    documents=len({key for shard in shards for key in shard.documents}),
                    shards=len(shards),
                    bytes=sum(status.st_size for status in files.values()),
                    modified=max(status.st_mtime for status in files.values()),
                    settings=(read_sealed(folder / DESCRIPTION, FORMAT) or {}).get("settings", {}),
                )
            )
    return found


def verify(root: Path, known: Collection[str]) -> tuple[int, list[Damage]]:
    """Read every shard. Returns their number and the damaged ones."""
    if not root.is_dir():
        raise CohpipeError(f"The cache {root} does not exist. Give its folder with --cache.")
    folders = _folders(root, known)
    manifests = [path for folder in folders for path in _manifests(_own_files(folder))]
    damaged = []
    with progress("verify", len(manifests), "shards") as advance:
        for path in manifests:
            step = path.parent.parent.name
            if (shard := Shard.open(path)) is None:
                damaged.append(Damage(str(path), step, "its checksum does not match", None))
            elif damage := shard.damage(thorough=True):
                damaged.append(Damage(str(damage[0]), step, damage[1], len(shard.documents)))
            advance(1)
    # A shard that has lost its manifest meanwhile was pruned or repaired.
    return len(manifests), [
        each for each in damaged if Path(each.path).with_suffix(".json").exists()
    ]


def prune(
    root: Path,
    known: Collection[str],
    *,
    steps: Collection[str] = (),
    keys: Collection[str] = (),
    older_than: float | None = None,
    dry_run: bool = False,
) -> list[tuple[Path, int]]:
    """Remove the shards that match every given filter, and what stopped writers left behind.

    `keys` may be prefixes and `older_than` is in seconds. Returns each file with its size.
    """
    folders = list(_folders(root, known))
    for key in keys:
        if not key or not any(folder.name.startswith(key) for folder in folders):
            raise CohpipeError(f'{root} has no key "{key}". `cohpipe cache ls` lists the keys.')
    removed = []
    for folder in folders:
        chosen = (
            bool(steps or keys or older_than is not None)
            and (not steps or folder.parent.name in steps)
            and (not keys or folder.name.startswith(tuple(keys)))
        )
        if folder.is_symlink() or folder.parent.is_symlink():
            if chosen:
                log.warning("%s lies behind a link, so it is kept. Prune it where it is.", folder)
            continue
        files = {path: each for path, each in _own_files(folder).items() if not path.is_symlink()}
        for path in _to_remove(files, (older_than or 0) if chosen else None):
            removed.append((path, files[path].st_size))
            if not dry_run:
                path.unlink(missing_ok=True)
        if chosen and not dry_run:
            with suppress(OSError):  # it still holds something
                folder.rmdir()
    return removed


def _to_remove(files: Files, age: float | None) -> list[Path]:
    """Manifests come first, so that no reader is sent to a file that is gone."""
    now = time.time()

    def older(path: Path, seconds: float | None) -> bool:
        # A file may be dated in the future, by a machine whose clock is ahead.
        return seconds is not None and max(now - files[path].st_mtime, 0) >= seconds

    doomed = [path for path in _manifests(files) if older(path, age)]
    old = {path.stem for path in doomed}
    kept = {path.stem for path in _manifests(files)} - old
    for path in files:
        if path.name == DESCRIPTION:
            doomed += [path] if older(path, age) and not kept else []
        elif path.suffix != ".json" and path.stem not in kept:
            doomed += [path] if path.stem in old or older(path, IN_FLIGHT_SECONDS) else []
    return doomed


def _folders(root: Path, known: Collection[str]) -> Iterator[Path]:
    for step in known:
        for folder in sorted((root / step).glob("*")):
            if re.fullmatch("[0-9a-f]{16}", folder.name) and folder.is_dir():
                yield folder


def _own_files(folder: Path) -> Files:
    """Other processes may rename and remove files meanwhile."""
    files = {}
    for path in sorted(folder.iterdir()):
        if path.name == DESCRIPTION or SHARD_FILE.fullmatch(path.name) or is_partial(path.name):
            with suppress(FileNotFoundError):
                files[path] = path.stat()
    return {path: status for path, status in files.items() if stat.S_ISREG(status.st_mode)}


def _manifests(files: Files) -> list[Path]:
    return [path for path in files if path.suffix == ".json" and path.name != DESCRIPTION]
