"""How the readers say what they guessed or found odd."""

import logging
import shlex
from collections.abc import Sequence

from cohpipe.errors import CohpipeError

log = logging.getLogger("cohpipe")


class UnreadableError(CohpipeError):
    """A file or a cell that gives no text. Among many, it keeps a row that shows the cause."""

    def __init__(self, where: str, cause: str, fix: str) -> None:
        super().__init__(where, cause, fix)
        self.where, self.cause, self.fix = where, cause, fix

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}. {self.fix}"


def quoted(value: str, longest: int = 60) -> str:
    """A cell as a message may show it: short, on one line and without terminal escapes."""
    short = value if len(value) <= longest else value[: longest - 3] + "..."
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short) + '"'


def listed(values: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(quoted(value, 120)[1:-1] for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def as_missing(label: str, given: Sequence[str]) -> str:
    """Advice to mark a label as none, keeping those that are marked. The flag parts its labels at
    commas, so it cannot name every label."""
    if "," in label or not label.isprintable() or len(label) > 60:
        return "If it stands for no score, empty the cell."
    labels = shlex.quote(",".join([*given, label]))
    return f"If it stands for no score, give --missing-labels={labels}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
