"""Plain text files, alone or in a folder whose subfolders are the labels."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from cohpipe import limits
from cohpipe.corpora.corpus import Skipped
from cohpipe.corpora.notices import listed
from cohpipe.corpora.table import Row, Table, table_of
from cohpipe.corpora.text import decode, encodable, read_bytes, too_long
from cohpipe.errors import CohpipeError

_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "__pycache__")
LARGEST_TEXT_BYTES = 4 * limits.DOCUMENT_CHARACTERS + 4  # UTF-32 with its mark


def read_text_file(path: Path) -> str:
    if path.is_file() and path.stat().st_size > LARGEST_TEXT_BYTES:
        raise too_long(str(path))
    return decode(read_bytes(path), encodable(str(path)), quiet=True).rstrip()


def read_single(path: Path, name: str) -> Table:
    row = Row(name, {"id": encodable(path.stem), "text": read_text_file(path)})
    return table_of(name, [row], made_up=True)


def read_folder(folder: Path, name: str) -> Table:
    files = [path.relative_to(folder) for path in walk(folder)]
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    if not texts:
        others = f" It holds {listed([str(file) for file in files])}." if files else ""
        raise CohpipeError(
            f"{name} has no .txt files.{others} Give a folder of .txt files, or the path of one "
            "table. For a known corpus, give its name with --corpus and the folder with --data."
        )
    # Unpacking an archive often leaves one more folder around the labels' folders.
    depth = len(Path(os.path.commonpath([file.parent for file in texts])).parts)
    rows = []
    for file in texts:
        parts = file.with_suffix("").parts[depth:]
        cells = {"id": encodable("/".join(parts)), "text": read_text_file(folder / file)}
        if len(parts) > 1:
            cells["label"] = encodable(parts[0])
        rows.append(Row(encodable(str(Path(name, file))), cells))
    unread = [
        Skipped(encodable(str(Path(name, file))), "not a .txt file")
        for file in files
        if file.suffix.lower() != ".txt"
    ]
    return table_of(name, rows, unread, made_up=True)


def walk(folder: Path, enter: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """The files below a folder in natural order, without hidden ones or system clutter."""
    seen: set[Path] = set()

    def below(parent: Path, depth: int) -> Iterator[Path]:
        if depth > limits.NESTING_DEPTH:
            raise CohpipeError(
                f"{parent} is nested deeper than the limit of {limits.NESTING_DEPTH} folders. "
                "Move the files up."
            )
        seen.add(parent.resolve())  # a link may lead back up
        try:
            entries = sorted(parent.iterdir(), key=_natural)
        except OSError as error:
            raise CohpipeError(
                f"Cannot list {parent}: {error.strerror}. Check its permissions."
            ) from error
        for path in entries:
            if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER:
                continue
            if path.is_dir():
                if path.resolve() not in seen and enter(path):
                    yield from below(path, depth + 1)
            elif path.is_file() or not path.exists():  # a broken link is reported when read
                yield path

    return below(folder, 0)


def _natural(path: Path) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path.name), path.name
