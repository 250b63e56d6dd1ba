"""reStructuredText, through docutils. No directive is run, so none can open another file.

docutils tells only the line on which a block begins, so its words are sought from there on.
"""

import re
from bisect import bisect_left
from functools import cache
from typing import Any

from cohpipe import limits
from cohpipe.corpora.directives import ADMONITIONS, INCLUDES, non_prose_kind, shown_of_role
from cohpipe.corpora.formats.markdown import PLACEHOLDER
from cohpipe.corpora.formats.traced import INCLUDED, Traced
from cohpipe.corpora.raw import too_deep
from cohpipe.corpora.text import FileText

_DIRECTIVE = re.compile(r"\.\.\s+(?:\|[^|\n]+\|\s+)?([\w.:+-]+?) ?::")
_ODD_BREAK = re.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")  # docutils would count them as lines
_ROLE = re.compile(r"(?::(?P<role>[\w.:+-]+):)?`(?P<content>.+)`(?::[\w.:+-]+:)?", re.DOTALL)
_NON_PROSE = {
    **dict.fromkeys(("literal_block", "doctest_block", "math_block"), "code"),
    **dict.fromkeys(("table", "field_list", "option_list"), "table"),
    "footnote": "footnote",
    "citation": "references",
}
_UNSEEN = ("comment", "target", "substitution_definition", "classifier", "attribution")
_LONGEST_SUBSTITUTE = 100  # characters


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    out = Traced(content, name, encoding)
    try:
        _Walk(out).block(_parse(out.source))
    except RecursionError:
        raise too_deep(name) from None
    return out.file_text()


def _parse(source: str) -> Any:
    from docutils import frontend, utils
    from docutils.parsers import rst

    for name in {name.lower() for name in _DIRECTIVE.findall(source)} - {"replace", "unicode"}:
        rst.directives.register_directive(name, _any_directive())
    settings = frontend.get_default_settings(rst.Parser)  # reads no docutils.conf
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = 8 * limits.DOCUMENT_CHARACTERS
    document = utils.new_document("", settings)
    rst.Parser().parse(_ODD_BREAK.sub(" ", source), document)
    return document


@cache
def _any_directive() -> Any:
    from docutils import nodes
    from docutils.parsers import rst

    def run(self: Any) -> list[Any]:
        name = self.name.lower()
        has_argument = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        first = int(has_argument and not ADMONITIONS.fullmatch(name))
        body = "\n".join(self.content[first:])
        node = nodes.container(body, name=name, kind=non_prose_kind(name, body))
        node.line = self.lineno
        while first < len(self.content) and re.match(r":[\w-]+:( |$)", self.content[first]):
            first += 1  # its options
        if node["kind"] is None:
            self.state.nested_parse(self.content[first:], self.content_offset + first, node)
        return [node]

    return type("AnyDirective", (rst.Directive,), {"has_content": True, "run": run})


class _Walk:
    """Places count only what is not white space, as docutils expands tabs and strips indents."""

    def __init__(self, out: Traced) -> None:
        self._out = out
        self._offsets = [at for at, character in enumerate(out.source) if not character.isspace()]
        self._dense = _dense(out.source)
        self._line_starts = [0, *(each.end() for each in re.finditer("\n", out.source))]
        self._at = 0

    def block(self, node: Any, marker: str = "", depth: int = 0) -> None:
        tag = node.tagname
        kind = node.get("kind") if tag == "container" else _NON_PROSE.get(tag)
        if tag == "container" and INCLUDES.fullmatch(node["name"]):
            self._out.notices.append(INCLUDED)
        elif kind:
            self._aside(node, node.rawsource if tag == "container" else node.astext(), kind)
        elif tag == "system_message":
            if node["level"] > 2 and node[-1].tagname == "literal_block":
                self._out.notices.append(f"line {node.get('line')} is malformed, so is not judged.")
                self._aside(node, node[-1].astext(), "code")
        elif tag in ("title", "term"):
            self._words(node, (node.line or 0) - (tag == "title"))
            self._out.end_block("#" * min(depth + (tag == "term"), 6) + " ")
        elif tag in ("paragraph", "line"):
            self._words(node, node.line or 0)
            self._out.end_block(marker)
        elif tag not in _UNSEEN:
            for at, child in enumerate(node.children):
                own = "- " if tag == "list_item" and not at else "> " * (tag == "block_quote")
                self.block(child, own, depth + (tag == "section"))

    def _line_start(self, line: int) -> int:
        return self._line_starts[min(max(line, 1), len(self._line_starts)) - 1]

    def _aside(self, node: Any, text: str, kind: str) -> None:
        start = end = self._line_start(node.line or 0)
        if (dense := _dense(text)) and kind == "code":
            at = self._dense.find(dense, bisect_left(self._offsets, start))
            start, end = self._span(at, at + len(dense)) if at >= 0 else (start, end)
        self._out.set_aside(text, kind, start, end)
        self._out.end_block()

    def _words(self, node: Any, line: int) -> None:
        raw = _dense(node.rawsource)
        hinted = bisect_left(self._offsets, self._line_start(line))
        found = (self._dense.find(raw, start) for start in (max(hinted, self._at), self._at))
        self._at = next((at for at in found if at >= 0), self._at)
        end = self._at + len(raw)
        for child in node.children:
            if child.tagname == "#text":
                self._copy(child.astext(), end)
            elif child.astext() or child.tagname != "target":
                self._inline(child, end)
        self._at = end

    def _inline(self, node: Any, limit: int) -> None:
        raw, tag, text = _dense(node.rawsource), node.tagname, node.astext()
        start = self._dense.find(raw, self._at, limit) if raw else -1
        if start < 0:
            self._copy(text, limit)
            return
        self._at, end = start, start + len(raw)
        role = _ROLE.fullmatch(node.rawsource) if tag != "literal" else None
        if role:
            first, last = shown_of_role(role["content"]) if tag == "problematic" else (0, 0)
            self._at += len(_dense(node.rawsource[: role.start("content") + first]))
            text = role["content"][first:last] or text
        if tag in ("footnote_reference", "citation_reference") or raw.startswith(":cite:"):
            self._out.drop_space()
        elif tag == "substitution_reference":
            meant = node.document.substitution_defs.get(node["refname"])
            text = meant.astext() if meant else text
            self._out.add(text[:_LONGEST_SUBSTITUTE], *self._span(start, end))
        elif tag == "math":
            self._out.add(PLACEHOLDER, *self._span(start, end))
        else:
            self._copy(text, end, is_code=tag in ("literal", "problematic", "title_reference"))
        self._at = end

    def _copy(self, text: str, end: int, *, is_code: bool = False) -> None:
        """A character that the source lacks, as in the "PEP 8" of :pep:`8`, stands for the next."""
        for character in text:
            found = self._dense.find(character, self._at, end)
            at = max(found, self._at)
            self._out.add(character, *self._span(at, at + 1), is_code=is_code)
            self._at = at + (found >= 0)

    def _span(self, start: int, end: int) -> tuple[int, int]:
        last = len(self._offsets) - 1
        return self._offsets[min(start, last)], self._offsets[min(end - 1, last)] + 1


def _dense(text: str) -> str:
    return "".join(text.split())
