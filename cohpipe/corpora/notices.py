"""How the readers say what they guessed or found odd."""

import logging
from collections.abc import Sequence

log = logging.getLogger("cohpipe")


def quoted(value: str, longest: int = 60) -> str:
    """A cell as a message may show it: short, on one line and without terminal escapes."""
    short = value if len(value) <= longest else value[: longest - 3] + "..."
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short) + '"'


def listed(values: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(quoted(value, 120)[1:-1] for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
