"""Word documents, through mammoth, with tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

from cohpipe import limits
from cohpipe.corpora.formats import office
from cohpipe.corpora.formats.word_xml import as_printed
from cohpipe.corpora.notices import UnreadableError, listed
from cohpipe.corpora.raw import too_deep
from cohpipe.corpora.text import FileText, refuse_misnamed

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc files, and of locked .docx files
_LEFT_OUT = {"NoteReference": "footnotes", "CommentReference": "comments", "Image": "pictures"}
_IGNORED = re.compile(r"element was ignored: .*?(\w+)$")


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    import mammoth.docx

    if content.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise UnreadableError(name, "locked with a password", "Save a copy without one.")
        raise UnreadableError(name, "in Word's old .doc format", "Save it as .docx in Word.")
    refuse_misnamed(content, name, "a Word file", own=b"PK\x03\x04")
    with office.opened(content, name, "a Word file", ".docx") as parts:
        left_out, with_text = as_printed(parts)
        result = mammoth.docx.read(office.zipped(parts))  # never opens pictures or links
    messages = "\n".join(each.message for each in result.messages)
    if lost := with_text & {x[1] for x in map(_IGNORED.search, messages.split("\n")) if x}:
        left_out.add(f"text in parts that cannot be read ({listed(sorted(lost))})")
    if "w:sym element" in messages:
        left_out.add("symbols of unknown fonts")
    left_out |= {_LEFT_OUT[kind] for kind in _kinds(result.value, name) & _LEFT_OUT.keys()}
    return office.file_text(_blocks(result.value.children), left_out, name)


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
        return "\t" if kind == "Tab" else "\n" if element.break_type == "line" else " "
    return "".join(map(_text, getattr(element, "children", ())))


def _children(element: Any, kind: str) -> list[Any]:
    return [child for child in element.children if _kind(child) == kind]


def _blocks(elements: list[Any]) -> Iterator[office.Block]:
    number = 0
    for element in elements:
        numbering = getattr(element, "numbering", None)
        number = number + 1 if numbering and numbering.is_ordered else 0
        if _kind(element) == "Table":
            rows = (_children(row, "TableCell") for row in _children(element, "TableRow"))
            yield from office.table([[[*_blocks(cell.children)] for cell in row] for row in rows])
        elif _kind(element) != "Bookmark":
            style = getattr(element, "style_name", "") or getattr(element, "style_id", "") or ""
            marker = f"{number}. " if number else "- " * bool(numbering)
            yield office.Paragraph(_text(element), style.lower(), marker)
