"""Comments that turn the check off and on again, for every kind of fault or for some."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from cohpipe.checking.settings import no_such_kind
from cohpipe.errors import CohpipeError
from cohpipe.ready.faults import FAULT_KINDS

_SWITCH = re.compile(
    r"""
    (?<!`)(`{1,9}+)(?>(?:[^`\n]++|(?!\1(?!`))`++){1,50})\1(?!`)  # inline code only shows a comment
    | (?: <!--\s*+ | \{/\*\s*+ | ^[ \t]*+\.\.[ \t]++ | (?<![\\%])%++[ \t]*+ | ^\[//\]:\ \#\ \( )
      cohpipe:?[ \t]*+(?P<state>off|on)\b(?P<kinds>[\w \t,-]{0,200}?)(?:-->|\*/|\)?$)
    """,
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)


class SwitchError(CohpipeError):
    """A comment names no kind of fault."""


class Switches:
    def __init__(self, source: str, code: Iterable[tuple[int, str]], name: str) -> None:
        """`code` has each block of code, which only shows its comments: where in the source it
        begins, and its text."""
        self._starts, self._off = [0], [frozenset[str]()]
        comments, shown = _comments(source), set[int]()
        for start, text in code if comments else ():
            first = bisect_left(comments, start, key=lambda match: match.end())
            shown.update(range(first, first + len(_comments(text))))
        for match in (each for number, each in enumerate(comments) if number not in shown):
            at = match.start("state")
            kinds = set(match["kinds"].replace(",", " ").split() or FAULT_KINDS)
            for kind in sorted(kinds - FAULT_KINDS.keys()):
                line = source.count("\n", 0, at) + 1
                raise SwitchError(no_such_kind(kind, f"{name}:{line}"))
            off = self._off[-1]
            self._starts.append(at)
            self._off.append(off | kinds if match["state"].lower() == "off" else off - kinds)

    def is_off(self, kind: str, at: int) -> bool:
        return kind in self._off[bisect_right(self._starts, at) - 1]


def _comments(text: str) -> list[re.Match[str]]:
    found = _SWITCH.finditer(text) if "cohpipe" in text.lower() else ()
    return [match for match in found if match["state"]]
