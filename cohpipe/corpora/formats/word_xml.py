"""Rewriting a Word file's XML where mammoth would lose what Word prints, or keep what it hides."""

import re
from collections.abc import Iterator
from typing import Any

from cohpipe.corpora.formats.markdown import PLACEHOLDER

_MAIN = re.compile(r"word/document\d*\.xml")
_LISTS = {  # by a field's instruction, or the name of a content control's gallery
    "toc 1": re.compile(r"\s*(TOC|INDEX|TOA)\b|Table of Contents"),
    "bibliography": re.compile(
        r"\s*(BIBLIOGRAPHY|ADDIN .*(ZOTERO_BIBL|EN\.REFLIST|CSL_BIBLIOGRAPHY))|Bibliographies"
    ),
}
_WRAPPERS = ("{*}fldSimple", "{*}customXml", "{*}dir", "{*}bdo", "{*}ruby", "{*}rubyBase")


def as_printed(parts: dict[str, bytes]) -> tuple[set[str], set[str]]:
    """Changes the main part. Gives what it left out, and the names of elements that hold text."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    main = next(filter(_MAIN.fullmatch, parts), None)
    if main is None:
        return set(), set()
    root = etree.fromstring(parts[main], parser)
    styles = etree.fromstring(parts.get("word/styles.xml", b"<styles/>"), parser)
    etree.strip_elements(root, etree.Entity, "{*}rt", with_tail=False)
    body = _Body(root)
    body.show_fields()
    left_out = {"hidden text"} if body.drop_hidden(styles) else set()
    body.replace_formulas()
    body.join_drop_caps()
    for each in list(root.iter("{*}cr", "{*}ptab")):
        each.tag, each.text = f"{body.w}t", " "
    etree.strip_tags(root, *_WRAPPERS)
    if any(not body.text(each) for each in root.iter("{*}drawing", "{*}object")):
        left_out.add("pictures")
    parts[main] = etree.tostring(root)
    holders = {etree.QName(x).localname for t in root.iter(f"{body.w}t") for x in t.iterancestors()}
    return left_out, holders | {"altChunk", "subDoc"}


class _Body:
    def __init__(self, root: Any) -> None:
        self._root = root
        self.w = root.tag.removesuffix("document")  # the namespace, which strict files have apart

    def text(self, element: Any) -> str:
        return "".join(each.text or "" for each in element.iter("{*}t"))

    def show_fields(self) -> None:
        """A field prints its result. One inside another's instruction prints nothing."""
        fields: list[list[str]] = []  # each open one's instruction, then "" once its result began
        for each in list(self._root.iter("{*}fldChar", "{*}instrText", f"{self.w}t")):
            mark = each.get(f"{self.w}fldCharType")
            if mark == "begin":
                fields.append([""])
            elif not fields:
                continue
            elif mark == "end":
                fields.pop()
            elif mark == "separate":
                fields[-1].append("")
            elif each.tag.endswith("instrText"):
                fields[-1][0] += each.text or ""
            elif any(len(field) == 1 for field in fields[-2:]) and len(fields) > 1:
                each.text = ""
            else:
                self._mark_list(each.iterancestors(f"{self.w}p"), fields[0][0])
        for gallery in self._root.iter("{*}docPartGallery"):
            for control in list(gallery.iterancestors("{*}sdt"))[:1]:
                self._mark_list(control.iter(f"{self.w}p"), gallery.get(f"{self.w}val", ""))

    def drop_hidden(self, styles: Any) -> bool:
        """Whether there was any. A run's own setting overrides its style's and its paragraph's."""
        by_style = {x.get(f"{self.w}styleId"): self._hides(x) for x in styles.iter("{*}style")}
        found = False
        for run in list(self._root.iter(f"{self.w}r")):
            paragraph = next(run.iterancestors(f"{self.w}p"), run)
            named = run.find("{*}rPr/{*}rStyle"), paragraph.find("{*}pPr/{*}pStyle")
            inherited = (by_style.get(x.get(f"{self.w}val")) for x in named if x is not None)
            if next((x for x in (self._hides(run), *inherited) if x is not None), False):
                found |= bool(self.text(run).strip())
                run[:] = run.findall("{*}fldChar")
        return found

    def replace_formulas(self) -> None:
        for formula in list(self._formulas()):
            paragraph = next(formula.iterancestors(f"{self.w}p"), None)
            own = self.text(formula)
            alone = paragraph is not None and not re.search(
                r"[^\W\d]", self.text(paragraph).replace(own, "", 1)
            )
            if alone:
                self._set_style(paragraph, "code")
            is_run = not formula.tag.endswith("object")
            formula.clear()
            formula.tag = f"{self.w}r" if is_run else f"{self.w}t"
            words = self._added(formula, "t") if is_run else formula
            words.text = (
                own if alone else PLACEHOLDER + re.sub(r"(?s).*?([.,;]?)\Z", r"\1", own, count=1)
            )

    def join_drop_caps(self) -> None:
        for frame in list(self._root.iter("{*}framePr")):
            paragraph = frame.getparent().getparent()
            following = next(paragraph.itersiblings(f"{self.w}p"), None)
            if frame.get(f"{self.w}dropCap") in ("drop", "margin") and following is not None:
                following[:0] = paragraph.findall(f"{self.w}r")

    def _formulas(self) -> Iterator[Any]:
        for each in self._root.iter("{*}oMathPara", "{*}oMath", f"{self.w}object"):
            programs = (part.get("ProgID", "") for part in each.iter("{*}OLEObject"))
            is_formula = "oMath" in each.tag or any(x.startswith("Equation") for x in programs)
            if is_formula and not each.getparent().tag.endswith("oMathPara"):
                yield each

    def _hides(self, element: Any) -> bool | None:
        setting = element.find("{*}rPr/{*}vanish")
        return None if setting is None else setting.get(f"{self.w}val") not in ("0", "false", "off")

    def _mark_list(self, paragraphs: Iterator[Any], name: str) -> None:
        if style := next((style for style, names in _LISTS.items() if names.match(name)), None):
            for paragraph in list(paragraphs):
                self._set_style(paragraph, style)

    def _set_style(self, paragraph: Any, style: str) -> None:
        """mammoth takes the first properties that a paragraph has."""
        paragraph.insert(0, properties := self._added(paragraph, "pPr"))
        self._added(properties, "pStyle").set(f"{self.w}val", style)

    def _added(self, parent: Any, tag: str) -> Any:
        parent.append(child := parent.makeelement(f"{self.w}{tag}"))
        return child
