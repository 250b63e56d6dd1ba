"""What a user waits for, from the shell to the answer."""

import csv
import json
import time
from collections.abc import Iterator
from dataclasses import replace
from statistics import correlation, median

from benchmarks.timing import Figure, Setup, python, ratio, seconds, write_essays

REPEATS = 3
SHORT_TEXTS, SHORT_WORDS = 1000, 50
ESSAYS = 100
TRAIN_FLAGS = ()  # none: the defaults are what is measured


def command(setup: Setup, *arguments: object) -> tuple[float, str]:
    """Its seconds and its output."""
    flags = ["--recipe", setup.recipe, "--device", "cpu", "--fresh"]
    started = time.perf_counter()
    output = python(setup.folder, "-m", "cohpipe", "-q", *arguments, *flags)
    return time.perf_counter() - started, output


def scoring(setup: Setup) -> Iterator[Figure]:
    def score(corpus, *flags: str) -> tuple[float, list[float]]:
        spent, output = command(setup, "score", "--corpus", corpus, "--cache", "empty", *flags)
        scores = (row["prediction"] for row in csv.DictReader(output.splitlines()))
        return spent, [float(each) for each in scores if each]  # a text without prose has none

    essay = sorted(setup.essays, key=lambda each: len(each.text))[len(setup.essays) // 2]
    one = write_essays(setup.folder / "one.jsonl", [replace(essay, label=None)])
    spent = median(score(one)[0] for _ in range(REPEATS))
    torch = median(
        seconds(lambda: python(setup.folder, "-c", "import torch")) for _ in range(REPEATS)
    )
    detail = f"{len(essay.text.split())} words; `import torch` alone takes {torch:.1f} s"
    yield Figure("`score` of one essay", spent, "s", detail)

    texts = [
        replace(each, text=" ".join(each.text.split()[:SHORT_WORDS]), label=None)
        for each in setup.first(SHORT_TEXTS)
    ]
    short = write_essays(setup.folder / "short.jsonl", texts)
    int8, ours = score(short, "--set", "precision=int8")
    float32, exact = score(short, "--set", "precision=float32")
    yield Figure(f"`score` of {len(texts):,} texts of {SHORT_WORDS} words, in int8", int8, "s")
    yield ratio("its speed against float32", float32, int8)
    yield Figure("the correlation of its scores with float32's", correlation(ours, exact))


def training(setup: Setup) -> Iterator[Figure]:
    essays = setup.first(ESSAYS)
    flags = [
        "--corpus",
        write_essays(setup.folder / "essays.jsonl", essays),
        "--cache",
        setup.cache,
        "--json",
    ]
    cold, output = command(setup, "preprocess", *flags)
    report = json.loads(output)
    if report["steps"]["encode"]["computed"]:
        stored = sum(path.stat().st_size for path in setup.cache.rglob("*")) / report["subwords"]
        detail = (
            f"{report['steps']['encode']['seconds']:.0f} s in `encode`; {report['subwords']:,} "
            f"subwords, and {stored:,.0f} bytes of cache for each"
        )
        yield Figure(f"`preprocess` of {len(essays):,} essays", cold, "s", detail)
    yield Figure("`preprocess` again, from the cache", command(setup, "preprocess", *flags)[0], "s")
    spent, _ = command(setup, "train", *flags, *TRAIN_FLAGS)
    yield Figure(f"a default `train` on {len(essays):,} essays", spent, "s", "from the cache")
