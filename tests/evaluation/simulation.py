"""Pairs of equally good runs, to count how often the interval of their difference covers 0.

`python -m tests.evaluation.simulation` prints the table in docs/statistics.md.
"""

import sys

import numpy as np

from cohpipe.evaluation.metrics import Target
from cohpipe.evaluation.outcomes import Outcomes
from cohpipe.evaluation.significance import compare_pair
from cohpipe.scale import Scale

TARGET = Target("regression", Scale(1, 5, 1))


def disjoint_folds(documents, rng, folds=5):
    return np.array_split(rng.permutation(documents), folds)


def overlapping_folds(documents, rng, folds=10):
    """Each fold is a 90% sample of one test set, as in GCDC."""
    return [rng.permutation(documents)[: documents * 9 // 10] for _ in range(folds)]


def simulated_run(labels, folds, seeds, rng, *, seed_effect=0.0, noise=0.6):
    """A model errs on a document partly whatever the seed, and partly by the seed's luck.

    `seed_effect` is the deviation of the log of a seed's error size.
    """
    shared = rng.normal(0, noise, len(labels))
    luck = rng.normal(0, noise, (seeds, len(labels)))
    size = np.exp(rng.normal(0, seed_effect, (seeds, 1)))
    predictions = labels + size * (shared + luck)
    tested = np.concatenate(folds)
    document = np.tile(tested, seeds)
    seed = np.repeat(np.arange(seeds), len(tested))
    return Outcomes(
        group=np.full(len(document), "", dtype=object),
        fold=np.tile(np.repeat(np.arange(len(folds)), [len(fold) for fold in folds]), seeds),
        seed=seed,
        document=document,
        unit=document,
        label=labels[document],
        prediction=predictions[seed, document],
        targets={"": TARGET},
    )


def coverage(make_folds, metric, seeds, seed_effect, trials, resamples):
    rng = np.random.default_rng(0)
    covered = 0
    for trial in range(trials):
        labels = rng.integers(1, 6, 200).astype(float)
        folds = make_folds(len(labels), rng)
        a, b = (simulated_run(labels, folds, n, rng, seed_effect=seed_effect) for n in seeds)
        low, high = compare_pair(a, b, metric, resamples=resamples, seed=trial).interval
        covered += low <= 0 <= high
    return covered / trials


if __name__ == "__main__":
    for seeds, effect in [(1, 0), (1, 0.2), (2, 0.2), (3, 0), (3, 0.05), (3, 0.2), (10, 0.2)]:
        shares = [
            coverage(make_folds, metric, (seeds, seeds), effect, trials=500, resamples=1000)
            for make_folds, metric in [(disjoint_folds, "pearson"), (overlapping_folds, "accuracy")]
        ]
        sys.stdout.write(f"| {seeds} | {effect} | {shares[0]:.1%} | {shares[1]:.1%} |\n")
        sys.stdout.flush()
