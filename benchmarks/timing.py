"""What the benchmarks share: the essays, clocks, and a figure with its target."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    parts: dict[str, object] = field(default_factory=dict)  # what the ratio was made of

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: str


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def run(folder: Path, *arguments: object) -> Finished:
    """A new Python process, timed from start to exit."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return Finished(time.perf_counter() - started, usage.ru_maxrss * unit, output)


def write_essays(path: Path, essays) -> Path:
    rows = ({"text": each.text, "label": each.label} for each in essays)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
