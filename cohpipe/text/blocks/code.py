"""Where code is: in fences and backticks, or unmarked, as Python, the C family, R, SQL, JSON and
shell commands."""

import re
from collections.abc import Sequence

from cohpipe.text.blocks.shapes import is_finished

_HINT = re.compile(r"\w\(|\w [-+:]?= |[{}]$|^\$ | --?[a-z]|^(?:import|return|SELECT) |^</?\w")
_SURE = re.compile(
    r"""
    (?:[\w.$]++\ (?:=|<-)\ )?[a-z_$][\w.$]*+\((?!e?s\)).*\);?$                      # a call
    | (?:System|Console)\.[\w.]++\(
    | (?:const|let|var|int|float|double|bool|char|String)\ \w++\ =\ .*;$
    | import\ [\w.]++\ as\ \w++$ | from\ [\w.]++\ import\ [\w*]++(?:,\ \w++)*$ | \#include\ [<"]
    | \$\ [a-z.] | (?:pip3?|npm|conda|brew|apt|apt-get)\ install\ | sudo\ [a-z] | git\ clone\ [gh]
    | SELECT\ [a-z*].*\ FROM\ [a-z] | Traceback\ \(most
    """,
    re.VERBOSE,
)
_STATEMENT = re.compile(
    r"""
    .*\{$ | \}[]),;]*+(?:$|\ ) | .*\w\(.*\);$ | \w++(?:\+\+|--);$ | return\b.*;$
    | (?:[a-z]++\ )?[\w.$]++(?:\[.*\])?(?>(?:,\ \w++)*)\ (?:[-+*/:]?=|<-)\ \S       # an assignment
    | (?:def|class)\ \w++(?:\(.*)?:$ | (?:else|try|finally|except(?:\ [A-Z].*)?):$
    | for\ \w++(?>(?:,\ \w++)*)\ in\ (?:[\w.]++|.*[])]):$
    | (?:if|elif|while|with)\ .*(?:[=<>]|\w\().*:$
    | import\ [\w.]++;?$ | \#!/
    | (?:SELECT|FROM|WHERE|(?:ORDER|GROUP)\ BY|JOIN|INSERT\ INTO|CREATE\ TABLE)\ [a-z*]
    | "[\w\ -]++":\ (?:[\[{\d]|true|false|null|".*,$)
    | File\ ".*",\ line\ \d | [A-Z]\w*(?:Error|Exception):\ \S
    """,
    re.VERBOSE,
)
_BETWEEN = re.compile(r"//|/\*|\#\ |return\ |(?:[])]++[,;]?|end|done|fi|pass|break)$", re.VERBOSE)
_NOT_RUN = re.compile(r""""[^"]*+"|'[^']*+'|\ (?:\#|//)\ .*""", re.VERBOSE)  # strings and comments
_WORDY = re.compile(r"(?: (?!(?:in|is|if|else|for|not|as|new)\b)[a-z]{2,},?){3} ")
_PROSE = re.compile(r"(?: [a-z]++,?){5}|(?: [a-z]++){2}:$|[a-z]\. [A-Z]")
_LONGEST_LINE = 200  # characters
FENCE = re.compile(
    r"^[ \t>]*+(?:(?:[-*+:]|\d++\.) ++)?(?P<fence>`{3,}+(?!.*`)|~{3,}+)[ \t]*+(?P<info>.*+)",
    re.MULTILINE,
)
_INLINE = re.compile(r"(?<![`\\\w])(`++)((?:[^\n]|\n(?! *+\n)){1,400}?)(?<!`)\1(?!`)")


class ClosingFences:
    """Finds the fence that closes each one, in order, without searching any stretch twice."""

    def __init__(self) -> None:
        self._next: dict[str, re.Match[str] | None] = {}

    def of(self, opening: re.Match[str]) -> re.Match[str] | None:
        fence = opening["fence"][:20]
        known = self._next.get(fence, opening)
        if known and known.start() < opening.end():
            closer = re.compile(rf"^[ \t>]*+{fence}{fence[0]}*+[ \t]*+$", re.MULTILINE)
            known = self._next[fence] = closer.search(opening.string, opening.end())
        return known


def without_code(text: str) -> str:
    """The text at its own length, with an x for each character of what is marked as code."""
    parts, done, closing = [], 0, ClosingFences()
    for opening in FENCE.finditer(text):
        if opening.start() >= done and (closer := closing.of(opening)):
            parts += [text[done : opening.start()], "x" * (closer.end() - opening.start())]
            done = closer.end()
    rest = "".join([*parts, text[done:]])
    return _INLINE.sub(lambda code: f"{code[1]}{'x' * len(code[2])}{code[1]}", rest)


def is_indented_code(lines: Sequence[str]) -> bool:
    """For lines that are all indented, a hint is enough."""
    prose = (is_finished(x) or len(x.split()) > 20 or x.startswith(("- ", "* ")) for x in lines)
    return any(map(_HINT.search, lines)) and not any(prose)


def is_indented_block(lines: Sequence[str]) -> bool:
    """In Markdown, indented lines are code unless they read as prose or as a list."""
    return not any(
        is_finished(line) or _PROSE.search(line) or re.match(r"[-*+:] |\d+[.)] ", line)
        for line in lines
    )


def evidence(line: str) -> int:
    """2 if the line alone is code, 1 if it is with another such line, else 0."""
    if len(line) > _LONGEST_LINE:
        return 0
    found = 2 if _SURE.match(line) else 1 if _STATEMENT.match(line) else 0
    bare = _NOT_RUN.sub("0", line) if found else ""
    return 0 if bare.endswith((".", "!", "?")) or _WORDY.search(bare) else found


def may_be_code(line: str, *, set_off: bool) -> bool:
    """Whether a line that shows nothing by itself belongs to the statements beside it."""
    short = len(line.split()) <= 8 and not is_finished(line) and not line.startswith(("- ", "* "))
    return _BETWEEN.match(line) is not None or (set_off and short)
