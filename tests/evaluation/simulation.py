"""Simulated runs, to count how often an interval covers the truth.

`python -m tests.evaluation.simulation seeds` and `... clusters` print docs/statistics.md's tables.
"""

import sys
from dataclasses import replace

import numpy as np

from cohpipe.evaluation.metrics import Target
from cohpipe.evaluation.outcomes import Outcomes, seed_scores
from cohpipe.evaluation.significance import compare_pair, interval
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


def clustered_run(clusters, size, rng, folds=5):
    """Half of the variance of labels and of errors is shared by a cluster, as by one writer."""
    unit = np.repeat(np.arange(clusters), size)
    own, errors = rng.normal(0, 0.6, (2, clusters))[:, unit] + rng.normal(0, 0.6, (2, len(unit)))
    return Outcomes(
        group=np.full(len(unit), "", dtype=object),
        fold=unit % folds,
        seed=np.zeros_like(unit),
        document=np.arange(len(unit)),
        unit=unit,
        label=3 + own,
        prediction=3 + own + errors,
        targets={"": TARGET},
        clustered=True,
    )


def cluster_coverage(clusters, size, metric, trials, resamples, *, by_text=False):
    """How often a run's interval covers the mean score of all the trials."""
    rng = np.random.default_rng(0)
    runs = [clustered_run(clusters, size, rng) for _ in range(trials)]
    truth = np.mean([seed_scores(run, metric)[metric] for run in runs])
    if by_text:
        runs = [replace(run, unit=run.document, clustered=False) for run in runs]
    found = [interval(run, metric, resamples=resamples, seed=n) for n, run in enumerate(runs)]
    return np.mean([low <= truth <= high for low, high in found])


def seed_rows():
    for seeds, effect in [(1, 0), (1, 0.2), (2, 0.2), (3, 0), (3, 0.05), (3, 0.2), (10, 0.2)]:
        shares = [
            coverage(make_folds, metric, (seeds, seeds), effect, trials=500, resamples=1000)
            for make_folds, metric in [(disjoint_folds, "pearson"), (overlapping_folds, "accuracy")]
        ]
        yield f"{seeds} | {effect}", shares


def cluster_rows():
    kinds = [("pearson", False), ("rmse", False), ("rmse", True)]
    for clusters, size in [(5, 40), (10, 20), (20, 10), (50, 4)]:
        shares = [cluster_coverage(clusters, size, m, 400, 400, by_text=by) for m, by in kinds]
        yield f"{clusters} of {size}", shares


if __name__ == "__main__":
    for name, shares in {"seeds": seed_rows, "clusters": cluster_rows}[sys.argv[1]]():
        sys.stdout.write(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |\n")
        sys.stdout.flush()
