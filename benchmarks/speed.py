"""Measures every speed target, each as a ratio within this one run, from an empty cache.

    python -m benchmarks.speed DATA [--cache DIR] [--json]

DATA holds the ELLIPSE essays. Keep the machine otherwise idle. It needs 3 GB of temporary disk.
"""

import argparse
import json
import platform
import sys
import tempfile
import warnings
from dataclasses import asdict, replace
from pathlib import Path

import torch

import cohpipe
from benchmarks import encoding, offline, training
from benchmarks.timing import Figure, write_essays
from cohpipe.api.options import to_request
from cohpipe.hardware import cores, resolve_device
from cohpipe.preprocessing.pipeline import Pipeline


def hardware() -> str:
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    kind = torch.backends.cpu.get_cpu_capability()
    return f"{name}, {cores()} cores, {kind}, torch {torch.__version__}"


def line(figure: Figure) -> str:
    bounds = {">=": figure.at_least, "<=": figure.at_most}
    target = "".join(f"{sign} {bound:,g}" for sign, bound in bounds.items() if bound is not None)
    value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
    return f"{figure.what:56} {value:>8}  {target:10} {'missed' * (figure.met is False)}"


def measure(folder: Path, given: argparse.Namespace):
    essays = to_request("ellipse", None, {"data": given.data}).read().documents[: given.documents]
    corpus, cache = write_essays(folder / "all.jsonl", essays), given.cache or folder / "cache"
    if not given.cache:
        yield from offline.measure(folder, essays, corpus)
    options = {"recipe": "lite", "cache": cache, "device": resolve_device("cpu")}
    request = to_request(corpus, None, options)
    cohpipe.train(corpus, seeds=1, epochs=1, out=folder / "run", **options)
    plan = request.plan()
    uncached = Pipeline(replace(plan, root=None), "cpu", write=False)
    yield from encoding.measure(uncached, essays, folder / "run")
    cached = Pipeline(plan, "cpu", write=False)
    yield from training.measure(cached, request.read(), given.baseline_steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--documents", type=int, default=2000)
    parser.add_argument("--baseline-steps", type=int, default=2, help="each takes minutes")
    parser.add_argument("--cache", type=Path, help="use this one, and do not time preprocess")
    parser.add_argument("--json", action="store_true")
    given, figures = parser.parse_args(), []
    warnings.simplefilter("ignore", cohpipe.CohpipeWarning)
    lines = sys.stderr if given.json else sys.stdout
    print(hardware(), file=lines, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for figure in measure(Path(folder), given):
            figures.append({**asdict(figure), "met": figure.met})
            print(line(figure), file=lines, flush=True)
    if given.json:
        print(json.dumps({"hardware": hardware(), "figures": figures}, indent=2))


if __name__ == "__main__":
    main()
