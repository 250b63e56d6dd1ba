"""Writing files so that a reader sees all of one or nothing of it, and checksums."""

import errno
import hashlib
import json
import os
import re
import secrets
import shutil
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError

PARTIAL_SUFFIX = ".cohpipe-partial"
IN_FLIGHT_SECONDS = 3600  # an unfinished file younger than this may have a living writer


def write_atomically(path: Path, content: bytes, *, replace: bool = True) -> None:
    """Write beside `path`, then rename. A file that is overwritten keeps its permissions, and a
    new one follows the umask, as shared folders need.

    Without `replace`, a file that is there stays, even if it came a moment ago.
    """
    aside = path.with_name(f".{_host()}{os.getpid():08x}{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with aside.open("wb") as file:
            with suppress(OSError):  # there is none yet, or this file system has no permissions
                shutil.copymode(path, aside)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if replace or not _linked(aside, path):
            aside.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            aside.unlink()


def write_output(path: Path, content: bytes) -> None:
    """Write a file for the user, and clear its folder of what killed commands left there."""
    import psutil

    path = _entry(path)
    for left in path.parent.glob(f".*{PARTIAL_SUFFIX}"):
        if is_partial(left.name):
            host, process = left.name[1:9], int(left.name[9:17], 16)
            with suppress(OSError):
                old = time.time() - left.stat().st_mtime > IN_FLIGHT_SECONDS
                if old or (host == _host() and not psutil.pid_exists(process)):
                    left.unlink()
    write_atomically(path, content)


def check_writable(path: Path) -> None:
    """Refuse a file that could not be written, before the work that would fill it."""
    place = _entry(path)
    try:
        nearest = next(each for each in place.parents if os.path.lexists(each))
        if not nearest.is_dir():
            raise OSError(errno.ENOTDIR, f"{nearest} is a file")
        with suppress(FileNotFoundError):
            place.stat()  # fails on a name that is too long
            if not place.is_file():
                raise OSError(errno.EEXIST, "it is not a plain file")
            if not os.access(place, os.W_OK):
                raise OSError(errno.EACCES, "it is read-only")
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def _entry(path: Path) -> Path:
    """The same name in its folder's real place, so that `nope/../a.csv` makes no `nope`."""
    return Path(os.path.realpath(path.parent), path.name)


def _host() -> str:
    return checksum(os.fsencode(socket.gethostname()))[:8]


def _unwritable(path: Path, error: OSError) -> CohpipeError:
    fix = (
        "Free some space (`cohpipe cache prune` can) and run the same command again; "
        "finished work is kept."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        else "Choose a place that you can write to."
    )
    return CohpipeError(f"Cannot write {path}: {error.strerror}. {fix}")


def _linked(aside: Path, path: Path) -> bool:
    """Whether `path` is there now. Unlike a rename, a link never takes a file's place."""
    with suppress(OSError):  # it is taken, or this file system has no links
        os.link(aside, path)
    return path.exists()


def is_partial(name: str) -> bool:
    """Whether `write_atomically` made this name: a write in flight, or one that was killed."""
    return bool(re.fullmatch(rf"\.[0-9a-f]{{32}}{re.escape(PARTIAL_SUFFIX)}", name))


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: object) -> str:
    """The hash of a value that JSON can hold, whatever the order of its keys."""
    return checksum(json.dumps(value, sort_keys=True).encode())


def folder_fingerprint(folder: Path) -> str:
    """The hash of the names and contents of a folder's files, hidden ones left out."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    return fingerprint({name.as_posix(): file_checksum(folder / name) for name in shown})


def write_sealed(path: Path, record: dict[str, Any], *, replace: bool = True) -> None:
    """Write a JSON object with a checksum of itself."""
    sealed = {**record, "checksum": fingerprint(record)}
    write_atomically(path, json.dumps(sealed, indent=1).encode(), replace=replace)


def read_sealed(path: Path, newest_format: int) -> dict[str, Any] | None:
    """What `write_sealed` wrote, or None if the file is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    sound = record.pop("checksum", None) == fingerprint(record)
    if sound and record["format"] > newest_format:
        raise CohpipeError(
            f"{path} has format {record['format']}, from a newer cohpipe; this one reads up to "
            f"format {newest_format}. Upgrade cohpipe."
        )
    return record if sound else None
