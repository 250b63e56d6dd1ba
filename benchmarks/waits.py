"""The offline stage: cold, warm, and with ten times the documents."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.timing import Figure, Finished, run, write_essays

# The command, with a clock around the encoder's forward passes.
CLOCKED = """
import atexit, json, sys, time
from cohpipe.preprocessing.encoding.encoder import Encoder
from cohpipe.cli.main import main

inner, spent = Encoder._encode, []
def clocked(self, windows):
    started = time.perf_counter()
    encoded = inner(self, windows)
    spent.append(time.perf_counter() - started)
    return encoded
Encoder._encode = clocked
atexit.register(lambda: open("encoder.json", "w").write(json.dumps(sum(spent))))
main()
"""


def preprocess(folder: Path, corpus: Path, cache: str, launcher=("-m", "cohpipe")) -> Finished:
    flags = ["--corpus", corpus, "--recipe", "lite", "--cache", cache, "--device", "cpu", "--json"]
    return run(folder, *launcher, "-q", "preprocess", *flags)


def measure(folder: Path, essays, corpus: Path) -> Iterator[Figure]:
    """`corpus` is the file of all the essays, which this leaves in `folder/cache`."""
    tenth = preprocess(folder, write_essays(folder / "tenth.jsonl", essays[::10]), "cache-tenth")
    cold = preprocess(folder, corpus, "cache", ("-c", CLOCKED))
    encoder, report = json.loads((folder / "encoder.json").read_text()), json.loads(cold.output)
    stored = {
        step: sum(path.stat().st_size for path in (folder / "cache" / step).rglob("*"))
        for step in report["steps"]
    }
    yield Figure(
        "cold preprocess / its encoder alone",
        cold.seconds / encoder,
        at_most=1.15,
        parts={
            "seconds": cold.seconds,
            "encoder_seconds": encoder,
            "steps": {name: step["seconds"] for name, step in report["steps"].items()},
            "documents": len(essays),
            "subwords": report["subwords"],
            "bytes": stored,
        },
    )
    times = {"all_seconds": cold.seconds, "tenth_seconds": tenth.seconds}
    yield Figure("ten times the documents: time", cold.seconds / tenth.seconds, None, 11, times)
    peaks = {"all_bytes": cold.peak_bytes, "tenth_bytes": tenth.peak_bytes}
    ratio = cold.peak_bytes / tenth.peak_bytes
    yield Figure("ten times the documents: memory", ratio, None, 1.3, peaks)
    pairs = [
        (preprocess(folder, corpus, "cache"), run(folder, "-c", "import torch")) for _ in range(5)
    ]
    warm, torch = (median(each.seconds for each in column) for column in zip(*pairs, strict=True))
    parts = {"seconds": warm, "import_seconds": torch}
    yield Figure("warm preprocess / import torch", warm / torch, at_most=1, parts=parts)
