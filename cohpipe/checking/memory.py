"""What earlier checks found, for each file and each piece, under a hash of its content."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError
from cohpipe.files import fingerprint, is_partial, read_sealed, write_atomically, write_sealed
from cohpipe.progress import log
from cohpipe.version import __version__

FORMAT = 1
VERSION = 1  # raise it when the same text would get other reports
UNUSED_SECONDS = 30 * 86400

_ENTRY = re.compile(r"[0-9a-f]{32}\.json")


class Memory:
    """A folder of small files, which many checks may share. A damaged one counts as missing."""

    def __init__(self, cache: Path) -> None:
        self._folder = cache / "check"
        self._written = self._unwritable = False

    def get(self, key: object) -> dict[str, Any] | None:
        with suppress(OSError):
            return read_sealed(self._path(key), FORMAT)
        return None

    def put(self, key: object, record: dict[str, Any]) -> None:
        if self._unwritable:
            return
        try:
            if not self._written:
                write_atomically(self._folder / ".gitignore", b"*\n", replace=False)
            write_sealed(self._path(key), {"format": FORMAT, **record})
            self._written = True
        except CohpipeError as error:
            self._unwritable = True
            log.warning("%s Until --cache names one, each check reads everything.", error)

    def keep(self, keys: Iterable[object]) -> None:
        """Note that these are in use."""
        for key in keys:
            with suppress(OSError):
                os.utime(self._path(key))

    def forget_unused(self) -> None:
        """Only a check that added something pays for this."""
        for path in self._folder.glob("*") if self._written else ():
            with suppress(OSError):
                ours = _ENTRY.fullmatch(path.name) or is_partial(path.name)
                if ours and time.time() - path.stat().st_mtime > UNUSED_SECONDS:
                    path.unlink()

    def _path(self, key: object) -> Path:
        return self._folder / f"{fingerprint([FORMAT, VERSION, __version__, key])[:32]}.json"
