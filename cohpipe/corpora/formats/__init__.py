"""The file formats: one file each, and one table that single files, folders and zips share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from cohpipe.corpora.archives import gunzip
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats import (
    delimited,
    latex,
    odt,
    parquet,
    pdf,
    records,
    rst,
    rtf,
    word,
    workbook,
)
from cohpipe.corpora.raw import RawTable
from cohpipe.corpora.text import FileText, decode, encodable, read_bytes
from cohpipe.errors import CohpipeError


@dataclass(frozen=True)
class FileFormat:
    """A file holds a table with a row for each text, or one document, or (.txt) either.

    Each reader takes the file's bytes and its name for messages.
    """

    table: Callable[[bytes, str, CorpusSpec], RawTable] | None = None
    document: Callable[[bytes, str, str | None], FileText] | None = None  # also takes --encoding
    guarded: bool = False  # whether the document is read in a process with limits; see guard.py


_tabs = partial(delimited.read, usual="\t")
_SUFFIXES = {
    ".csv": FileFormat(table=delimited.read),
    ".tsv .tab": FileFormat(table=_tabs),
    ".json .jsonl .jsonlines .ndjson": FileFormat(table=records.read),
    ".parquet .pq": FileFormat(table=parquet.read),
    ".xlsx .xlsm": FileFormat(table=workbook.read),
    ".txt": FileFormat(table=_tabs, document=decode),  # Excel saves tab-separated tables as .txt
    ".md .markdown .mdx .text": FileFormat(document=decode),  # splitting a text finds its markup
    ".html .htm .xhtml": FileFormat(document=decode),
    ".rst .rest": FileFormat(document=rst.read, guarded=True),
    ".tex .latex": FileFormat(document=latex.read, guarded=True),
    ".docx": FileFormat(document=word.read, guarded=True),
    ".odt": FileFormat(document=odt.read, guarded=True),
    ".rtf": FileFormat(document=rtf.read, guarded=True),
    ".pdf": FileFormat(document=pdf.read, guarded=True),
}
FORMATS = {suffix: form for suffixes, form in _SUFFIXES.items() for suffix in suffixes.split()}
TABLES, DOCUMENTS = (
    ", ".join(suffixes.split()[0] for suffixes, form in _SUFFIXES.items() if getattr(form, kind))
    for kind in ("table", "document")
)


def unpacked_name(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: PurePath) -> FileFormat:
    """By the suffix, looking past .gz. A format with no reader stands for an unknown suffix."""
    return FORMATS.get(unpacked_name(path).suffix.lower(), FileFormat())


def unpacked(path: PurePath, content: bytes, name: str) -> bytes:
    return content if unpacked_name(path) == path else gunzip(content, name)


def read_table(path: PurePath, spec: CorpusSpec, content: bytes | None = None) -> RawTable:
    """`content` stands in for a file that is not on disk."""
    name, read = encodable(str(path)), format_of(path).table
    if read is None:
        raise CohpipeError(f"{name} is not a table, by its extension. Save it as one of {TABLES}.")
    if spec.sheet is not None and read is not workbook.read:
        raise CohpipeError(f"{name} is not an xlsx workbook, so it has no sheets. Drop --sheet.")
    content = read_bytes(Path(path)) if content is None else content
    if not content:
        raise CohpipeError(f"{name} is empty. Export it again.")
    return read(unpacked(path, content, name), name, spec)
