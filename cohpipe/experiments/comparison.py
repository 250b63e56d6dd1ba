"""Runs side by side: their scores, their baselines, and the difference of each pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cohpipe.evaluation.metrics import main_metric
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.evaluation.significance import Difference, compare_pair, holm, interval
from cohpipe.reports.pairing import Design, by_text, check_paired, design_of, same_validation
from cohpipe.reports.summary import (
    BASELINES,
    START,
    has_start,
    run_cautions,
)
from cohpipe.runs.outcomes import run_outcomes, target_of
from cohpipe.runs.run import Run
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import Recipe

ENOUGH_SEEDS = 3  # for the interval to hold its 95%; see docs/statistics.md


@dataclass(frozen=True)
class Score:
    mean: float | None
    sd: float | None  # over seeds
    interval: tuple[float, float] | None  # 95%, over documents and seeds


@dataclass(frozen=True)
class Scores(Score):
    """The unweighted mean of the groups, and each group."""

    groups: dict[str, Score]


@dataclass(frozen=True)
class RunScores(Scores):
    run: str
    head: str
    window: str
    seeds: int
    baselines: dict[str, Scores]
    linear_start: Scores | None
    pooled: float | None  # the metric over all folds' predictions at once
    validation: float | None
    settings: dict[str, object]  # only those in which the runs differ


@dataclass(frozen=True)
class Pair(Difference):
    a: str
    b: str
    metric: str
    p_seeds_holm: float | None
    p_bootstrap_holm: float | None


@dataclass(frozen=True)
class Comparison:
    metric: str
    folds: int
    folds_source: str
    runs: list[RunScores]
    pairs: list[Pair]  # of two runs
    against_ridge: list[Pair]  # each run minus its own ridge baseline
    against_start: list[Pair]  # each run that has a linear start, minus that start alone
    notes: list[str]


def compare_runs(runs: Sequence[tuple[str, Run]], metric: str | None = None) -> Comparison:
    """Each run comes with the name to show for it. The metric defaults to the task's main one."""
    first = runs[0][1]
    metric = metric or main_metric(target_of(first, first.record.groups[0]))
    designs = [design_of(name, run) for name, run in runs]
    for design in designs[1:]:
        check_paired(designs[0], design, metric)
    heads = [(name, by_text(run)) for name, run in runs]
    pairs = _pairs([(*a, *b) for a, b in combinations(heads, 2)], metric)
    ridges = [("ridge", by_text(run, "ridge")) for _, run in runs]
    starts = [
        (*head, "linear start", by_text(run, START))
        for head, (_, run) in zip(heads, runs, strict=True)
        if has_start(run)
    ]
    against_start, settings = _pairs(starts, metric), _differing([run for _, run in runs])
    return Comparison(
        metric=metric,
        folds=len(np.unique(first.folds["fold"])),
        folds_source=first.record.folds_source,
        runs=[_run_scores(*each, metric, own) for each, own in zip(runs, settings, strict=True)],
        pairs=pairs,
        against_ridge=_pairs([(*a, *b) for a, b in zip(heads, ridges, strict=True)], metric),
        against_start=against_start,
        notes=[*_notes(dict(runs), designs, metric), *_idle_heads(against_start)],
    )


def settings_of(recipe: Recipe, protocol: Protocol) -> dict[str, object]:
    """Every setting by the name that `--set` knows, a head's own among them."""
    found = {"recipe": recipe.name, "protocol": protocol.name, **vars(recipe), **vars(protocol)}
    del found["name"], found["head_settings"]
    return {**found, **protocol.head_settings}


def _differing(runs: Sequence[Run]) -> list[dict[str, object]]:
    """For each run, its value of every setting on which some two runs disagree."""
    every = [
        {"kind": run.record.kind, **settings_of(run.record.recipe, run.record.protocol)}
        for run in runs
    ]
    differing = [
        name
        for name in dict.fromkeys(name for each in every for name in each)
        if any(each.get(name) != every[0].get(name) for each in every)
    ]
    return [{name: each.get(name) for name in differing} for each in every]


def _run_scores(name: str, run: Run, metric: str, settings: dict[str, object]) -> RunScores:
    return RunScores(
        **vars(_scores(by_text(run), metric)),
        run=name,
        head=run.record.head,
        window=run.record.recipe.window,
        seeds=run.record.protocol.seeds,
        baselines={each: _scores(by_text(run, each), metric) for each in BASELINES},
        linear_start=_scores(by_text(run, START), metric) if has_start(run) else None,
        pooled=summarise(run_outcomes(run).pooled())[metric]["mean"],
        validation=summarise(run_outcomes(run, part="validation"))[metric]["mean"],
        settings=settings,
    )


def _scores(outcomes: Outcomes, metric: str) -> Scores:
    whole = _score(outcomes, metric)
    groups = {
        group: _score(outcomes.of_group(group), metric) if len(outcomes.targets) > 1 else whole
        for group in outcomes.targets
    }
    return Scores(**vars(whole), groups=groups)


def _score(outcomes: Outcomes, metric: str) -> Score:
    if metric not in outcomes.metrics:  # a group without a scale has no QWK
        return Score(None, None, None)
    figures = summarise(outcomes)[metric]
    return Score(figures["mean"], figures["sd"], interval(outcomes, metric))


def _pairs(sides: Sequence[tuple[str, Outcomes, str, Outcomes]], metric: str) -> list[Pair]:
    differences = [compare_pair(a, b, metric) for _, a, _, b in sides]
    of_seeds = holm([each.p_seeds for each in differences])
    of_draws = holm([each.p_bootstrap for each in differences])
    return [
        Pair(**vars(each), a=a, b=b, metric=metric, p_seeds_holm=seeds, p_bootstrap_holm=draws)
        for (a, _, b, _), each, seeds, draws in zip(
            sides, differences, of_seeds, of_draws, strict=True
        )
    ]


def _idle_heads(against_start: Sequence[Pair]) -> list[str]:
    def ahead(pair: Pair) -> bool:
        low, high = pair.interval or (0, 0)
        return high < 0 if pair.metric == "rmse" else low > 0

    idle = dict.fromkeys(pair.a for pair in against_start if not ahead(pair))
    return [f"The head adds nothing clear to its linear start in {', '.join(idle)}."] * bool(idle)


def _notes(runs: Mapping[str, Run], designs: Sequence[Design], metric: str) -> list[str]:
    notes = []
    seeds = {name: run.record.protocol.seeds for name, run in runs.items()}
    if few := [f"{name} ({count})" for name, count in seeds.items() if count < ENOUGH_SEEDS]:
        notes.append(
            f"Fewer than {ENOUGH_SEEDS} seeds: {', '.join(few)}. The intervals are too narrow if "
            f"seeds differ much; train with --seeds {ENOUGH_SEEDS} or more."
        )
    if not all(same_validation(designs[0], design) for design in designs[1:]):
        notes.append(
            "The runs share their test folds, but divide the rest differently between training "
            "and validation."
        )
    drawn = {(run.record.protocol.permutations, run.record.keys["split"]) for run in runs.values()}
    if designs[0].task == "ranking" and len(drawn) > 1:
        notes.append("The runs share their documents, but may differ in the permutations of them.")
    cautioned: dict[str, list[str]] = {}
    for name, run in runs.items():
        for caution in run_cautions(run, metric):
            cautioned.setdefault(caution, []).append(name)
    return [*notes, *(f"{', '.join(names)}: {caution}" for caution, names in cautioned.items())]
