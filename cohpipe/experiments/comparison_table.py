"""The tables that `compare` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cohpipe.experiments.comparison import Comparison, Pair, RunScores, Score, Scores
from cohpipe.reports.summary import BASELINES
from cohpipe.reports.tables import Format, Table, figure, p_value, render_tables, setting, span


def render_comparison(comparison: Comparison, form: Format = "text", trait: str = "") -> str:
    tables = [_score_table(comparison), _pair_table(comparison)]
    if comparison.runs[0].settings:
        tables.append(_settings_table(comparison.runs))
    if trait:
        tables = [replace(each, title=f"{trait}. {each.title}") for each in tables]
    return render_tables(tables, form)


def _score_table(comparison: Comparison) -> Table:
    runs, metric, folds = comparison.runs, comparison.metric, comparison.folds
    units = metric == "rmse"
    groups = list(runs[0].groups) if len(runs[0].groups) > 1 else []

    def rows(name: str, about: Sequence[str], scores: Scores) -> Iterator[list[str]]:
        more = ["", ""]
        if isinstance(scores, RunScores):
            more = [figure(each, units=units) for each in (scores.pooled, scores.validation)]
        if not groups:
            yield [name, *about, *_cells(scores, units), *more]
            return
        yield [name, *about, "mean of groups", *_cells(scores, units), *more]
        for group in groups:
            yield [name, *[""] * len(about), group, *_cells(scores.groups[group], units), "", ""]

    body = [row for run in runs for row in rows(run.run, [run.head, str(run.seeds)], run)]
    body += [row for name, scores in _references(runs) for row in rows(name, ["", ""], scores)]
    header = ["run", "head", "seeds", *(["group"] if groups else [])]
    return Table(
        [*header, metric, "95% interval", "folds pooled", "validation"],
        body,
        f"Test {metric}, mean (sd) over seeds, on {folds} fold{'s' * (folds > 1)} "
        f"({comparison.folds_source}).",
    )


def _references(runs: Sequence[RunScores]) -> Iterator[tuple[str, Scores]]:
    """The linear starts and the baselines: once where all runs agree, else for each run."""
    kinds = {"linear start alone": [run.linear_start for run in runs]}
    kinds |= {f"baseline: {name}": [run.baselines[name] for run in runs] for name in BASELINES}
    for kind, scores in kinds.items():
        shown = {
            str([_cells(s, True) for s in each.groups.values()]) if each else "" for each in scores
        }
        if scores[0] and len(shown) == 1:
            yield kind, scores[0]
        else:
            for run, each in zip(runs, scores, strict=True):
                if each:
                    yield f"{kind}, of {run.run}", each


def _pair_table(comparison: Comparison) -> Table:
    def row(pair: Pair, other: str) -> list[str]:
        p_values = (pair.p_seeds, pair.p_seeds_holm, pair.p_bootstrap, pair.p_bootstrap_holm)
        gap = _cells(Score(pair.difference, None, pair.interval), pair.metric == "rmse")
        return [f"{pair.a} minus {other}", *gap, *map(p_value, p_values)]

    rows = [row(pair, pair.b) for pair in comparison.pairs]
    rows += [row(pair, "its ridge baseline") for pair in comparison.against_ridge]
    rows += [row(pair, "its linear start") for pair in comparison.against_start]
    tests = ["p_seeds", "p_seeds (Holm)", "p_bootstrap", "p_bootstrap (Holm)"]
    advice = "Judge by the interval: p_seeds, the papers' t-test, takes the documents as fixed."
    return Table(
        ["pair", "difference", "95% interval", *tests],
        rows,
        f"Differences in {comparison.metric}{'; lower is better' * (comparison.metric == 'rmse')}.",
        [advice, *comparison.notes],
    )


def _settings_table(runs: Sequence[RunScores]) -> Table:
    """Columns are numbered, as a run's name may be long, repeated, or that of another column."""
    rows = [[name, *(setting(run.settings[name]) for run in runs)] for name in runs[0].settings]
    header = ["setting", *(f"run {number}" for number in range(1, len(runs) + 1))]
    key = ", ".join(f"{number} is {run.run}" for number, run in enumerate(runs, 1))
    return Table(header, rows, f"The settings in which the runs differ. Run {key}.")


def _cells(score: Score, units: bool) -> list[str]:
    return [figure(score.mean, score.sd, units=units), span(score.interval, units=units)]
