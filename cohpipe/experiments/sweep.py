"""Runs that differ in settings, and the honest test figure of choosing among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cohpipe.evaluation.metrics import Floats, measure
from cohpipe.evaluation.outcomes import Outcomes, defined_mean, joined, summarise
from cohpipe.evaluation.significance import Difference, cautions, compare_pair, interval
from cohpipe.reports.summary import BASELINES, Metrics, Summary
from cohpipe.reports.tables import Format, Table, figure, render_tables, setting, span
from cohpipe.runs.outcomes import run_outcomes
from cohpipe.runs.run import Run
from cohpipe.runs.verdict import UNUSABLE

_GroupFold = tuple[str, int]  # a group and a fold


@dataclass(frozen=True)
class Combination:
    """Its figures are None while other shards of its run are outstanding."""

    settings: Mapping[str, object]
    run: str
    validation: Metrics | None = None
    metrics: Metrics | None = None


@dataclass(frozen=True)
class FoldChoice:
    group: str
    fold: int
    settings: Mapping[str, object]
    run: str
    validation: float


@dataclass(frozen=True)
class Chosen:
    """`settings` and `run` are the ones to use: the best on validation over all folds.

    A document that validates one fold is tested in another, so that run's own test figure is a
    little flattered. The figures here are those of choosing in each fold for itself.
    """

    settings: Mapping[str, object]
    run: str
    metrics: Metrics
    interval: tuple[float, float] | None  # 95%, of the main metric
    baselines: dict[str, Metrics]
    against_ridge: Difference
    folds: list[FoldChoice]


@dataclass(frozen=True)
class Sweep:
    rows: list[Combination]
    metric: str | None = None  # None, as is `chosen`, until every run has finished
    chosen: Chosen | None = None
    warnings: list[str] = field(default_factory=list)


def assemble(results: Sequence[tuple[Mapping[str, object], Summary | str]]) -> Sweep:
    """Each combination comes with its summary, or with the folder of its unfinished run."""
    rows = [
        Combination(settings, done)
        if isinstance(done, str)
        else Combination(settings, done.run, done.validation, done.metrics)
        for settings, done in results
    ]
    summaries = [done for _, done in results if isinstance(done, Summary)]
    if len(summaries) < len(rows):
        return Sweep(rows)
    runs, metric = [Run(row.run) for row in rows], summaries[0].metric
    scores = validation_scores([run_outcomes(run, part="validation") for run in runs], metric)

    def of_choice(baseline: str | None = None) -> Outcomes:
        return chosen_outcomes([run_outcomes(run, baseline=baseline) for run in runs], scores)

    test, baselines = of_choice(), {name: of_choice(name) for name in BASELINES}
    best = rows[_best(defined_mean(list(scores.values()), axis=0))]
    winners = {place: _best(own) for place, own in scores.items()}
    chosen = Chosen(
        settings=best.settings,
        run=best.run,
        metrics=summarise(test),
        interval=interval(test, metric),
        baselines={name: summarise(each) for name, each in baselines.items()},
        against_ridge=compare_pair(test, baselines["ridge"], metric),
        folds=[
            FoldChoice(*place, rows[at].settings, rows[at].run, float(scores[place][at]))
            for place, at in winners.items()
        ],
    )
    warnings = cautions(test, metric)
    if (verdict := summaries[rows.index(best)].verdict).level == UNUSABLE:
        warnings.append(f"{best.run}: {verdict.sentence}")
    return Sweep(rows, metric, chosen, warnings)


def validation_scores(validation: Sequence[Outcomes], metric: str) -> dict[_GroupFold, Floats]:
    """For each fold, every combination's score on that fold's validation rows, over its seeds."""
    found: dict[_GroupFold, list[float]] = {}
    for outcomes in validation:
        for group, target in outcomes.targets.items():
            seeds: dict[int, list[float]] = {}
            for fold, _, rows in outcomes.cells(group):
                score = measure(target, outcomes.label[rows], outcomes.prediction[rows])[metric]
                seeds.setdefault(fold, []).append(score)
            for fold, own in seeds.items():
                found.setdefault((group, fold), []).append(float(defined_mean(own)))
    return {place: np.array(own) for place, own in found.items()}


def chosen_outcomes(tests: Sequence[Outcomes], scores: Mapping[_GroupFold, Floats]) -> Outcomes:
    """Each fold's test rows, from the combination with that fold's best validation score."""
    winners = ((tests[_best(own)], *place) for place, own in scores.items())
    return joined([o.where((o.group == group) & (o.fold == fold)) for o, group, fold in winners])


def _best(scores: Floats) -> int:
    """An undefined score loses, and a tie goes to the first."""
    return int(np.nan_to_num(scores, nan=-np.inf).argmax())


def render_sweep(sweep: Sweep, form: Format = "text") -> str:
    chosen, metric = sweep.chosen, sweep.metric
    if chosen is None or metric is None:
        states = [[_flags(r), "finished" if r.metrics else "unfinished", r.run] for r in sweep.rows]
        note = "When every shard has ended, run the command without --shard to see the choice."
        return Table(["settings", "state", "run"], states, notes=[note]).render(form)

    def test(metrics: Metrics | None) -> str:
        return figure(metrics[metric]["mean"], metrics[metric]["sd"]) if metrics else ""

    rows = [
        [
            _flags(row),
            figure(row.validation[metric]["mean"] if row.validation else None),
            f"{sum(each.settings == row.settings for each in chosen.folds)} of {len(chosen.folds)}",
            test(row.metrics),
            row.run,
        ]
        for row in sweep.rows
    ]
    every = Table(
        ["settings", f"validation {metric}", "folds won", f"test {metric}", "run"],
        rows,
        "Every combination; mean (sd) over seeds. The best of these test scores is optimistic.",
    )
    lead = chosen.against_ridge
    honest = Table(
        ["model", f"test {metric}", "95% interval"],
        [
            ["the choice", test(chosen.metrics), span(chosen.interval)],
            *([f"baseline: {name}", test(own), ""] for name, own in chosen.baselines.items()),
            ["the choice minus ridge", figure(lead.difference), span(lead.interval)],
        ],
        "The figure to report: each fold tests the combination that won on its validation set.",
        [
            *(f"Warning: {each}" for each in sweep.warnings),
            f"For new texts, use {chosen.run} ({_flags(chosen)}), the best on validation overall.",
        ],
    )
    return render_tables([every, honest], form)


def _flags(row: Combination | Chosen) -> str:
    return " ".join(f"{name}={setting(value)}" for name, value in row.settings.items())
