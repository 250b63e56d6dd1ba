"""From bytes to text, and from a cell to a document's text."""

import codecs
import re
import unicodedata
from pathlib import Path

from cohpipe import limits
from cohpipe.corpora.notices import log
from cohpipe.errors import CohpipeError

_MARKS = (  # UTF-32 first, as its little-endian mark starts with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an Office file",
    b"%PDF-": "a PDF",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"PAR1\x15": "a Parquet file",
    b"{\\rtf": "an RTF document",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # colour codes and white space are text
_SURROGATE = re.compile("[\ud800-\udfff]")
_CP1252 = {byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_SAMPLE = 4096


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CohpipeError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from error


def decode(content: bytes, name: str, *, quiet: bool = False) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with \\n for line ends."""
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            raise CohpipeError(
                f"{name} is not text: it looks like {kind}. "
                "Unpack it, give it its proper extension, or save it as plain text or CSV."
            )
    if wide := _wide_encoding(content):
        try:
            text = content.decode(wide)
        except UnicodeDecodeError as error:
            raise CohpipeError(
                f"{name} is not text, or is damaged {wide.upper()} (byte {error.start:,}). "
                "Save it again as UTF-8."
            ) from error
    else:
        try:
            text = content.decode()
        except UnicodeDecodeError:
            text = _decode_legacy(content, name)
            if not quiet:
                log.info("%s is not UTF-8, so it is read as Windows-1252.", name)
    _refuse_binary(text, name, least=4)
    return _unix_lines(text.lstrip("\ufeff"))


def clean_text(cell: str, where: str) -> str:
    """The cell with \\n for line ends and no lone surrogates; "" if nothing in it is visible."""
    if len(cell) > limits.DOCUMENT_CHARACTERS:
        raise too_long(where)
    _refuse_binary(cell, where, least=8)
    return "" if is_blank(cell) else encodable(_unix_lines(cell))


def too_long(where: str) -> CohpipeError:
    return CohpipeError(
        f"{where}: the text is over the limit of {limits.DOCUMENT_CHARACTERS:,} characters. "
        "Split it into several documents, or leave it out."
    )


def is_blank(cell: str) -> bool:
    return all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in cell)


def encodable(text: str) -> str:
    """Lone surrogates cannot be written as UTF-8, so U+FFFD takes their place."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, Latin text in UTF-16 shows as a zero in every other byte.
    even, odd = content[0:_SAMPLE:2], content[1:_SAMPLE:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > 0.7 * len(high) > 1 and low.count(0) < 0.1 * len(low):
            return encoding
    return None


def _decode_legacy(content: bytes, name: str) -> str:
    escaped = content.decode(errors="surrogateescape")
    stray = len(_SURROGATE.findall(escaped))
    valid = len(escaped) - len(escaped.encode("ascii", "ignore")) - stray
    if stray > max(3, 0.2 * len(escaped)):
        raise CohpipeError(
            f"{name} is not text, or is in another encoding than UTF-8, UTF-16 or Windows-1252. "
            "Save it again as UTF-8."
        )
    if valid >= stray:  # UTF-8 with a few rows pasted in from an older file
        return escaped.translate({0xDC00 + byte: letter for byte, letter in _CP1252.items()})
    return content.decode("cp1252", "replace")


def _refuse_binary(text: str, where: str, least: int) -> None:
    sample = (text.rstrip("\0") or text)[:_SAMPLE]  # fixed-width exports pad with zeros
    if len(_CONTROL.findall(sample)) >= max(least, 0.05 * len(sample)):
        raise CohpipeError(
            f"{where} holds binary data, not text. Export it again as plain text in UTF-8."
        )
