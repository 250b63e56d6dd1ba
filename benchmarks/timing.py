"""What the speed benchmarks share: their material, clocks, and a table's row."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from cohpipe.corpora.corpus import Document
from cohpipe.pipeline.plan import make_plan
from cohpipe.pipeline.runner import Pipeline
from cohpipe.settings.loading import load_recipe


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = ""
    detail: str = ""  # what it was made of


@dataclass(frozen=True)
class Setup:
    essays: Sequence[Document]
    folder: Path  # temporary
    cache: Path
    recipe: str = "lite"
    size: float = 1  # multiplies every number of texts

    def first(self, count: int) -> Sequence[Document]:
        return self.essays[: max(round(count * self.size), 1)]

    def pipeline(self, precision: str = "auto") -> Pipeline:
        """Without a cache, and with its encoder loaded."""
        recipe = load_recipe(self.recipe, None, {"precision": precision})
        pipeline = Pipeline(make_plan(recipe, None, "cpu"), "cpu", write=False)
        pipeline.model("encode")
        return pipeline


def write_essays(path: Path, essays: Sequence[Document]) -> Path:
    rows = ({"text": each.text, "label": each.label} for each in essays)
    known = ({key: value for key, value in row.items() if value is not None} for row in rows)
    path.write_text("".join(json.dumps(row) + "\n" for row in known))
    return path


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def in_turns(clocks: Mapping[str, Callable[[], float]], rounds: int = 2) -> dict[str, float]:
    """Each one's mean. The order is reversed in every other round, as a machine's speed drifts."""
    times: dict[str, list[float]] = {name: [] for name in clocks}
    for number in range(rounds):
        for name in list(clocks)[:: -1 if number % 2 else 1]:
            times[name].append(clocks[name]())
    return {name: mean(own) for name, own in times.items()}


def ratio(what: str, above: float, below: float) -> Figure:
    return Figure(what, above / below, "×", f"{rounded(above)} s / {rounded(below)} s")


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def python(folder: Path, *arguments: object) -> str:
    """The output of a new Python process."""
    return subprocess.check_output([sys.executable, *map(str, arguments)], cwd=folder, text=True)
