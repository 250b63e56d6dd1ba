"""Runs side by side: their scores, their baselines, and the difference of each pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cohpipe.evaluation.metrics import main_metric
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.evaluation.pairing import Design, Member, check_paired, same_validation
from cohpipe.evaluation.significance import Difference, compare_pair, holm, interval
from cohpipe.reports.summary import BASELINES, START, has_start, run_outcomes, target_of
from cohpipe.runs.run import Run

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
    notes: list[str]


def compare_runs(runs: Sequence[tuple[str, Run]], metric: str | None = None) -> Comparison:
    """Each run comes with the name to show for it. The metric defaults to the task's main one."""
    first = runs[0][1]
    metric = metric or main_metric(target_of(first, first.record.groups[0]))
    designs = [_design(name, run) for name, run in runs]
    for design in designs[1:]:
        check_paired(designs[0], design, metric)
    heads = [(name, _by_text(run)) for name, run in runs]
    pairs = _pairs([(*a, *b) for a, b in combinations(heads, 2)], metric)
    ridges = [("ridge", _by_text(run, "ridge")) for _, run in runs]
    return Comparison(
        metric=metric,
        folds=len(np.unique(first.folds["fold"])),
        folds_source=first.record.folds_source,
        runs=[_run_scores(name, run, metric) for name, run in runs],
        pairs=pairs,
        against_ridge=_pairs([(*a, *b) for a, b in zip(heads, ridges, strict=True)], metric),
        notes=_notes(dict(runs), designs),
    )


def _design(name: str, run: Run) -> Design:
    record, documents, folds = run.record, run.documents, run.folds

    def label(value: float) -> str:
        if record.task == "classification":
            return record.classes[int(value)]
        return "" if record.task == "ranking" else f"{value:.12g}"

    members = (
        Member(
            key=documents["key"][at],
            group=group,
            fold=int(fold),
            part=part,
            label=label(documents["label"][at]),
            id=documents["id"][at],
            position=int(at),
        )
        for group, fold, part, at in zip(
            folds["group"], folds["fold"], folds["part"], folds["document"], strict=True
        )
    )
    targets = {group: target_of(run, group) for group in record.groups}
    return Design(name, targets, record.classes, tuple(members))


def _by_text(run: Run, baseline: str | None = None) -> Outcomes:
    """Documents numbered by their text, so that neither row order nor unused rows matter."""
    outcomes = run_outcomes(run, baseline=baseline)
    texts = np.unique(outcomes.unit, return_inverse=True)[1]
    return replace(outcomes, document=texts, unit=texts)


def _run_scores(name: str, run: Run, metric: str) -> RunScores:
    return RunScores(
        **vars(_scores(_by_text(run), metric)),
        run=name,
        head=run.record.head,
        window=run.record.recipe.window,
        seeds=run.record.protocol.seeds,
        baselines={each: _scores(_by_text(run, each), metric) for each in BASELINES},
        linear_start=_scores(_by_text(run, START), metric) if has_start(run) else None,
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


def _notes(runs: Mapping[str, Run], designs: Sequence[Design]) -> list[str]:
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
    return notes
