"""What the speed benchmarks share: their material, clocks, and a table's row."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from cohpipe.corpora.corpus import Document
from cohpipe.pipeline.plan import Plan, make_plan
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
    xlnet_tokenizer: Path | None = None

    def first(self, count: int) -> Sequence[Document]:
        return self.essays[: max(round(count * self.size), 1)]

    def plan(self, precision: str = "auto") -> Plan:
        return make_plan(load_recipe(self.recipe, None, {"precision": precision}), None, "cpu")

    def pipeline(self, precision: str = "auto") -> Pipeline:
        """Without a cache, and with its encoder loaded."""
        pipeline = Pipeline(self.plan(precision), "cpu", write=False)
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


def median_ratio(what: str, rounds: Sequence[tuple[float, float]]) -> Figure:
    """Of several rounds' seconds (above, below), with their spread."""
    ratios = [above / below for above, below in rounds]
    above, below = (rounded(median(each)) for each in zip(*rounds, strict=True))
    spread = f"{rounded(min(ratios))} to {rounded(max(ratios))} in {len(ratios)} rounds"
    return Figure(what, median(ratios), "×", f"{spread}; {above} s / {below} s")


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def python(folder: Path, *arguments: object) -> str:
    """The output of a new Python process."""
    return subprocess.check_output([sys.executable, *map(str, arguments)], cwd=folder, text=True)
