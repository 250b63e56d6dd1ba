"""LaTeX, through pylatexenc. No file is included, and no command with arguments is expanded."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from cohpipe.corpora.formats import latex_commands as commands
from cohpipe.corpora.formats.markdown import PLACEHOLDER
from cohpipe.corpora.formats.traced import INCLUDED, Traced
from cohpipe.corpora.notices import UnreadableError, listed
from cohpipe.corpora.raw import too_deep
from cohpipe.corpora.text import FileText

# What follows other rules than LaTeX's, or is never prose, is blanked before the parser sees it.
_UNPARSED = re.compile(
    rf"""\\begin\{{(?P<name>(?:{"|".join(commands.OPAQUE)})\*?)\}}
        (?P<body>(?s:.*?))(?=\\end\{{(?P=name)\}}|\Z)
    | (?P<skipped>\\iffalse\b(?s:.*?)\\(?:fi|else)\b)
    | \\(?:verb\*?|lstinline)(?P<mark>[^\w\s{{\[])(?P<verb>.*?)(?P=mark)
    | \\(?:url|href|path|lstinline)\{{(?P<address>[^{{}}\n]*)
    | \\. | %(?P<comment>.*)""",
    re.VERBOSE,
)
_GROUP = r"\{(" + r"(?>(?:[^{}]|\{" * 4 + r"[^{}]*+" + r"\})*)" * 4 + r")\}"
_TITLE = re.compile(rf"\\title\s*(?:\[[^]]*\])?{_GROUP}")
_DEFINITION = re.compile(rf"\\(?:(?:re)?newcommand\*?|def)\s*\{{?\\([A-Za-z]+)\}}?\s*{_GROUP}")
_PRIMITIVE = re.compile(  # definitions, whose arguments pylatexenc cannot be told
    rf"\\[gex]?def\s*\\[^{{}}\n]+{_GROUP}|\\let\s*\\\w+\s*=?\s*\\\w+"
    rf"|\\(?:re)?newenvironment\{{\w+\}}(?:\[[^]]*\])*\s*{_GROUP}\s*{_GROUP}"
)
_PIECE = re.compile(r"(?P<blank>\n[ \t]*\n)|---?|``|''|[`~]|[^-\n`'~]+|.", re.DOTALL)
_LIGATURES = {"--": "–", "---": "—", "``": "“", "''": "”", "`": "‘", "~": " "}
_LAST_MARK = re.compile(r"([.,;])(?:\s|\\[,;! ]|\\label\{[^{}]*\}|\\nonumber|\\end\{\w+\*?\})*\Z")
_BEFORE_SOURCE = re.compile(r"(?:^|[.!?] |\b(?:in|by|of|from|see|to|following) )\Z", re.IGNORECASE)
_CAPITAL_NEXT = re.compile(r"\s*[A-Z]")
_ARGUMENT = re.compile(r"[*[]|\{(?!\})")
_FIRST_ARGUMENTS = re.compile(rf"\*?(?:\[[^][]*\]|{_GROUP})*(?=\{{)")
_ARGUMENTS = re.compile(rf"(?>(?:\[[^][]*\]|{_GROUP})*)")
_LINE_END = re.compile(r"[ \t]*(?:%|$)", re.MULTILINE)
_LONGEST_DEFINITION = 100  # characters


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    from pylatexenc.latexwalker import LatexWalkerError

    out = Traced(content, name, encoding)
    walk = _Walk(out)
    try:
        walk.document()
    except RecursionError:
        raise too_deep(name) from None
    except LatexWalkerError as error:
        unclosed = getattr(error, "open_contexts", ())  # the innermost first
        opened = unclosed[0][1] if unclosed else getattr(error, "pos", 0)
        line = out.source.count("\n", 0, opened) + 1
        cause = f"a brace, a $ or an environment has no partner, on line {line} or after it"
        raise UnreadableError(name, cause, "Mend it, or give the PDF that it makes.") from error
    if walk.unknown:
        out.notices.append(f"guessed what these commands print: {listed(sorted(walk.unknown))}.")
    return out.file_text()


def _blanked(match: re.Match[str]) -> str:
    for group in ("body", "skipped", "verb", "address", "comment"):
        if match[group] is not None:
            start, end = (at - match.start() for at in match.span(group))
            blank = " " if group == "skipped" else "x"
            return match[0][:start] + blank * (end - start) + match[0][end:]
    return match[0]


@cache
def _context() -> Any:
    from pylatexenc import latexwalker, macrospec

    known = latexwalker.get_default_latex_context_db().filter_context(keep_which=["macros"])
    macros = [macrospec.MacroSpec(name, own) for name, (_, own) in commands.COMMANDS.items()]
    arguments = commands.ENVIRONMENT_ARGUMENTS | dict.fromkeys(commands.OPAQUE, "")
    environments = [macrospec.EnvironmentSpec(name, own) for name, own in arguments.items()]
    known.add_context_category("cohpipe", macros, environments, prepend=True)
    known.set_unknown_macro_spec(macrospec.MacroSpec(""))
    known.set_unknown_environment_spec(macrospec.EnvironmentSpec("", "["))
    return known


class _Walk:
    def __init__(self, out: Traced) -> None:
        from pylatexenc.latex2text import LatexNodes2Text

        self._out, self._plain = out, LatexNodes2Text()
        self._text = _UNPARSED.sub(_blanked, out.source)
        self._defined = dict(_DEFINITION.findall(self._text))
        self._text = _PRIMITIVE.sub(lambda match: " " * len(match[0]), self._text)
        self._marker = self._usual = ""  # of the open block, and of those after it
        self._is_code = False
        self._skipped = 0  # up to where the arguments of what is unknown are passed over
        self.unknown: set[str] = set()

    def document(self) -> None:
        begin = re.search(r"\\begin\s*\{document\}", self._text)
        start = begin.end() if begin else 0
        end = self._text.find(r"\end{document}", start)
        if title := _TITLE.search(self._text, 0, start):
            self._heading(self._parse(*title.span(1)), 1)
        self._nodes(self._parse(start, len(self._text) if end < 0 else end))

    def _parse(self, start: int, end: int) -> Any:
        from pylatexenc.latexwalker import LatexWalker

        # The empty group keeps a command at the very end from running out of text.
        walker = LatexWalker(self._text[:end] + "{}", _context(), tolerant_parsing=False)
        return walker.get_latex_nodes(start)[0]

    def _end_block(self) -> None:
        if self._out.end_block(self._marker):
            self._marker = self._usual

    def _heading(self, nodes: Sequence[Any], level: int) -> None:
        self._end_block()
        self._nodes(nodes)
        self._out.end_block("#" * level + " ")

    def _nodes(self, nodes: Sequence[Any]) -> None:
        for node in filter(None, nodes):
            kind, start, end = type(node).__name__, node.pos, node.pos + node.len
            if end <= self._skipped:
                continue
            if kind == "LatexCharsNode":
                self._characters(start, end)
            elif kind == "LatexGroupNode":
                self._nodes(node.nodelist)
            elif kind == "LatexMacroNode":
                self._command(node, start, end)
            elif kind == "LatexEnvironmentNode":
                self._environment(node, start, end)
            elif kind == "LatexMathNode" and node.displaytype == "display":
                self._formula(self._out.source[start + 2 : end - 2], start, end)
            elif kind == "LatexMathNode":
                self._out.add(PLACEHOLDER, start, end)
            elif kind == "LatexCommentNode" and re.match(r"[ \t]*\n", self._text[end : end + 80]):
                self._end_block()

    def _characters(self, start: int, end: int) -> None:
        for piece in _PIECE.finditer(self._text, start, end):
            if piece["blank"]:
                self._end_block()
            elif piece[0] in _LIGATURES and not self._is_code:
                self._out.add(_LIGATURES[piece[0]], *piece.span())
            else:
                own = self._out.source[slice(*piece.span())] if self._is_code else piece[0]
                self._out.add(own, *piece.span(), is_code=self._is_code)

    def _formula(self, body: str, start: int, end: int) -> None:
        """A displayed formula is a word of the sentence that leads into it."""
        if self._out.tail().rstrip()[-1:] not in ".!?:":
            mark = _LAST_MARK.search(body[-200:])
            stop = mark[1] if mark else "." * bool(_CAPITAL_NEXT.match(self._text, end))
            self._out.add(f" {PLACEHOLDER}{stop} ", start, end)
        self._out.set_aside(body, "code", start, end)
        if self._out.tail().rstrip()[-1:] in ".!?:":
            self._end_block()

    def _environment(self, node: Any, start: int, end: int) -> None:
        name = node.environmentname.rstrip("*")
        body = self._out.source[self._text.index("}", start) + 1 : self._text.rfind("\\", 0, end)]
        kind = commands.OPAQUE.get(name)
        if kind == "formula":
            self._formula(body, start, end)
        elif kind and kind != "comment":
            self._out.set_aside(body, kind, start, end)
            if kind == "code" or not self._out.tail():
                self._end_block()
        elif not kind:
            self._end_block()
            own = _ARGUMENTS.match(self._text, self._text.index("}", start) + 1)
            if own and name not in commands.PLAIN:
                self._skipped = own.end()
            outer = self._usual
            self._marker = self._usual = "> " if name in commands.QUOTATIONS else outer
            self._nodes(node.nodelist)
            self._end_block()
            self._marker = self._usual = outer

    def _command(self, node: Any, start: int, end: int) -> None:
        out, name = self._out, node.macroname
        role = commands.COMMANDS.get(name, ("",))[0]
        arguments = list(getattr(node.nodeargd, "argnlist", None) or ())
        last = arguments[-1:]
        if role in ("heading", "title"):
            self._heading(last, commands.HEADINGS.get(name, 1))
        elif role in ("item", "break"):
            self._end_block()
            self._marker = "- " if role == "item" else self._marker
        elif role == "space" or name.isspace():
            out.add(" ", start, end)
        elif role in ("last argument", "first argument"):
            self._nodes(last if role == "last argument" else arguments[:1])
        elif role == "quotation":
            out.add("“", start, start + 1)
            self._nodes(last)
            out.add("”", end - 1, end)
        elif role == "code":
            outer, self._is_code = self._is_code, True
            self._nodes(last)
            self._is_code = outer
        elif name == "verb":
            first = end - 1 - len(node.nodeargd.verbatim_text)
            out.add(out.source[first : end - 1], first, end - 1, is_code=True)
        elif role == "placeholder" or (role == "citation" and _BEFORE_SOURCE.search(out.tail())):
            out.add(PLACEHOLDER, start, end)
        elif role == "citation":
            out.drop_space()
        elif role in ("footnote", "caption", "header"):
            out.set_aside(out.source[last[0].pos + 1 : end - 1], role, start, end)
        elif role == "include":
            out.notices.append(INCLUDED)
        elif not role:
            self._other(node, start, end - len(node.macro_post_space) * (not arguments))
        if not arguments and node.macro_post_space and (not role or name == "today"):
            self._after_word(name, end)

    def _after_word(self, name: str, end: int) -> None:
        r"""TeX eats the space after a command: rightly in `Stra\ss e`, but not after a word."""
        if len(name) > 2 or name in self._defined:
            self._out.add(" ", end - 1, end)

    def _other(self, node: Any, start: int, end: int) -> None:
        """An accent, a symbol, or a command of the writer's own. Its last argument is kept."""
        name = node.macroname
        if name in self._defined:
            meant = self._defined[name]
            is_word = len(meant) <= _LONGEST_DEFINITION and not re.search(r"\$|math", meant)
            text = self._plain.latex_to_text(meant).strip() if is_word else PLACEHOLDER
        elif name in ("LaTeX", "TeX", "BibTeX"):
            text = name
        elif self._plain.latex_context.get_macro_spec(name) is not None:
            text = self._plain.nodelist_to_text([node])
        else:
            self.unknown.add(f"\\{name}")
            if arguments := _FIRST_ARGUMENTS.match(self._text, end):
                self._skipped = arguments.end()
            alone = not self._out.tail() and _LINE_END.match(self._text, end)
            text = "" if alone or _ARGUMENT.match(self._text, end) else PLACEHOLDER
        self._out.add(text, start, end, is_code=self._is_code)
