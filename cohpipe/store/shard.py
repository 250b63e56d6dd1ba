"""One shard: immutable data files, and the manifest that vouches for them."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cohpipe.files import checksum, file_checksum, read_sealed, write_atomically, write_sealed
from cohpipe.store.keys import FORMAT

SHARD_FILE = re.compile(r"shard-[0-9a-f]{16}\.(json|h5|parquet)")


@dataclass(frozen=True)
class Shard:
    manifest: Path
    documents: Sequence[str]
    counts: Mapping[str, Sequence[int]]  # such as sentences, for each document
    files: Mapping[str, Mapping[str, Any]]  # suffix -> bytes, sha256, mtime_ns

    @classmethod
    def write(
        cls,
        folder: Path,
        documents: Sequence[str],
        counts: Mapping[str, Sequence[int]],
        contents: Mapping[str, bytes],
    ) -> "Shard":
        # A random name, so that two writers of the same documents never mix their files.
        manifest = folder / f"shard-{os.urandom(8).hex()}.json"
        files = {}
        try:
            for suffix, content in contents.items():
                write_atomically(manifest.with_suffix(suffix), content)
                files[suffix] = {
                    "bytes": len(content),
                    "sha256": checksum(content),
                    "mtime_ns": manifest.with_suffix(suffix).stat().st_mtime_ns,
                }
            record = {"format": FORMAT, "documents": documents, "counts": counts, "files": files}
            write_sealed(manifest, record)
        except BaseException:
            remove_shard(manifest)
            raise
        return cls(manifest, documents, counts, files)

    @classmethod
    def open(cls, manifest: Path) -> "Shard | None":
        """The shard, or None if its manifest is damaged."""
        record = read_sealed(manifest, FORMAT)
        if record is None:
            return None
        return cls(manifest, record["documents"], record["counts"], record["files"])

    def damage(self, *, thorough: bool) -> tuple[Path, str] | None:
        """The first damaged file and what is wrong with it.

        Unless `thorough`, a file that still has its size and modification time is not read.
        """
        for suffix, expected in self.files.items():
            path = self.manifest.with_suffix(suffix)
            try:
                status = path.stat()
                if status.st_size != expected["bytes"]:
                    return path, f"it has {status.st_size} bytes instead of {expected['bytes']}"
                touched = status.st_mtime_ns != expected["mtime_ns"]
                if (thorough or touched) and file_checksum(path) != expected["sha256"]:
                    with suppress(OSError):
                        path.touch()  # so that quick checks read it from now on
                    return path, "its checksum does not match"
            except FileNotFoundError:
                return path, "it is missing"
        return None


def remove_shard(manifest: Path) -> None:
    """Remove a shard, its manifest first, as far as the folder allows."""
    for suffix in (".json", ".h5", ".parquet"):
        with suppress(OSError):
            manifest.with_suffix(suffix).unlink()
