"""What manuals and sites add to Markdown: MyST, MkDocs, Docusaurus, MDX, Pandoc and GitHub.

A container loses its marks and keeps its body, which is then read like any other Markdown.
"""

import re
from collections.abc import Iterator

from cohpipe.corpora.directives import ADMONITIONS, non_prose_kind
from cohpipe.corpora.formats.markdown import PLACEHOLDER
from cohpipe.text.annotations import non_prose_named
from cohpipe.text.blocks.code import FENCE, ClosingFences, without_code
from cohpipe.text.blocks.draft import BACKSLASH, FRESH, Draft, Edit

_FLAGS = re.MULTILINE | re.VERBOSE
_KEY = r"""(?>[^\s:"'][^\n:.!?]{0,60}+|[\w.-]++|"[^"\n]++"|'[^'\n]++'):(?:[\ \t].*+)?\n"""
_FRONT_MATTER = re.compile(
    rf"""\A\s*+(?:---\ *+\n(?>(?:\#.*+\n|\ *+\n)*){_KEY}
    (?>{_KEY}|[-\#\ \t\]}}].*+\n(?<!^---\n)|\n)*?(?:---|\.\.\.)
    | \+\+\+\ *+\n(?=.*[=\[\#])(?:.*+\n)+?\+\+\+)\ *+$""",
    _FLAGS,
)
_OPTIONS = re.compile(
    r"(?>(?:\n[ \t]*+:[\w-]++:(?: .*+)?$)+)|\n *+---\n(?:.*+\n){1,20}? *+---$", re.M
)
_INDENTED_LINES = re.compile(r"(?>(?:\n[ \t]++.++)*)")
_COLON_FENCE = re.compile(r"^[ \t]*+(?P<fence>:{3,}+)[ \t]*+(?P<info>.*+)", re.MULTILINE)
_DIRECTIVE = re.compile(r"\{(?P<name>[\w:-]++)\} *+(?P<version>\d++\.[\w.]++ ++)?")
_MARK_LINES = r"""
    ^[\ \t]*+(?: (?:!!!|\?\?\?\+?)\ ++[A-Za-z][\w-]*+(?:\ inline(?:\ end)?)?(?:\ ++".*")?  # MkDocs
        | ===\+?\ ++".*" | ///(?:\ [a-z-]++(?:\ \|.*+)?)? | --8<--.*+ | \[TOC\] | \*\[[^]\n]++\]:.*+
        | \([\w.:/-]++\)= | \+\+\+                                                     # MyST
    )[\ \t]*+$"""
_ALERT = r"(?<=>)[\ \t]*+\[![A-Za-z]++\][+-]?(?:.{0,60}(?<![.!?\ ])\ *+$)?"
_IMPORT = r"""^(?:import\ (?:[\w*\ ,]*+(?:\{[\w\s,]*+\})?\ ?(?:from\ )?["'][^"'\n]++["'];?\ *+$)
    |export\ (?:(?:const|let|var)\ [\w$]++\ ?=|default\ |function\ [\w$]++\(|\{)
    .*+(?>(?:\n.++)*))"""
_BRACES = r"\{(?>(?:[^{}]++|" * 5 + r"\{[^{}]*+\}" + r")*)\}" * 5
_COMPONENT = re.compile(
    rf"""<(?P<closes>/?)(?P<name>[A-Z][\w.]*+|[a-z]\w*+(?=[^<>]*=\{{))
    (?>(?:\s++(?:[\w:-]++(?:=(?:"[^"]*+"|'[^']*+'|{_BRACES}))?|{_BRACES}))*)\s*+(?P<empty>/?)>""",
    re.VERBOSE,
)
_EXPRESSION = re.compile(rf"(?<![\w\\^}}$=]){_BRACES}(?!`)")
_SIGN = re.compile(
    rf"""{_MARK_LINES} | {_ALERT} | {_IMPORT} | ^[\ \t]*+:::+\ ?[{{a-z] | \{{/\* | \[\^[\w-]++\]
    | <[A-Z]\w*+\s[^<>]{{0,300}}/> | </[A-Z][a-z]""",
    _FLAGS,
)
_MARK_LINE, _ALERT_MARK, _IMPORTS = (re.compile(x, _FLAGS) for x in (_MARK_LINES, _ALERT, _IMPORT))
_COMMENT = re.compile(r"(?:\A|(?<=\n\n))(?>(?:%(?: .*+)?(?:\n|\Z))+)")  # MyST's
_NOTE = re.compile(
    r"^ {0,3}\[\^[^]\s]++\]:.*+(?>(?:\n(?! *+(?:\[\^|#|$)).++"
    r"|(?>(?:\n *+(?=\n))+)\n(?:\t| {2,}).++)*)",
    re.MULTILINE,
)
_INLINE_NOTE = re.compile(r"(?<![\\\[])\^\[(?>(?:[^][]|\[[^][]*+\]){1,1000})\]")
_UNSEEN = re.compile(
    r"""(?<!\\)\[\^[^]\s]{1,60}+\]                                          # a footnote's mark
    | \ ?\{(?::|\ ?[\#.][A-Za-z])[^{}\n]*+\} | (?<=[])])\{[^{}\n=]*+=[^{}\n]*+\}   # attributes
    | \{%[^{}]*?%\} | \{\{[<%][^{}]*?[>%]\}\} | \{/\*(?>(?:[^*]|\*(?!/)){0,2000})\*/\}  # templates
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\{\{ ?[\w.]++[^{}\n]*+\}\}")
_LOOSE_LINK = re.compile(r"(?<![\w!\]\\])(\[)(?![\d^])[^][]++(\]\[(?!\d++\])[^][\n]*+\])")
_NETWORK_PATH = re.compile(r"(?<!\S)\\\\(?=[\w.-]++\\\w)")
_DISPLAY = re.compile(
    r"^ *+\\begin\{((?:equation|align|gather|multline)\*?)\}(?s:.{1,4000}?)\\end\{\1\} *+$", re.M
)
_BRACKETED = re.compile(r"\\\((.{1,500}?)\\\)|\\\[(.{1,500}?)\\\]")
_DOLLARS = re.compile(r"(?<![\\\d])\$([^$]{1,500}+)\$")
_WORDS = re.compile(r"(?<![\\\w])[A-Za-z]{2,}+,? [A-Za-z]{2,}|^\d[\d,.]*+[kKmM]?,? [A-Za-z]{2}")


def is_formula(inside: str, after: str = "") -> bool:
    """Whether two dollar signs hold mathematics, and not the words between two prices."""
    bare = re.sub(r"\{[^{}]*+\}", "", inside)
    if after[:1].isalnum() and not re.match(r"(?:th|s)\b", after):
        return False
    if inside == inside.strip():
        return not _WORDS.search(bare) and not inside.endswith(("(", "-", "/", ",", "`"))
    spaced = inside[0].isspace() and inside[-1].isspace()
    return spaced and bool(re.search(r"[\\^_=]", inside)) and not _WORDS.search(bare)


def has_dialect(text: str) -> bool:
    formulas = (is_formula(x[1], text[x.end() : x.end() + 3]) for x in _DOLLARS.finditer(text))
    return bool(_FRONT_MATTER.match(text) or _SIGN.search(text)) or any(formulas)


def strip_dialects(draft: Draft) -> None:
    if front := _FRONT_MATTER.match(draft.text):
        draft.edit([draft.skip(*front.span(), "header")])
    draft.edit(list(_containers(draft)))
    draft.edit(list(_mdx(without_code(draft.text))))
    draft.edit(list(_marks(draft, without_code(draft.text))))


def _containers(draft: Draft) -> Iterator[Edit]:
    """Directives, and the fences of colons. Those that hold prose may hold others in turn."""
    text, done, closers, closing = draft.text, 0, set[int](), ClosingFences()
    fences = sorted([*FENCE.finditer(text), *_COLON_FENCE.finditer(text)], key=re.Match.start)
    for line in fences:
        if line.start() < done or line.end() in closers:
            continue
        directive = _DIRECTIVE.match(text, line.start("info"))
        is_colons = line["fence"][0] == ":"
        if is_colons and not directive:
            options = _INDENTED_LINES.match(text, line.end())
            documents = options and re.fullmatch(r"\w+(?:\.\w+)+ *", line["info"])  # mkdocstrings
            yield line.start(), options.end() if options and documents else line.end(), FRESH
            continue
        closer = closing.of(line)
        body_end, end = closer.span() if closer else (len(text), len(text))
        opening = text[line.end() : min(body_end, line.end() + 4000)]
        if not directive:
            done = end if closer or line["fence"][0] == "`" else line.end()
        elif kind := non_prose_kind(directive["name"], line["info"] + opening):
            yield draft.skip(line.start(), done := end, non_prose_named(kind))
        else:
            options = _OPTIONS.match(text, line.end())
            has_text = ADMONITIONS.fullmatch(directive["name"]) or directive["version"]
            yield line.start(), directive.end() if has_text else line.end(), FRESH
            yield from [(*options.span(), "")] if options else []
            yield body_end, end, FRESH
            closers.add(end)


def _mdx(view: str) -> Iterator[Edit]:
    tags = list(_COMPONENT.finditer(view))
    closed = {tag["name"] for tag in tags if tag["closes"]}
    components = [
        tag
        for tag in tags
        if (tag["empty"] or tag["name"] in closed or tag["name"].islower())
        and not tag["name"].isupper()  # HTML in capitals
    ]
    edits: list[Edit] = [(*each.span(), FRESH) for each in _IMPORTS.finditer(view)]
    if not edits and not components and "{/*" not in view:
        return
    yield from edits
    for each in [*components, *_EXPRESSION.finditer(view)]:
        start, end = each.span()
        starts_line = view[max(0, start - 40) : start].rstrip(" \t")[-1:] in "\n"
        alone = starts_line and view[end : end + 40].lstrip(" \t")[:1] in "\n"
        prints = each.re is _EXPRESSION and re.match(r"\{[\w\"']", each[0])
        yield start, end, FRESH if alone else PLACEHOLDER if prints else ""
        if each.re is _COMPONENT and each["name"].islower():
            closer = view.find(f"</{each['name']}>", end, end + 4000)
            yield from [(closer, closer + len(each["name"]) + 3, "")] if closer > 0 else []


def _marks(draft: Draft, view: str) -> Iterator[Edit]:
    for pattern, new in (
        (_MARK_LINE, FRESH),
        (_COMMENT, FRESH),
        (_ALERT_MARK, ""),
        (_UNSEEN, ""),
        (_VARIABLE, PLACEHOLDER),
    ):
        yield from ((*match.span(), new) for match in pattern.finditer(view))
    yield from (draft.skip(*match.span(), "footnote") for match in _NOTE.finditer(view))
    yield from (draft.skip(*match.span(), "footnote", "") for match in _INLINE_NOTE.finditer(view))
    yield from (draft.skip(*match.span(), "code") for match in _DISPLAY.finditer(view))
    yield from ((*x.span(mark), "") for x in _LOOSE_LINK.finditer(view) for mark in (1, 2))
    for path in _NETWORK_PATH.finditer(view):
        yield from ((at, at + 1, BACKSLASH) for at in range(*path.span()))
    for match in _BRACKETED.finditer(view):
        inside = (match[1] or match[2]).strip()
        if inside and is_formula(inside) and not re.fullmatch(r"[A-Za-z]{3,}|\d+", inside):
            draft.keep_whole(*match.span())
            yield *match.span(), PLACEHOLDER
