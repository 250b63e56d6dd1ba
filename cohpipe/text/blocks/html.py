"""Taking HTML out of a draft, with the standard library's parser. Nothing is fetched or run."""

import html
import re
from collections import Counter
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from itertools import accumulate

from cohpipe.text.annotations import NonProseKind
from cohpipe.text.blocks.draft import (
    FRESH,
    HEADING,
    ITEM,
    PARAGRAPH,
    PROTECT,
    QUOTATION,
    Draft,
    Edit,
)
from cohpipe.text.words import listed

_KINDS = {f"h{level}": HEADING for level in range(1, 7)}
_KINDS |= {"dt": HEADING, "summary": HEADING, "li": ITEM, "blockquote": QUOTATION}
_SKIPPED: dict[str, NonProseKind] = {"pre": "code", "table": "table", "nav": "header"}
_UNSEEN = listed("script style title template svg math noscript iframe object select button xml")
_UNSEEN |= {"think", "thinking"}  # a language model's reasoning, before its answer
_BLOCKS = listed(
    """address article aside body caption center dd details div dl fieldset figcaption figure
    footer form head header hgroup html main ol p section tbody td tfoot th thead tr ul"""
).union(_KINDS, _SKIPPED)
_VOID = listed("area base br col embed hr img input link meta param source track wbr")
_INLINE = listed(
    "a abbr b big cite code del em font i ins kbd mark q s small span strike strong sub sup tt u"
)
_KNOWN = _BLOCKS | _VOID | _INLINE | _UNSEEN

_TAG = re.compile(r'<(/?)([a-z][\w:-]*+)(?=[\s/>])(?>(?:[^<>"]|"[^"]*+")*)>', re.IGNORECASE)
_DECLARATION = re.compile(r"<(?:!doctype|\?xml\s|!\[endif|!\[if\s)[^<>]*+>", re.IGNORECASE)
_PAGE = re.compile(r"\s*+<(?:!doctype html|html[\s>]|\?xml)", re.IGNORECASE)
_SIGN = re.compile(
    r"</[a-z][\w:-]*+>|<[bh]r\s*+/?>|<(?:img|a|p|div|span)\s++[\w-]++=|<!--"
    r"|(?:^|[.!?:>])\ *+<(?:p|li)>",
    re.IGNORECASE | re.MULTILINE,
)
_ESCAPED = re.compile(r"\A\s*+&lt;(?:p|div|h\d)\b|&lt;br ?/?&gt;", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*+:\s*+none", re.IGNORECASE)
ENTITY = re.compile(
    r"&(?:amp;)?(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});|&nbsp(?![a-z;])"
)
_WORD_BEFORE = re.compile(r"""[\w,] ["“‘'(]?\Z""")
_WORD_AFTER = re.compile(r"""["”’')]?(?: [a-z]|[.,;:?!](?!\w)|\n[a-z])""")
_INTRODUCED = re.compile(r"""\b(?:an?|the|use[ds]?|using|typed?|called|with) ["“‘'(]?\Z""")
_NAMED = re.compile(r"""["”’')]? (?:tag|element|[a-z]+s [a-z])""")
LAYOUT_WORDS = 30  # a table with so many words to a cell only lays out prose


def is_page(text: str) -> bool:
    return _PAGE.match(text) is not None


def has_html(text: str) -> bool:
    """Whether the text has tags, and not only a `<` or the name of a tag."""
    if is_page(text) or _ESCAPED.search(text):
        return True
    return _SIGN.search(text) is not None and "<" in _without_strays(text)


def keep_mentions(draft: Draft) -> None:
    """An essay about the web uses tags as words: "it begins with <p> and ends with </p>"."""
    tags = [tag for tag in _TAG.finditer(draft.text) if tag[2].lower() in _KNOWN]
    if not is_page(draft.text) and all(map(_is_mentioned, tags)):
        draft.edit((tag.start(), tag.start() + 1, "<".translate(PROTECT)) for tag in tags)


def _is_mentioned(tag: re.Match[str]) -> bool:
    text, (start, end) = tag.string, tag.span()
    before = text[max(0, start - 10) : start]
    named = _NAMED.match(text, end) and before[-1:] in " \n\"“‘'("
    if tag[2].lower() in _VOID:  # a line break stands between words in any case
        return bool(_INTRODUCED.search(before) and _WORD_AFTER.match(text, end))
    return bool(named or (_WORD_BEFORE.search(before) and _WORD_AFTER.match(text, end)))


def entity_character(entity: str) -> str | None:
    """What an entity stands for, even if it was escaped twice; None if it is no entity."""
    decoded = html.unescape(html.unescape(entity))
    return decoded if len(decoded) <= 1 else None


def strip_html(draft: Draft) -> None:
    if "<" not in draft.text and _ESCAPED.search(draft.text):  # an export that escaped its cells
        draft.replace(re.compile("&(?:lt|gt|quot);"), html.unescape)
    tags = _Tags(_without_strays(draft.text))
    draft.edit(_Walk(draft).edits(tags.events))


def _without_strays(text: str) -> str:
    """The text with a space for each `&`, and for each `<` that opens no tag. The parser would
    drop `<your name>`, and its time grows with the square of the tags that never end."""
    text = _DECLARATION.sub(lambda match: f"<!--{' ' * (len(match[0]) - 7)}-->", text)
    closed = {match[2].lower() for match in _TAG.finditer(text) if match[1]}
    opened = {match[2].lower() for match in _TAG.finditer(text) if not match[1]}
    names, last_comment = _KNOWN | (closed & opened), text.rfind("-->")

    def shown(match: re.Match[str]) -> str:
        at = match.start()
        if tag := _TAG.match(text, at):
            name = tag[2].lower()
            if name in _UNSEEN or name in _SKIPPED:  # it would swallow the rest of the text
                return "<" if name in closed else " "
            return "<" if name in names or tag[0].endswith("/>") else " "
        return "<" if text.startswith("<!--", at) and at + 4 <= last_comment else " "

    return re.sub("<", shown, text).replace("&", " ")


@dataclass(frozen=True)
class _Event:
    start: int
    end: int
    kind: str  # open, close, text or other
    name: str = ""
    hidden: bool = False


class _Tags(HTMLParser):
    """The tags and the stretches of text between them, with their spans."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._found: list[_Event] = []
        self.feed(text)
        self._note("text")  # what the parser holds back is text
        ends = [each.start for each in self._found[1:]] + [len(text)]
        self.events = [replace(each, end=end) for each, end in zip(self._found, ends, strict=True)]

    def _note(self, kind: str, name: str = "", hidden: bool = False) -> None:
        line, column = self.getpos()
        start = self._line_starts[line - 1] + column
        self._found.append(_Event(start, start, kind, name, hidden))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        self._note("open", tag, "hidden" in given or bool(_HIDDEN.search(given.get("style") or "")))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("open" if tag in _VOID else "close" if tag == "p" else "other", tag)

    def handle_endtag(self, tag: str) -> None:
        self._note("open" if tag == "br" else "close", tag)

    def handle_data(self, data: str) -> None:
        self._note("text")

    def handle_comment(self, data: str) -> None:
        self._note("other")


@dataclass(frozen=True)
class _Element:
    tag: _Event
    sign: str  # of the kind of block that its text is
    in_block: bool  # whether a line break in its source is a space
    words: int  # before it
    cells: int


class _Walk:
    """Keeps the open elements in a list, so that no depth of nesting can exhaust the stack."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._open = [_Element(_Event(0, 0, "open"), PARAGRAPH, False, 0, 0)]
        self._counts: Counter[str] = Counter()
        self._words = self._cells = 0

    def edits(self, events: list[_Event]) -> list[Edit]:
        edits: list[Edit] = []
        for event in events:
            if event.kind == "text":
                part = self._draft.text[event.start : event.end]
                self._words += len(part.split())
                breaks = re.finditer(r"\s{2,}|[\n\t]", part) if self._open[-1].in_block else ()
                edits += [(event.start + m.start(), event.start + m.end(), " ") for m in breaks]
            elif event.name == "hr" and event.kind == "open":
                edits.append(self._draft.skip(event.start, event.end, "rule"))
            else:
                if event.kind == "open" and event.name not in _VOID:
                    self._enter(event)
                elif event.kind == "close" and self._counts[event.name]:
                    edits += self._leave(event)
                sign = self._open[-1].sign if event.name in _BLOCKS else ""
                edits.append((event.start, event.end, "\n" if event.name == "br" else sign))
        return edits

    def _enter(self, tag: _Event) -> None:
        outer, is_block = self._open[-1], tag.name in _BLOCKS
        inherited = PARAGRAPH if is_block and outer.sign == HEADING else outer.sign
        sign = _KINDS.get(tag.name, inherited)
        self._open.append(_Element(tag, sign, is_block or outer.in_block, self._words, self._cells))
        self._counts[tag.name] += 1
        self._cells += tag.name in ("td", "th")

    def _leave(self, tag: _Event) -> list[Edit]:
        """Close the element and all that is still open inside it."""
        while True:
            element = self._open.pop()
            self._counts[element.tag.name] -= 1
            if element.tag.name == tag.name:
                break
        if tag.name in _UNSEEN or element.tag.hidden:
            return [(element.tag.start, tag.end, FRESH if tag.name in _BLOCKS else "")]
        cells, words = self._cells - element.cells, self._words - element.words
        lays_out = tag.name == "table" and (cells == 1 or words >= LAYOUT_WORDS * cells > 0)
        if tag.name in _SKIPPED and not lays_out:
            return [self._draft.skip(element.tag.start, tag.end, _SKIPPED[tag.name])]
        return []
