"""Every head on CoheSentia and ELLIPSE, with and without the linear start, as a Markdown table.

    python benchmarks/heads.py --cohesentia FOLDER --ellipse CSV --work FOLDER [--cache DIR]

Each head trains in a process of its own, so that its peak memory is its own. Finished runs and
their figures are kept in --work, and the same command goes on where it stopped.
"""

import argparse
import csv
import json
import random
import resource
import sys
import time
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import cohpipe
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import read_corpus
from cohpipe.heads.shipped import HEADS
from cohpipe.reports.tables import Table

# The same for all heads, whatever they would choose, so that the heads alone differ.
SHARED = {"recipe": "tiny", "window": "pair", "protocol": "compact", "seeds": 1}
CORPORA = {
    "CoheSentia": {"folds": 3, "epochs": 10},
    "ELLIPSE": {"split_column": "split", "epochs": 3},
}
BATCH_SIZES = {"CoheSentia": 32, "ELLIPSE": 16}  # more steps, where the epochs are few


def columns(given: argparse.Namespace) -> list[tuple[str, bool]]:
    """Each corpus that was given, with the linear start and without."""
    return list(product([name for name in CORPORA if getattr(given, name.lower())], (True, False)))


def stored(work: Path, head: str, corpus: str, start: bool) -> Path:
    return work / f"{head}-{corpus}-{'start' if start else 'alone'}.json"


def write_split(ellipse: Path, path: Path) -> None:
    """One seeded split: 50% to train on, 10% to validate and 40% to test."""
    essays = list(read_corpus(CorpusSpec("ellipse", data=str(ellipse)), need_labels=True).documents)
    random.Random(0).shuffle(essays)
    parts = ["train"] * 5 + ["validation"] + ["test"] * 4
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ([each.text, each.label, parts[at % 10]] for at, each in enumerate(essays))
        csv.writer(file).writerows([["text", "label", "split"], *rows])


def train(head: str, given: argparse.Namespace) -> None:
    places = {
        "CoheSentia": {"corpus": "cohesentia", "data": given.cohesentia},
        "ELLIPSE": {
            "corpus": given.work / "ellipse.csv",
            "text_column": "text",
            "label_column": "label",
        },
    }
    for corpus, start in columns(given):
        if (path := stored(given.work, head, corpus, start)).exists():
            continue
        began = time.process_time()
        result = cohpipe.train(
            **places[corpus],
            **CORPORA[corpus],
            **SHARED,
            head=head,
            settings={"linear_start": start, "threads": 1, "batch_size": BATCH_SIZES[corpus]},
            cache=given.cache,
            device="cpu",
            workers=1,
            out=path.with_suffix(""),
        )
        rows = {"head": result.metrics, "start": result.linear_start, **result.baselines}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures = {name: metrics["pearson"]["mean"] for name, metrics in rows.items() if metrics}
        figures["bytes"] = peak * (1 if sys.platform == "darwin" else 1024)
        figures["seconds"] = time.process_time() - began
        path.write_text(json.dumps(figures))


def table(given: argparse.Namespace) -> Table:
    found = {
        head: [
            json.loads(stored(given.work, head, *column).read_text()) for column in columns(given)
        ]
        for head in given.heads
    }

    def cells(runs: list[dict], name: str) -> list[str]:
        return ["" if run.get(name) is None else f"{run[name]:.3f}" for run in runs]

    rows = [
        [head, *cells(runs, "head"), f"{max(run['bytes'] for run in runs) / 1e9:.1f}"]
        for head, runs in found.items()
    ]
    if "mean" in found:  # it starts from the mean sentence vector and the length, as most heads do
        names = {
            "start": "linear start alone",
            "ridge": "baseline: ridge",
            "length": "baseline: length",
        }
        rows += [[title, *cells(found["mean"], name), ""] for name, title in names.items()]
    header = [f"{corpus}, {'with start' if start else 'alone'}" for corpus, start in columns(given)]
    return Table(["head", *header, "peak GB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohesentia", type=Path)
    parser.add_argument("--ellipse", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--heads", nargs="+", default=list(HEADS), choices=HEADS, metavar="HEAD")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    if not columns(given):
        parser.error("Give --cohesentia, --ellipse or both.")
    if given.ellipse:
        write_split(given.ellipse, given.work / "ellipse.csv")
    processes = get_context("forkserver")
    processes.set_forkserver_preload(["cohpipe.api.training", "torch._dynamo"])  # imported once
    for head in given.heads:
        if not all(stored(given.work, head, *column).exists() for column in columns(given)):
            print(f"Training {head}.", file=sys.stderr)
            with processes.Pool(1) as pool:
                pool.apply(train, (head, given))
    print(table(given).render("markdown"))


if __name__ == "__main__":
    main()
