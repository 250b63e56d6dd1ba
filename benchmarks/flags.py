"""How often a run's flags are raised: on held-out essays, and on texts that deserve them.

    python -m benchmarks.flags DATA [--cache DIR] [--recipe tiny]

DATA holds the ELLIPSE essays. Every fourth one is held out.
"""

import argparse
import random
import re
import tempfile
from pathlib import Path

import cohpipe
from cohpipe.api.options import to_request

FLAGS = ("unlike the training texts in subject", "far less coherent than the training texts")
MIXED_TEXTS, MIXED_SENTENCES = 50, 20


def measure(essays, folder: Path, options: dict) -> list[str]:
    trained = [each for at, each in enumerate(essays) if at % 4]
    held_out = [each.text for each in essays[::4]]
    quick = {"head": "mean", "folds": 2, "seeds": 1, "epochs": 1}  # no head has a say in the flags
    texts, labels = [each.text for each in trained], [each.label for each in trained]
    run = cohpipe.train(texts, labels, out=folder / "run", **quick, **options)
    scorer, draw = cohpipe.load(run, cache=options["cache"]), random.Random(0)
    sentences = [re.split(r"(?<=[.!?])\s+", text.strip()) for text in held_out]
    mixed = [
        " ".join(map(draw.choice, draw.choices(sentences, k=MIXED_SENTENCES)))
        for _ in range(MIXED_TEXTS)
    ]
    lines = [f"{'':32} {'texts':>6} {'subject':>8} {'coherence':>10}"]
    for name, own in {
        "held-out essays": held_out,
        "sentences from different essays": mixed,
        "the MIT licence": [(Path(__file__).parents[1] / "LICENSE").read_text()],
    }.items():
        found = scorer.predict(own)
        subject, coherence = (sum(flag in each.flags for each in found) for flag in FLAGS)
        lines.append(f"{name:32} {len(own):6} {subject:8} {coherence:10}")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="default: a temporary one")
    parser.add_argument("--recipe", default="tiny")
    given = parser.parse_args()
    essays = to_request("ellipse", None, {"data": given.data}).read().documents
    with tempfile.TemporaryDirectory() as folder:
        options = {"recipe": given.recipe, "cache": given.cache or Path(folder, "cache")}
        print(*measure(essays, Path(folder), options), sep="\n")


if __name__ == "__main__":
    main()
