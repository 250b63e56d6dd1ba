"""Reading packed files without letting one unpack to an absurd size."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from cohpipe import limits
from cohpipe.errors import CohpipeError

UNCHECKED_BYTES = 16 * 2**20  # small files of repeated rows pack very well, and do no harm
LARGEST_MEMBER = 64 * 2**20


def check_expansion(where: str, packed: int, unpacked: int) -> None:
    allowed = min(limits.ARCHIVE_BYTES, max(UNCHECKED_BYTES, limits.ARCHIVE_EXPANSION * packed))
    if unpacked > allowed:
        raise CohpipeError(
            f"{where} unpacks from {packed:,} to {unpacked:,} bytes or more, over the limit of "
            f"{limits.ARCHIVE_EXPANSION} times its size or {limits.ARCHIVE_BYTES / 2**30:g} GiB. "
            "If you trust it, unpack it or save it as CSV, and read that."
        )


def check_zip(path: Path, archive: zipfile.ZipFile) -> None:
    """zipfile never returns more than a member's declared size, so the declarations suffice."""
    unpacked = sum(member.file_size for member in archive.infolist())
    check_expansion(str(path), path.stat().st_size, unpacked)


def zip_members(path: Path, suffix: str, password: bytes | None = None) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_zip(path, archive)
            names = [n for n in archive.namelist() if _is_shown(n) and n.lower().endswith(suffix)]
            return {PurePosixPath(name).name: archive.read(name, password) for name in names}
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(path, error) from error


def tar_members(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The base names and contents of the wanted files, in one pass. Nothing is written to disk."""
    import tarfile

    try:
        packed = path.stat().st_size
        with tarfile.open(path) as archive:  # tells the compression by content, not by name
            for member in archive:
                where, name = f"{path}, {member.name}", PurePosixPath(member.name).name
                check_expansion(where, packed, member.offset_data + member.size)
                if not (member.isfile() and _is_shown(member.name) and wanted(name)):
                    continue
                if member.size > LARGEST_MEMBER:
                    raise CohpipeError(
                        f"{where} has {member.size:,} bytes, over the limit of "
                        f"{LARGEST_MEMBER:,} for one file. Get the archive again."
                    )
                if file := archive.extractfile(member):
                    yield name, file.read()
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise _damaged(path, error) from error


def _is_shown(member: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)


def _damaged(path: Path, error: Exception) -> CohpipeError:
    cause = str(error).partition("\n")[0]
    return CohpipeError(f"Cannot unpack {path} ({cause}). Get it again, or unpack it yourself.")
