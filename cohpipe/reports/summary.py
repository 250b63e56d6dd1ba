"""A run's stored predictions as outcomes and as figures."""

from dataclasses import dataclass

import numpy as np

from cohpipe.evaluation.metrics import main_metric
from cohpipe.evaluation.outcomes import summarise
from cohpipe.evaluation.significance import cautions
from cohpipe.runs.grades import leaked
from cohpipe.runs.outcomes import run_outcomes, target_of
from cohpipe.runs.run import Run
from cohpipe.runs.verdict import RunVerdict, verdict_of

BASELINES = ("constant", "length", "ridge")
START = "start"  # the linear start alone, stored with the baselines

Metrics = dict[str, dict[str, float | None]]  # metric -> "mean" and "sd" over seeds


@dataclass(frozen=True)
class Summary:
    """Test figures unless a name says otherwise; `metrics` is the unweighted mean of `groups`."""

    run: str
    head: str
    label: str | None  # the column that it predicts
    metric: str  # the main one
    metrics: Metrics
    pooled: Metrics  # over all folds' predictions at once, where `metrics` averages folds
    groups: dict[str, Metrics]
    baselines: dict[str, Metrics]
    linear_start: Metrics | None
    validation: Metrics
    validation_groups: dict[str, Metrics]
    test_best: dict[str, float] | None  # by group; optimistic, as the test set picks the epoch
    parameters: int
    folds: int
    seeds: int
    folds_source: str
    recipe: str
    window: str
    protocol: str
    word_vectors: str | None  # where they came from, if the head reads any
    warnings: list[str]
    verdict: RunVerdict


def has_start(run: Run) -> bool:
    return run.record.protocol.linear_start


def run_cautions(run: Run, metric: str) -> list[str]:
    test = run_outcomes(run)
    found = [*cautions(test, metric), *unstored_clusters(run)]
    if copies := len(np.unique(test.document[leaked(run, test)])):
        found.append(
            f"The run learnt from copies of {copies:,} of its test texts, which flatters every "
            "figure but those of the verdict and the card. Train it again into a new --out."
        )
    return found


def unstored_clusters(run: Run) -> list[str]:
    said = (
        "The run did not store its --fold-by clusters, so its intervals draw single texts and "
        "may be far too narrow. To get right ones, train it again into a new --out."
    )
    return [said] if run.record.spec.fold_by and run.clusters is None else []


def summarise_run(run: Run) -> Summary:
    record = run.record
    test, validation = run_outcomes(run), run_outcomes(run, part="validation")
    metric = main_metric(target_of(run, record.groups[0]))
    return Summary(
        run=str(run.folder),
        head=record.head,
        label=record.label,
        metric=metric,
        metrics=summarise(test),
        pooled=summarise(test.pooled()),
        groups={group: summarise(test.of_group(group)) for group in record.groups},
        baselines={name: summarise(run_outcomes(run, baseline=name)) for name in BASELINES},
        linear_start=summarise(run_outcomes(run, baseline=START)) if has_start(run) else None,
        validation=summarise(validation),
        validation_groups={group: summarise(validation.of_group(group)) for group in record.groups},
        test_best=_test_best(run),
        parameters=run.result["parameters"],
        folds=len(np.unique(run.folds["fold"])),
        seeds=record.protocol.seeds,
        folds_source=record.folds_source,
        recipe=record.recipe.name,
        window=record.recipe.window,
        protocol=record.protocol.name,
        word_vectors=_word_vectors(run),
        warnings=run_cautions(run, metric),
        verdict=verdict_of(run),
    )


def _word_vectors(run: Run) -> str | None:
    recipe = run.record.recipe
    if not run.record.word_width:
        return None
    return recipe.word_vectors or f"the input embeddings of {recipe.encoder}"


def _test_best(run: Run) -> dict[str, float] | None:
    curves = run.curves
    best: dict[str, dict[tuple[int, int], float]] = {}
    rows = zip(curves["group"], curves["fold"], curves["seed"], curves["test"], strict=True)
    for group, fold, seed, score in rows:
        if not np.isnan(score):
            own = best.setdefault(group, {})
            own[fold, seed] = max(own.get((fold, seed), -np.inf), score)
    return {group: float(np.mean([*own.values()])) for group, own in best.items()} or None
