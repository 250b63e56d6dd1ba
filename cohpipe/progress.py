"""Notices and progress bars. Both are silent until a program turns the logger up to INFO."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("cohpipe")
_running: set[str] = set()  # the titles of the bars on the screen


@contextmanager
def progress(title: str, total: int, unit: str) -> Iterator[Callable[[float], object]]:
    """A bar on standard error; yields the function that advances it. A part of some work
    that has a bar of the same title gets none of its own."""
    if not total or title in _running or not log.isEnabledFor(logging.INFO):
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {n:.0f}/{total} {unit} [{elapsed}<{remaining}]"
    interval = 0.2 if sys.stderr.isatty() else 30
    with tqdm(desc=title, total=total, unit=unit, mininterval=interval, bar_format=layout) as bar:
        _running.add(title)
        try:
            yield lambda step: bar.update(min(step, total - bar.n))
        finally:
            _running.discard(title)


def size(count: float) -> str:
    """A number of bytes as people read it."""
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:  # from there on, three digits round to 1000
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} TB" if count < 999.5 else f"{count:,.0f} TB"
