"""What the formats of word processors share: their zip, their styles and their tables."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

from cohpipe import limits
from cohpipe.corpora.archives import check_expansion, unpacked_size
from cohpipe.corpora.formats import markdown
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.raw import too_deep
from cohpipe.corpora.text import FileText

_AS_TEXT = "Save its text as .txt."
_HEADING = re.compile(r"heading ?([1-9])|(sub)?title")
_QUOTATIONS = ("quote", "intense quote", "block text", "quotations", "block quotation")
_NON_PROSE = {
    "code": "source code|code|html preformatted|preformatted text",
    "contents": r"(toc|contents|index) ?(\d|heading)|table of figures",
    "references": r"(endnote ?)?bibliography( \d| heading)?",
    "caption": "(image |table )?caption",
}
_TYPED_LABEL = re.compile(r"\s*\(?(?:[A-Za-z]|[ivxIVX]{2,4})[.)]\t")


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = ""  # its name, in lower case
    marker: str = ""  # of a list's item


Block = Paragraph | str  # the second is Markdown already


def is_known(style: str) -> bool:
    return bool(_HEADING.fullmatch(style) or style in _QUOTATIONS or _non_prose(style))


def file_text(blocks: Iterable[Block], left_out: Iterable[str], name: str) -> FileText:
    text, left_out = "\n\n".join(filter(None, _written(blocks))), sorted(set(left_out))
    if not text and "pictures" in left_out:
        raise UnreadableError(
            name, "only pictures, with no text", "Type the text, or recognise it with OCR first."
        )
    return FileText(text, tuple(f"left out the {each}." for each in left_out))


def table(rows: Sequence[Sequence[Sequence[Block]]]) -> list[Block]:
    """From the blocks of each cell of each row. One that only lays out prose gives those."""
    texts = [
        [" ".join(getattr(block, "text", str(block)) for block in cell) for cell in row]
        for row in rows
    ]
    longest = max((len(text.split()) for row in texts for text in row), default=0)
    if longest > markdown.LONGEST_CELL or all(len(row) < 2 for row in rows):
        return [block for row in rows for cell in row for block in cell]
    return [markdown.table(texts)] if longest else []


@contextmanager
def opened(content: bytes, name: str, kind: str, suffix: str) -> Iterator[dict[str, bytes]]:
    """The XML parts of a zip within the limits. Whatever fails inside is the file's damage."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_expansion(name, len(content), unpacked_size(archive), _AS_TEXT)
            wanted = (x for x in archive.namelist() if x.endswith((".xml", ".rels", "mimetype")))
            parts = {part: archive.read(part) for part in wanted}
        if sum(part.count(b"<") for part in parts.values()) > limits.DOCUMENT_TAGS:
            cause = f"over the limit of {limits.DOCUMENT_TAGS:,} XML tags"
            raise UnreadableError(name, cause, _AS_TEXT)
        yield parts
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # the libraries pass on whatever their zip and XML readers raise
        if isinstance(error, RecursionError) or "Excessive depth" in str(error):
            raise too_deep(name) from None
        cause = f"damaged, or not {kind}" if content else "an empty file"
        raise UnreadableError(
            name, cause, f"Get it again, or save it again as {suffix}."
        ) from error


def zipped(parts: dict[str, bytes]) -> io.BytesIO:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    buffer.seek(0)
    return buffer


def _non_prose(style: str) -> str | None:
    return next((kind for kind, names in _NON_PROSE.items() if re.fullmatch(names, style)), None)


def _written(blocks: Iterable[Block]) -> Iterator[str]:
    for kind, run in groupby(blocks, lambda block: _non_prose(getattr(block, "style", ""))):
        if not kind:
            yield from (each if isinstance(each, str) else _paragraph(each) for each in run)
        elif (text := "\n".join(getattr(each, "text", "") for each in run)).strip():
            yield markdown.aside(text, kind)


def _paragraph(paragraph: Paragraph) -> str:
    text, marker = paragraph.text, paragraph.marker
    if heading := _HEADING.fullmatch(paragraph.style):
        return markdown.heading(text, int(heading[1] or 1))
    if paragraph.style in _QUOTATIONS:
        return markdown.paragraph(text, "> ", "> ")
    if label := _TYPED_LABEL.match(text):  # only its tab tells it from an initial
        text, marker = text[label.end() :], "- "
    return markdown.paragraph(text, marker, " " * len(marker))
