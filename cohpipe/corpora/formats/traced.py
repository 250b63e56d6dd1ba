"""Markdown that is written from another text format, and knows where each character stood."""

import re
from typing import NamedTuple

from cohpipe import limits
from cohpipe.corpora.formats import markdown
from cohpipe.corpora.text import FileText, decode, too_long

INCLUDED = "left out the files that it includes. Give each of them too."


class _Character(NamedTuple):
    text: str
    start: int  # of what it stands for in the source
    end: int
    is_code: bool = False


class Traced:
    """Takes a block's words piece by piece, and writes the block when it is ended."""

    def __init__(self, content: bytes, name: str, encoding: str | None) -> None:
        file = decode(content, name, encoding)
        if len(file.text) > limits.DOCUMENT_CHARACTERS:
            raise too_long(name)
        self.source, self.notices = file.text, list(file.notices)
        self._block: list[_Character] = []
        self._waiting: list[tuple[str, int, int]] = []
        self._parts: list[str] = []
        self._origins: list[list[int]] = []
        self._length = 0

    def tail(self, length: int = 20) -> str:
        """The last characters of the open block."""
        return "".join(each.text for each in self._block[-length:])

    def add(self, text: str, start: int, end: int, *, is_code: bool = False) -> None:
        """Text that stands for a span of the source: letter for letter, if it is as long."""
        copied = len(text) == end - start
        for at, character in enumerate(text, start):
            span = (at, at + 1) if copied else (start, end)
            if not character.isspace():
                self._block.append(_Character(character, *span, is_code and character != "`"))
            elif self._block and self._block[-1].text != " ":
                self._block.append(_Character(" ", *span, is_code))

    def drop_space(self) -> None:
        if self._block and self._block[-1].text == " ":
            self._block.pop()

    def end_block(self, marker: str = "") -> bool:
        """Whether it had any text. `marker` makes it a heading, an item or a quotation."""
        self.drop_space()
        block, self._block = self._block, []
        if block:
            self._write("\n\n" * bool(self._length) + marker, block[0].start, block[0].start)
            escaped = markdown.marks("".join(each.text for each in block))
            for at, each in enumerate(block):
                opens = each.is_code and not (at and block[at - 1].is_code)
                closes = each.is_code and not (at + 1 < len(block) and block[at + 1].is_code)
                before = "`" if opens else "\\" if at in escaped and not each.is_code else ""
                self._write(before, each.start, each.start)
                self._write(each.text, each.start, each.end)
                self._write("`" * closes, each.end, each.end)
        for text, start, end in self._waiting:
            self._write("\n\n" * bool(self._length) + text, start, end)
        self._waiting.clear()
        return bool(block)

    def set_aside(self, text: str, kind: str, start: int, end: int) -> None:
        """What is no prose waits for the end of the open block, so that it cuts no sentence."""
        if text.strip():
            self._waiting.append((markdown.aside(re.sub(r"\A\s*\n", "", text), kind), start, end))

    def file_text(self) -> FileText:
        self.end_block()
        notices = tuple(dict.fromkeys(self.notices))
        return FileText("".join(self._parts), notices, source=self.source, origins=self._origins)

    def _write(self, text: str, start: int, end: int) -> None:
        if not text:
            return
        last = self._origins[-1] if self._origins else None
        if last and len(text) == end - start and last[3] == start == last[2] + last[1]:
            last[1], last[3] = last[1] + len(text), end
        else:
            self._origins.append([self._length, len(text), start, end])
        self._parts.append(text)
        self._length += len(text)
