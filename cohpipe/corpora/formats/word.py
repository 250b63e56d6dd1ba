"""Word documents, through mammoth, with tracked changes accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from cohpipe import limits
from cohpipe.corpora.archives import check_expansion, unpacked_size
from cohpipe.corpora.formats import markdown
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.raw import too_deep
from cohpipe.corpora.text import FileText, refuse_misnamed

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc files, and of locked .docx files
_AS_TEXT = "Save its text as .txt."
_HEADING = re.compile(r"heading ?([1-9])|(sub)?title")
_QUOTATIONS = ("quote", "intense quote", "block text", "quotations", "block quotation")
_CODE = ("source code", "code", "html preformatted", "preformatted text")


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    document = _parse(content, name)
    kinds = _kinds(document, name)
    text = "\n\n".join(_blocks(document.children))
    if not text and "Image" in kinds:
        raise UnreadableError(
            name, "only pictures, with no text", "Type the text, or recognise it with OCR first."
        )
    return FileText(text, ("left out the footnotes.",) if "NoteReference" in kinds else ())


def _parse(content: bytes, name: str) -> Any:
    import mammoth.docx

    if content.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise UnreadableError(name, "locked with a password", "Save a copy without one.")
        raise UnreadableError(name, "in Word's old .doc format", "Save it as .docx in Word.")
    refuse_misnamed(content, name, "a Word file", own=b"PK\x03\x04")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_expansion(name, len(content), unpacked_size(archive), _AS_TEXT)
            parts = (archive.read(part) for part in archive.namelist() if part.endswith(".xml"))
            if sum(part.count(b"<") for part in parts) > limits.DOCUMENT_TAGS:
                cause = f"over the limit of {limits.DOCUMENT_TAGS:,} XML tags"
                raise UnreadableError(name, cause, _AS_TEXT)
        return mammoth.docx.read(io.BytesIO(content)).value  # never opens pictures or links
    except (UnreadableError, MemoryError):
        raise
    except RecursionError:
        raise too_deep(name) from None
    except Exception as error:  # mammoth passes on whatever its zip and XML readers raise
        cause = "damaged, or not a Word file" if content else "an empty file"
        raise UnreadableError(name, cause, "Get it again, or save it again as .docx.") from error


def _kind(element: Any) -> str:
    return type(element).__name__


def _kinds(document: Any, name: str) -> set[str]:
    kinds, level = set(), [document]
    for _ in range(limits.NESTING_DEPTH):
        kinds |= set(map(_kind, level))
        level = [child for element in level for child in getattr(element, "children", ())]
    if level:
        raise too_deep(name)
    return kinds


def _text(element: Any) -> str:
    kind = _kind(element)
    if kind == "Text":
        return str(element.value).replace("\n", " ")
    if kind in ("Break", "Tab"):
        return "\n" if getattr(element, "break_type", None) == "line" else " "
    inner = "".join(map(_text, getattr(element, "children", ())))
    return inner + "\n" if kind == "Paragraph" else inner


def _style(element: Any) -> str:
    return (getattr(element, "style_name", "") or getattr(element, "style_id", "") or "").lower()


def _blocks(elements: list[Any]) -> Iterator[str]:
    for is_code, run in groupby(elements, lambda element: _style(element) in _CODE):
        if is_code:
            yield markdown.aside("".join(map(_text, run)).rstrip())
            continue
        number = 0
        for element in run:
            numbering = getattr(element, "numbering", None)
            number = number + 1 if numbering and numbering.is_ordered else 0
            if _kind(element) == "Table":
                yield from _table(element)
            elif block := _paragraph(element, f"{number}. " if number else "- " * bool(numbering)):
                yield block


def _paragraph(element: Any, marker: str) -> str:
    text, style = _text(element), _style(element)
    if heading := _HEADING.fullmatch(style):
        return markdown.heading(text, int(heading[1] or 1))
    if style in _QUOTATIONS:
        return markdown.paragraph(text, "> ", "> ")
    return markdown.paragraph(text, marker, " " * len(marker))


def _table(table: Any) -> Iterator[str]:
    rows = [
        [cell for cell in row.children if _kind(cell) == "TableCell"]
        for row in table.children
        if _kind(row) == "TableRow"
    ]
    texts = [[_text(cell) for cell in row] for row in rows]
    longest = max((len(text.split()) for row in texts for text in row), default=0)
    if longest > markdown.LONGEST_CELL or all(len(row) < 2 for row in rows):
        yield from _blocks([child for row in rows for cell in row for child in cell.children])
    elif longest:
        yield markdown.table(texts)
