"""Comments that turn the check off and on again, for every kind of fault or for some."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from cohpipe.checking.settings import no_such_kind
from cohpipe.errors import CohpipeError
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.text.words import Span

_SWITCH = re.compile(
    r"""
    (?<!`)(`++)(?:[^`\n]++|(?!\1(?!`))`++){1,50}+\1(?!`)     # inline code only shows a comment
    | (?: <!--\s*+ | \{/\*\s*+ | ^[ \t]*+\.\.[ \t]++ | (?<!\\)%++[ \t]*+ | ^\[//\]:\ \#\ \( )
      cohpipe:?[ \t]*+(?P<state>off|on)\b(?P<kinds>[\w \t,-]*?)(?:-->|\*/|\)?$)
    """,
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)


class SwitchError(CohpipeError):
    """A comment names no kind of fault."""


class Switches:
    def __init__(self, source: str, code: Sequence[Span], name: str) -> None:
        """`code` has the spans of the source's blocks of code, in order."""
        self._starts, self._off = [0], [frozenset[str]()]
        for match in _SWITCH.finditer(source) if "cohpipe" in source.lower() else ():
            if not match["state"]:
                continue
            at = match.start("state")
            block = bisect_right(code, at, key=lambda span: span[0])
            if block and at < code[block - 1][1]:
                continue
            kinds = set(match["kinds"].replace(",", " ").split() or FAULT_KINDS)
            for kind in sorted(kinds - FAULT_KINDS.keys()):
                line = source.count("\n", 0, at) + 1
                raise SwitchError(no_such_kind(kind, f"{name}:{line}"))
            off = self._off[-1]
            self._starts.append(at)
            self._off.append(off | kinds if match["state"].lower() == "off" else off - kinds)

    def is_off(self, kind: str, at: int) -> bool:
        return kind in self._off[bisect_right(self._starts, at) - 1]
