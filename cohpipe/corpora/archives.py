"""Reading packed files without letting one unpack to an absurd size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from cohpipe import limits
from cohpipe.corpora.notices import UnreadableError
from cohpipe.errors import CohpipeError

UNCHECKED_BYTES = 16 * 2**20  # small files of repeated rows pack very well, and do no harm
LARGEST_MEMBER = 64 * 2**20
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "__pycache__")
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


def is_clutter(name: str) -> bool:
    """Hidden files, Office's lock files, and what file managers leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def is_shown(member: str) -> bool:
    return not any(map(is_clutter, PurePosixPath(member).parts))


def check_expansion(
    where: str, packed: int, unpacked: int, fix: str = "If you trust it, unpack it and read that."
) -> None:
    allowed = min(limits.ARCHIVE_BYTES, max(UNCHECKED_BYTES, limits.ARCHIVE_EXPANSION * packed))
    if unpacked > allowed:
        raise UnreadableError(
            where,
            f"unpacks from {packed:,} to {unpacked:,} bytes or more, over the limit of "
            f"{limits.ARCHIVE_EXPANSION} times its size or {limits.ARCHIVE_BYTES / 2**30:g} GiB",
            fix,
        )


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """zipfile never returns more than a member's declared size, so the declarations suffice."""
    return sum(member.file_size for member in archive.infolist())


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE as error:
        raise _damaged(path, error) from error
    try:
        check_expansion(str(path), path.stat().st_size, unpacked_size(archive))
    except CohpipeError:
        archive.close()
        raise
    return archive


def zip_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, where: str, password: bytes | None = None
) -> bytes:
    unpack = "Unpack the zip yourself, and give the folder."
    if member.flag_bits & 1 and not password:
        raise UnreadableError(where, "locked with a password", unpack)
    # Only these two are unpacked piece by piece, which makes a false size harmless.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError(where, "packed by an unusual method", unpack)
    try:
        with archive.open(member, pwd=password) as file:
            return file.read(member.file_size + 1)
    except _DAMAGE as error:
        raise _damaged(where, error) from error


def gunzip(content: bytes, where: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as file:
            while unpacked.write(file.read(2**20)):
                check_expansion(where, len(content), unpacked.tell())
    except _DAMAGE as error:
        raise _damaged(where, error) from error
    return unpacked.getvalue()


def tar_members(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The base names and contents of the wanted files, in one pass. Nothing is written to disk."""
    import tarfile

    try:
        packed = path.stat().st_size
        with tarfile.open(path) as archive:  # tells the compression by content, not by name
            for member in archive:
                where, name = f"{path}, {member.name}", PurePosixPath(member.name).name
                check_expansion(where, packed, member.offset_data + member.size)
                if not (member.isfile() and is_shown(member.name) and wanted(name)):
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


def _damaged(where: Path | str, error: Exception) -> UnreadableError:
    cause = str(error).partition("\n")[0]
    return UnreadableError(
        str(where), f"damaged, and cannot be unpacked ({cause})", "Get it again."
    )
