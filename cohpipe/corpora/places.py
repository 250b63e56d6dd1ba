"""Where a span of a document's text stands in the user's own file."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from operator import itemgetter

from cohpipe.corpora.text import FileText

_BLOCK = re.compile(r"^(`{3,}+)\w*+\n(?s:.*?)^\1$|(?>(?:^.++\n?)+)", re.MULTILINE)
_HEADING = re.compile(r"#{1,6} (.*)")


@dataclass(frozen=True)
class Place:
    """A text file gives lines and columns, a PDF a page, and the others a paragraph. All count
    from 1. Columns count code points, and `end_column` is the one after the last."""

    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    page: int | None = None
    heading: str | None = None  # the last one above, if there is one
    paragraph: int | None = None  # under that heading; 0 for the heading itself


class Places:
    def __init__(self, file: FileText) -> None:
        self._file = file
        self._line_starts = [0, *(each.end() for each in re.finditer("\n", file.source or ""))]
        self._paragraphs = [] if file.source is not None or file.pages else _paragraphs(file.text)

    def of(self, start: int, end: int) -> Place:
        """The place of `file.text[start:end]`."""
        if self._file.source is not None:
            first, last = self.in_source(start, end)
            (line, column), (end_line, final) = map(self._cell, (first, max(first, last - 1)))
            return Place(line, column, end_line, final + (last > first))
        if pages := self._file.pages:
            return Place(page=pages[max(0, bisect_right(pages, start, key=itemgetter(0)) - 1)][1])
        at = bisect_right(self._paragraphs, start, key=itemgetter(0))
        return self._paragraphs[at - 1][1] if at else Place(paragraph=1)

    def in_source(self, start: int, end: int) -> tuple[int, int]:
        """A span of `file.text` as a span of `file.source`."""
        first, last = self._origin(start)[0], self._origin(max(start, end - 1))[1]
        return first, max(first, last) if end > start else first

    def _origin(self, at: int) -> tuple[int, int]:
        origins = self._file.origins
        if not origins:
            return at, at + 1
        own, size, start, end = origins[max(0, bisect_right(origins, at, key=itemgetter(0)) - 1)]
        if size != end - start:
            return start, end
        copied = start + min(max(at - own, 0), size - 1)
        return copied, copied + 1

    def _cell(self, at: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, at)
        return line, at - self._line_starts[line - 1] + 1


def _paragraphs(markdown: str) -> list[tuple[int, Place]]:
    found, heading, count = [], None, 0
    for block in _BLOCK.finditer(markdown):
        count += 1
        if title := _HEADING.match(block[0]):
            heading, count = re.sub(r"\\(.)", r"\1", title[1]), 0
        found.append((block.start(), Place(heading=heading, paragraph=count)))
    return found
