"""Writing Markdown, the form in which the text of every other format keeps its blocks.

Only what would be taken for markup is escaped, so a plain essay comes out as plain text.
"""

import re
from collections.abc import Sequence

LONGEST_CELL = 50  # words; a table with more in a cell only lays out prose
PLACEHOLDER = "X"  # the word that stands for a formula, or the like, in a sentence
OUTLINE_LABEL = (  # 1.a., 2.b.ii, A.1), 3c. and (a)(i)
    r"(?:(?:\d{1,2}|[A-Z]|[IVX]{2,4})(?:\.\d{1,2})*(?:\.(?!a\.m|p\.m)(?:[ivx]{2,4}|[a-z]))+"
    r"(?:\.\d{1,2})*[.)]?|(?:[A-Z]|[IVX]{2,4})(?:\.\d{1,2})+[.)]|\d{1,2}(?:\.\d{1,2})+\)"
    r"|\d{1,2}[a-z][.)]|[a-z]\.[ivx]{1,4}[.)]|(?:\d{1,2}\.?|\(\w{1,2}\))(?:\([a-z\d]{1,4}\))+)"
)
CAPTION = re.compile(
    r"(?:Fig(?:ure|\.)?|FIG(?:URE|\.)|Table|TABLE|Chart|Listing|Exhibit)"
    r" ?[A-Z]?\d+(?:[.-]\d+)?[a-z]?"
    r"(?::|\.| [-–—|]) (?=\S)"
)

_MARKUP = re.compile(
    r"""
    \\(?=[!-/:-@\[-`{-~]|$)           # an escape or a hard break
    | ` | ~(?=~) | (?<=~)~
    | (?<=\S)\* | \*(?=\S)            # not the star of "2 * 3" or of a typed bullet
    | (?<![^\W_])_ | _(?![^\W_])      # not one inside a word
    | <(?=[A-Za-z/!?])
    | \[(?=[^\[\]]*\][(:])
    | &(?=\#?\w+;)
    | ^[>|] | ^\#(?=\#*(?:\s|$))
    """,
    re.VERBOSE,
)
_RULE = re.compile(r"([*_] ?){3,}")  # typed between the parts of a story
_INVISIBLE = str.maketrans({"\xad": None, "\u2011": "-"})  # soft and non-breaking hyphens


def paragraph(text: str, first: str = "", later: str = "") -> str:
    """`first` and `later` start its lines, as in a list item or a quotation."""
    lines = [" ".join(line.split()) for line in text.translate(_INVISIBLE).split("\n")]
    escaped = [line if _RULE.fullmatch(line) else _MARKUP.sub(r"\\\g<0>", line) for line in lines]
    body = "\n".join(escaped).strip()
    return first + body.replace("\n", f"\n{later}") if body else ""


def heading(text: str, level: int) -> str:
    return paragraph(" ".join(text.split()), "#" * min(level, 6) + " ")


def marks(line: str) -> set[int]:
    """Where the line needs a backslash."""
    return {match.start() for match in _MARKUP.finditer(line)}


def aside(text: str, kind: str = "code") -> str:
    """What is shown but not judged. The fence's label is the kind of non-prose, unless code."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{kind.removeprefix('code')}\n{text.rstrip()}\n{fence}"


def table(rows: Sequence[Sequence[str]]) -> str:
    width = max(map(len, rows))
    cells = [[paragraph(" ".join(cell.split())) for cell in row] for row in rows]
    cells[0] += [""] * (width - len(cells[0]))
    cells.insert(1, ["---"] * width)
    lines = (" | ".join(re.sub(r"(?<!\\)\|", r"\|", cell) for cell in row) for row in cells)
    return "\n".join(f"| {line} |" for line in lines)
