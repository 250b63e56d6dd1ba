"""OpenDocument text, through odfdo, with tracked changes accepted."""

from collections.abc import Iterator
from typing import Any

from cohpipe.corpora.formats import office
from cohpipe.corpora.formats.markdown import PLACEHOLDER
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.text import FileText, refuse_misnamed

_SPACES = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_LEFT_OUT = {"text:note": "footnotes", "office:annotation": "comments", "draw:image": "pictures"}
_UNSEEN = ("text:tracked-changes", "text:number", "text:ruby-text", "svg:title", "svg:desc")
_INDEXES = {
    "text:bibliography": "bibliography",
    **dict.fromkeys(("text:table-of-content", "text:alphabetical-index"), "toc 1"),
    **dict.fromkeys(("text:illustration-index", "text:table-index", "text:user-index"), "toc 1"),
}


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    from odfdo import Document

    refuse_misnamed(content, name, "an OpenDocument text", own=b"PK\x03\x04")
    with office.opened(content, name, "an OpenDocument text", ".odt") as parts:
        if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
            raise UnreadableError(name, "locked with a password", "Save a copy without one.")
        document = Document(office.zipped(parts))
        if document.body.tag != "office:text":
            raise UnreadableError(name, "not a text document", "Save its text as .odt or .txt.")
        walk = _Walk(document, parts)
        blocks = list(walk.blocks(document.body))
    return office.file_text(blocks, walk.left_out, name)


class _Walk:
    def __init__(self, document: Any, parts: dict[str, bytes]) -> None:
        self._parts = parts
        holders = (document.get_part(x) for x in ("styles.xml", "content.xml") if x in parts)
        styles = (style for part in holders for style in part.get_elements("//style:style"))
        self._styles = {style.get_attribute("style:name"): style for style in styles}
        self._boxes: list[Any] = []  # of text, met inside the paragraph at hand
        self.left_out: set[str] = set()

    def blocks(self, parent: Any, marker: str = "", style: str = "") -> Iterator[office.Block]:
        for node in parent.children:
            tag = node.tag
            if self._is_left_out(node):
                continue
            if tag in ("text:p", "text:h"):
                level = node.get_attribute("text:outline-level") or 1
                own = f"heading {min(int(level), 6)}" if tag == "text:h" else self._style(node)
                text = self._text(node)
                boxes, self._boxes = self._boxes, []
                yield office.Paragraph(
                    "" if text.strip() == PLACEHOLDER else text, style or own, marker
                )
                marker = ""
                for box in boxes:
                    yield from self.blocks(box)
            elif tag == "table:table":
                rows = node.get_elements("table:table-row|*/table:table-row")
                cells = (row.get_elements("table:table-cell") for row in rows)
                yield from office.table([[[*self.blocks(x)] for x in row] for row in cells])
            else:
                yield from self.blocks(
                    node, "- " * (tag == "text:list-item"), _INDEXES.get(tag, style)
                )

    def _text(self, node: Any) -> str:
        if node.tag in _SPACES:
            return _SPACES[node.tag]
        if self._is_left_out(node):
            return ""
        if node.tag == "draw:text-box":
            self._boxes.append(node)
            return ""
        if node.tag == "draw:frame" and self._is_formula(node):
            return PLACEHOLDER
        inner = (
            self._text(child) + (child.tail or "").replace("\n", " ") for child in node.children
        )
        return str(node.text).replace("\n", " ") + "".join(inner)

    def _is_formula(self, frame: Any) -> bool:
        paths = (str(x.get_attribute("xlink:href")) for x in frame.get_elements("draw:object"))
        inner = (self._parts.get(f"{x.strip('./')}/content.xml", b"") for x in paths)
        inline = frame.get_elements("draw:object/math:math")
        return bool(inline) or any(b"<math" in each[:2000] for each in inner)

    def _is_left_out(self, node: Any) -> bool:
        hidden = node.tag == "text:hidden-text" or node.get_attribute("text:display") == "none"
        properties = (x for _, own in self._lineage(node) for x in getattr(own, "children", ()))
        display = next(filter(None, (x.get_attribute("text:display") for x in properties)), None)
        if what := "hidden text" if hidden or display == "none" else _LEFT_OUT.get(node.tag):
            self.left_out.add(what)
        return bool(what) or node.tag in _UNSEEN

    def _style(self, node: Any) -> str:
        names = (name.replace("_20_", " ").lower() for name, _ in self._lineage(node))
        return next(filter(office.is_known, names), "")

    def _lineage(self, node: Any) -> Iterator[tuple[str, Any]]:
        """Its style's name and element, if that is defined, then those that it is based on."""
        name, seen = node.get_attribute("text:style-name"), set()
        while name and name not in seen:
            seen.add(name)
            yield str(name), (style := self._styles.get(name))
            name = style is not None and style.get_attribute("style:parent-style-name")
