"""Six traits of ELLIPSE in one run, against each trait trained alone.

    python -m benchmarks.traits DATA [--cache DIR] [--recipe tiny] [--seeds 3]

DATA holds the ELLIPSE essays. Times are the processor's, from a full cache.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean

import cohpipe

TRAITS = ("Cohesion", "Syntax", "Vocabulary", "Phraseology", "Grammar", "Conventions")


def measure(corpus, traits, folder: Path, options: dict, **training) -> list[str]:
    """The report's lines. `options` choose the features, and `training` how they are learnt."""

    def timed(name: str, **more):
        started = time.process_time()
        result = cohpipe.train(corpus, out=folder / name, **{**options, **training, **more})
        return result, time.process_time() - started

    timed("warm-up", label_column=traits[0], folds=2, seeds=1, epochs=1)  # the cache, and imports
    together, seconds = timed("together", label_columns=traits)
    alone = {name: timed(name, label_column=name) for name in traits}
    lines = [f"{'Pearson r':12} {'together':>8} {'alone':>8} {'seconds alone':>14}"]
    for name, (result, own) in alone.items():
        shared, single = (
            each.metrics["pearson"]["mean"] for each in (together.traits[name], result)
        )
        lines.append(f"{name:12} {shared:8.3f} {single:8.3f} {own:14.1f}")
    ratio = seconds / mean(own for _, own in alone.values())
    return [*lines, f"Together: {seconds:.1f} s, {ratio:.2f} times one trait."]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="default: a temporary one")
    parser.add_argument("--recipe", default="tiny")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cache = given.cache or Path(folder, "cache")
        options = {"data": given.data, "recipe": given.recipe, "cache": cache, "device": "cpu"}
        print(*measure("ellipse", TRAITS, Path(folder), options, seeds=given.seeds), sep="\n")


if __name__ == "__main__":
    main()
