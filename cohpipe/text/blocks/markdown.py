"""Taking Markdown out of a draft, with markdown-it-py.

The marks of lists and quotations are left to `lines`, which finds them in plain text too. So
blocks never nest here, and no depth of them costs time or loses text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from cohpipe.text.blocks.draft import FRESH, HEADING, PROTECT, Draft, Edit

_Rule = Callable[[StateInline, bool], bool]

_FRONT_MATTER = r"\A---\n(?:[\w-]++:.*+\n)(?:(?:[\w-]++:|[ #]|- ).*+\n|\n)*+(?:---|\.\.\.)$"
_SIGN = re.compile(
    rf"""
    ^\ {{0,3}}(?:\#{{1,6}}\ ++(?!of\ )\S | ~~~\w*+$ | \[[^][\n]++\]:\ (?:http|[/\#<]))
    | ^[ >]*+``` | ^\$\$
    | ^\ *+\|?\ *+:?-++:?\ *+\|                                    # under a table's head
    | (?<![\w*])\*{{1,3}}+(?!\s)[^*]{{1,500}}+(?<!\s)\*{{1,3}}+(?![\w*])
    | (?<![\w_])_{{1,3}}+(?!\s)[^_]{{1,500}}+(?<!\s)_{{1,3}}+(?![\w_])
    | \*\*\w[^*\n]{{0,200}}+(?<!\s)\*\* | ~~\w[^~\n]{{0,200}}+~~
    | (?<![\w`])`(?!\s)[^`\n]{{1,200}}+(?<!\s)`(?![\w`])
    | \]\([^\s()]++[ ()] | <https?://[^\s<>]++> | \[\^\w++\]        # links and footnotes
    | \\[!-/:-@[-`{{-~]                                            # an escape
    | {_FRONT_MATTER}
    """,
    re.MULTILINE | re.VERBOSE,
)
_CONTAINER_MARKS = re.compile(r"^[ >]*+(?:(?:[-*+]|\d++\.) ++(?=```|#++ ))?", re.MULTILINE)
_FORMULA = re.compile(
    r"^ *+(?:\$\$[^$]++\$\$|\\\[(?:\n.*+\n *+|(?=.*[=^]).*)\\\]) *+$", re.MULTILINE
)
# Language models put a whole answer in such a fence.
_FENCED_PROSE = re.compile(r"^(```(?:markdown|md)) *+\n(?:(?!```).*+\n)*+(```) *+$", re.MULTILINE)
_FOOTNOTE = re.compile(r"(?<!\\)\[\^\w++\](?::(?= ))?")
# The inline parser's time can grow with the square of a paragraph, so it gets one in pieces.
_PIECE = re.compile(r".{1,4000}\Z|.{2000,4000}[.!?]\s|.{1,4000}(?:\s|\Z)|.{1,4000}", re.DOTALL)
_INLINE_MARK = re.compile(r"[*_`~[<\\]")


def has_markdown(text: str) -> bool:
    """Whether the text has a mark that plain prose does not have by chance."""
    return _SIGN.search(text) is not None


def strip_markdown(draft: Draft) -> None:
    fenced = _FENCED_PROSE.finditer(draft.text)
    draft.edit([(*match.span(fence), "") for match in fenced for fence in (1, 2)])
    if front := re.match(_FRONT_MATTER, draft.text, re.MULTILINE):
        draft.edit([draft.skip(*front.span(), "header")])
    draft.edit([draft.skip(*match.span(), "code") for match in _FORMULA.finditer(draft.text)])
    draft.replace(_FOOTNOTE, "")
    draft.edit(list(_edits(draft)))


def _edits(draft: Draft) -> Iterator[Edit]:
    text, references = draft.text, dict[str, object]()
    tokens: list[Token] = []
    flat = _CONTAINER_MARKS.sub(lambda marks: " " * len(marks[0]), text)
    _parser().block.parse(flat, _parser(), references, tokens)
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    table_end = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.map is None or line_starts[token.map[0]] < table_end:
            continue
        start, end = line_starts[token.map[0]], line_starts[token.map[1]] - 1
        if token.type == "table_open":
            end = table_end = _last_row_end(text, start, end)
            yield draft.skip(start, end, "table")
        elif token.type == "fence" and _is_code(token, text[start:end]):
            yield draft.skip(start, end, "code")
        elif token.type == "definition":
            yield start, end, FRESH
        elif token.type == "inline":
            first = max(start, text.find(token.content.partition("\n")[0], start, end))
            if before and before.type == "heading_open":
                last = first + len(token.content)
                yield from [(start, first, HEADING), (last, min(end + 1, len(text)), FRESH)]
                end = last
            yield from _inline_edits(text, first, end, references)


def _last_row_end(text: str, start: int, end: int) -> int:
    """Markdown reads a line of prose directly under a table as one more row."""
    line_end = text.find("\n", text.rfind("|", start, end), end)
    return end if line_end < 0 else line_end


def _is_code(fence: Token, source: str) -> bool:
    """A line of tildes that nothing closes is an ornament."""
    return fence.markup[0] == "`" or ("\n" in source and source.rstrip().endswith(fence.markup))


def _inline_edits(text: str, start: int, end: int, references: dict[str, object]) -> Iterator[Edit]:
    for piece in _PIECE.finditer(text, start, end):
        if _INLINE_MARK.search(piece[0]):
            for token in _parser().inline.parse(piece[0], _parser(), references, []):
                if token.type != "text" or not token.content:  # a mark with no partner stays text
                    for first, last, new in token.meta.get("edits", ()):
                        yield piece.start() + first, piece.start() + last, new


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True})
    parser.enable(["table", "strikethrough"])
    # Essays indent their paragraphs, so that is no sign of code. The others are read later.
    parser.disable(["code", "blockquote", "list", "lheading", "html_block", "entity"])
    parser.disable("fragments_join")  # which would merge the tokens that carry edits
    rules: dict[str, _Rule] = {
        "escape": rules_inline.escape,
        "backticks": rules_inline.backtick,
        "strikethrough": rules_inline.strikethrough.tokenize,
        "emphasis": rules_inline.emphasis.tokenize,
        "link": rules_inline.link,
        "image": rules_inline.image,
        "autolink": rules_inline.autolink,
    }
    for name, rule in rules.items():
        parser.inline.ruler.at(name, _noting_edits(rule))
    return parser


def _noting_edits(rule: _Rule) -> _Rule:
    """Inline tokens have no positions, so each rule is made to note its marks on its tokens."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens) + bool(state.pending)
        if _is_within_word(state.src, start) or not rule(state, silent):
            return False
        tokens = state.tokens[count:]
        if tokens and tokens[0].type == "text":  # a token for each mark of emphasis
            for token in tokens:
                token.meta["edits"] = [(start, start + len(token.content), "")]
                start += len(token.content)
        elif tokens:
            tokens[0].meta["edits"] = _marks(tokens[0], state, start, state.pos)
        return True

    return noting


def _is_within_word(text: str, at: int) -> bool:
    """As in 2*3 and don`t, which would pair with the next such mark."""
    around = text[max(0, at - 1) : at + 2]
    return len(around) == 3 and at > 0 and around[1] in "*`" and around[::2].isalnum()


def _marks(token: Token, state: StateInline, start: int, end: int) -> list[Edit]:
    if token.type == "text_special":
        escapes = len(token.content) == 1 and end - start == 2
        return [(start, end, token.content.translate(PROTECT))] if escapes else []
    if token.type == "code_inline":
        first, last = start + len(token.markup), end - len(token.markup)
        code = enumerate(state.src[first:last], first)
        literal = [(at, at + 1, each.translate(PROTECT)) for at, each in code if each in "<&"]
        return [(start, first, ""), *literal, (last, end, "")]
    if token.type == "link_open":
        bare = token.markup == "autolink"
        label_end = end - 1 if bare else state.md.helpers.parseLinkLabel(state, start, True)
        return [(start, start + 1, ""), (label_end, end, "")]
    return [(start, end if token.type == "image" else start + 1, "")]  # else a hard line break
