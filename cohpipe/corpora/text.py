"""From bytes to text, and from a cell to a document's text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cohpipe import limits
from cohpipe.corpora.notices import UnreadableError, log, quoted
from cohpipe.errors import CohpipeError

_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 mac-roman"
_SIGNATURES = {
    b"PK\x03\x04": (
        "an Office file or a zip",
        "Give it its extension: .docx, .odt, .xlsx or .zip.",
    ),
    b"%PDF-": ("a PDF", "Give it the extension .pdf."),
    b"\x1f\x8b": ("a gzip file", "End its name with .gz, as in essays.csv.gz."),
    b"PAR1\x15": ("a Parquet file", "Give it the extension .parquet."),
    b"\xd0\xcf\x11\xe0": ("an old or locked Office file", "Save it as .docx or .xlsx, unlocked."),
    b"{\\rtf": ("an RTF document", "Give it the extension .rtf."),
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # colour codes and white space are text
_SURROGATE = re.compile("[\ud800-\udfff]")
_SAMPLE = 4096


@dataclass(frozen=True)
class FileText:
    """A file's text, and what was guessed or left out. A folder prints each notice once.

    `places.py` reads the last three fields. An origin is a stretch of `text`, as its start and its
    length, then the start and the end of what it stands for in `source`.
    """

    text: str
    notices: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # losses that a score must be shown with
    source: str | None = None  # of a text format: the file's characters, with \n for line ends
    origins: Sequence[Sequence[int]] = ()  # none if `text` is `source`
    pages: Sequence[Sequence[int]] = ()  # where in `text` a page begins, and its number


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(
            str(path), f"cannot be opened ({error.strerror})", "Check the path and its permissions."
        ) from error


def read_text(content: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a file, with its encoding printed unless that is UTF-8."""
    found = decode(content, name, encoding)
    for notice in found.notices:
        log.info("%s: %s", name, notice)
    return found.text


def refuse_misnamed(content: bytes, name: str, expected: str, own: bytes = b"") -> None:
    """`own` is the signature of the format that the file's extension promises."""
    for signature, (kind, fix) in _SIGNATURES.items():
        if content.startswith(signature) and signature != own:
            raise UnreadableError(name, f"not {expected}, but {kind}", fix)


def decode(content: bytes, name: str, encoding: str | None = None) -> FileText:
    from chardet import detect

    refuse_misnamed(content, name, "text")
    if encoding:
        notice = f"read as {encoding}."
    else:
        found = detect(
            content,
            max_bytes=len(content) + 1,
            compat_names=False,
            include_encodings=_ENCODINGS.split(),
        )
        encoding = found["encoding"] or "utf-8"  # none for a text with control characters
        notice = f"not UTF-8, so read as {encoding}. If letters look wrong, give --encoding."
    text = _decode_as(content, name, encoding)
    _refuse_binary(text, name, least=4)
    is_usual = re.fullmatch("ascii|utf.?8(.sig)?", encoding, re.IGNORECASE)
    text = _unix_lines(text.lstrip("\ufeff"))
    return FileText(text, () if is_usual else (notice,), source=text)


def clean_text(cell: str, where: str) -> str:
    """The cell with \\n for line ends and no lone surrogates; "" if nothing in it is visible."""
    if len(cell) > limits.DOCUMENT_CHARACTERS:
        raise too_long(where)
    _refuse_binary(cell, where, least=8)
    return "" if is_blank(cell) else encodable(_unix_lines(cell))


def too_long(where: str) -> UnreadableError:
    return UnreadableError(
        where,
        f"the text is over the limit of {limits.DOCUMENT_CHARACTERS:,} characters",
        "Split it into several documents, or leave it out.",
    )


def is_blank(cell: str) -> bool:
    return all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in cell)


def encodable(text: str) -> str:
    """Lone surrogates cannot be written as UTF-8, so U+FFFD takes their place."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode_as(content: bytes, name: str, encoding: str) -> str:
    try:
        # Windows writes the five bytes that Python's cp1252 leaves undefined.
        return content.decode(encoding, "replace" if encoding.endswith("1252") else "strict")
    except LookupError:
        raise CohpipeError(
            f"--encoding {quoted(encoding)} is not an encoding. Give one such as utf-8, utf-16, "
            "cp1252, mac-roman, cp1251 or gb18030."
        ) from None
    except UnicodeError as error:
        fix = "Name its encoding with --encoding, such as cp1252 or cp1251, or save it as UTF-8."
        raise UnreadableError(name, f"not text in {encoding} ({error})", fix) from error


def _refuse_binary(text: str, where: str, least: int) -> None:
    sample = (text.rstrip("\0") or text)[:_SAMPLE]  # fixed-width exports pad with zeros
    if len(_CONTROL.findall(sample)) >= max(least, 0.05 * len(sample)):
        raise UnreadableError(where, "binary data, not text", "Export it again as UTF-8 text.")
