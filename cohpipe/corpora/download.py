"""Fetching pinned files, and only when the user asks."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from cohpipe.corpora.notices import log
from cohpipe.corpora.text import read_bytes
from cohpipe.errors import CohpipeError
from cohpipe.files import checksum, write_atomically

HOST = "https://raw.githubusercontent.com"
LARGEST_BYTES = 128 * 2**20
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Pinned:
    repository: str
    commit: str
    path: str
    digest: str  # SHA-256, or the 40 digits of git's id for the file

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def url(self) -> str:
        base = os.environ.get("COHPIPE_MIRROR") or HOST
        return f"{base.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"

    def matches(self, content: bytes) -> bool:
        if len(self.digest) == 40:
            return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == self.digest
        return checksum(content) == self.digest


def fetch(file: Pinned, folder: Path) -> Path:
    """The file in `folder`, fetched unless it is there. Nothing unchecked reaches the disk."""
    import http.client
    import urllib.request

    path = folder / file.name
    if path.is_file():
        if file.matches(read_bytes(path)):
            return path
        raise CohpipeError(
            f"{path} differs from the pinned file: its checksum is wrong. "
            "Move it away to download it again, or drop --download to read it as it is."
        )
    log.info("Downloading %s to %s.", file.url, folder)
    otherwise = f"or fetch the file yourself and put it in {folder}"
    try:
        with urllib.request.urlopen(file.url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(LARGEST_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise CohpipeError(
            f"Cannot download {file.url} ({error}). Check the network, set COHPIPE_MIRROR to a "
            f"mirror, {otherwise}."
        ) from error
    if not file.matches(content):
        raise CohpipeError(
            f"{file.url} arrived with the wrong checksum (expected {file.digest}), so it was not "
            f"kept. Try again, {otherwise}."
        )
    write_atomically(path, content)
    return path
