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
from mdit_py_plugins.dollarmath.index import math_inline_dollar
from mdit_py_plugins.myst_role.index import myst_role

from cohpipe.corpora.directives import shown_of_role
from cohpipe.corpora.formats.markdown import PLACEHOLDER
from cohpipe.text.annotations import non_prose_named
from cohpipe.text.blocks import dialects
from cohpipe.text.blocks.draft import FRESH, HEADING, PROTECT, Draft, Edit

_Rule = Callable[[StateInline, bool], bool]

_FRONT_MATTER = r"\A---\n(?:[\w-]++:.*+\n)(?>(?:(?:[\w-]++:|[ #]|- ).*+\n|\n)*)(?:---|\.\.\.)$"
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
_FENCED_PROSE = re.compile(
    r"^(```(?:markdown|md)) *+\n(?>(?:(?!```).*+\n)*)(```) *+$", re.MULTILINE
)
_FOOTNOTE = re.compile(r"(?<!\\)\[\^\w++\](?::(?= ))?")
# The inline parser's time can grow with the square of a paragraph, so it gets one in pieces.
_PIECE = re.compile(r".{1,4000}\Z|.{2000,4000}[.!?]\s|.{1,4000}(?:\s|\Z)|.{1,4000}", re.DOTALL)
_INLINE_MARK = re.compile(r"[*_`~[<\\$]")
_INNER_STOP = re.compile(r"\w\S*[.!?] +[A-Z]")  # code that would read as two sentences
_DOLLARS = math_inline_dollar(allow_digits=False, allow_double=True)


def has_markdown(text: str, rules: int) -> bool:
    """Whether the text has a mark that plain prose does not have by chance."""
    return _SIGN.search(text) is not None or (rules > 2 and dialects.has_dialect(text))


def strip_markdown(draft: Draft) -> None:
    draft.is_markdown = True
    fenced = _FENCED_PROSE.finditer(draft.text)
    draft.edit([(*match.span(fence), "") for match in fenced for fence in (1, 2)])
    if draft.rules == 2 and (front := re.match(_FRONT_MATTER, draft.text, re.MULTILINE)):
        draft.edit([draft.skip(*front.span(), "header")])
    draft.edit([draft.skip(*match.span(), "code") for match in _FORMULA.finditer(draft.text)])
    if draft.rules == 2:
        draft.replace(_FOOTNOTE, "")
    else:
        dialects.strip_dialects(draft)
    draft.edit(list(_edits(draft)))


def _edits(draft: Draft) -> Iterator[Edit]:
    text, references = draft.text, dict[str, object]()
    tokens: list[Token] = []
    flat = _CONTAINER_MARKS.sub(lambda marks: " " * len(marks[0]), text)
    parser = _parser(draft.rules)
    parser.block.parse(flat, parser, references, tokens)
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
            yield draft.skip(start, end, non_prose_named(token.info * (draft.rules > 2)))
        elif token.type == "definition":
            yield start, end, FRESH
        elif token.type == "inline":
            first = max(start, text.find(token.content.partition("\n")[0], start, end))
            if before and before.type == "heading_open":
                last = first + len(token.content)
                yield from [(start, first, HEADING), (last, min(end + 1, len(text)), FRESH)]
                end = last
            yield from _inline_edits(draft, first, end, references)


def _last_row_end(text: str, start: int, end: int) -> int:
    """Markdown reads a line of prose directly under a table as one more row."""
    line_end = text.find("\n", text.rfind("|", start, end), end)
    return end if line_end < 0 else line_end


def _is_code(fence: Token, source: str) -> bool:
    """A line of tildes that nothing closes is an ornament."""
    return fence.markup[0] == "`" or ("\n" in source and source.rstrip().endswith(fence.markup))


def _inline_edits(
    draft: Draft, start: int, end: int, references: dict[str, object]
) -> Iterator[Edit]:
    parser = _parser(draft.rules)
    for piece in _PIECE.finditer(draft.text, start, end):
        if _INLINE_MARK.search(piece[0]):
            for token in parser.inline.parse(piece[0], parser, references, []):
                if draft.rules > 2 and token.type in ("code_inline", "myst_role", "math_inline"):
                    draft.keep_whole(*(piece.start() + at for at in token.meta["span"]))
                if token.type != "text" or not token.content:  # a mark with no partner stays text
                    for first, last, new in token.meta.get("edits", ()):
                        yield piece.start() + first, piece.start() + last, new


@cache
def _parser(rules: int) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True})
    parser.enable(["table", "strikethrough"])
    # Essays indent their paragraphs, so that is no sign of code. The others are read later.
    parser.disable(["code", "blockquote", "list", "lheading", "html_block", "entity"])
    parser.disable("fragments_join")  # which would merge the tokens that carry edits
    inline: dict[str, _Rule] = {
        "escape": rules_inline.escape,
        "backticks": rules_inline.backtick,
        "strikethrough": rules_inline.strikethrough.tokenize,
        "emphasis": rules_inline.emphasis.tokenize,
        "link": rules_inline.link,
        "image": rules_inline.image,
        "autolink": rules_inline.autolink,
    }
    for name, rule in inline.items():
        parser.inline.ruler.at(name, _noting_edits(rule, rules))
    if rules > 2:
        parser.inline.ruler.before("escape", "formula", _noting_edits(_formula, rules))
        parser.inline.ruler.before("backticks", "role", _noting_edits(myst_role, rules))
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not _DOLLARS(state, True):
        return False
    end, state.pos = state.pos, start
    inside = state.src[start:end].strip("$")
    is_formula = inside and dialects.is_formula(inside, state.src[end : end + 3])
    return bool(is_formula) and _DOLLARS(state, silent)


def _noting_edits(rule: _Rule, rules: int) -> _Rule:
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
            span = start, state.pos
            edits = _whole_marks(tokens[0], state.src, *span) if rules > 2 else None
            tokens[0].meta |= {"span": span, "edits": edits or _marks(tokens[0], state, *span)}
        return True

    return noting


def _is_within_word(text: str, at: int) -> bool:
    """As in 2*3 and don`t, which would pair with the next such mark."""
    around = text[max(0, at - 1) : at + 2]
    return len(around) == 3 and at > 0 and around[1] in "*`" and around[::2].isalnum()


def _whole_marks(token: Token, text: str, start: int, end: int) -> list[Edit] | None:
    """The edits for code, a role or a formula, on rules 3."""
    role = token.meta.get("name", "") if token.type == "myst_role" else ""
    if token.type.startswith("math_inline") or role in ("math", "eq", "cite:t"):
        return [(start, end, PLACEHOLDER)]
    if role.startswith(("cite", "footcite")):
        return [(start - text.endswith(" ", 0, start), end, "")]
    if token.type != "code_inline" and not role:
        return None
    opening = text.index("`", start)
    inside = text[opening:end].strip("`")
    first, last = shown_of_role(inside) if role else (0, len(inside))
    first, last = (at + (opening + end - len(inside)) // 2 for at in (first, last))
    if _INNER_STOP.search(text, first, last):
        return [(start, end, PLACEHOLDER)]
    code = enumerate(text[first:last], first)
    literal = [(at, at + 1, each.translate(PROTECT)) for at, each in code if each in "<&>*|"]
    return [(start, first, ""), *literal, (last, end, "")]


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
