"""The tables that `compare` prints."""

from collections.abc import Iterator, Sequence

from cohpipe.experiments.comparison import Comparison, Pair, RunScores, Score, Scores
from cohpipe.reports.summary import BASELINES
from cohpipe.reports.tables import Format, Table, figure, p_value, render_tables, span


def render_comparison(comparison: Comparison, form: Format = "text") -> str:
    return render_tables([_score_table(comparison), _pair_table(comparison)], form)


def _score_table(comparison: Comparison) -> Table:
    runs, metric, folds = comparison.runs, comparison.metric, comparison.folds
    groups = list(runs[0].groups) if len(runs[0].groups) > 1 else []

    def rows(name: str, about: Sequence[str], scores: Scores) -> Iterator[list[str]]:
        if not groups:
            yield [name, *about, *_cells(scores)]
            return
        yield [name, *about, "mean of groups", *_cells(scores)]
        for group in groups:
            yield [name, *[""] * len(about), group, *_cells(scores.groups[group])]

    body = [row for run in runs for row in rows(run.run, [run.head, str(run.seeds)], run)]
    body += [row for name, scores in _references(runs) for row in rows(name, ["", ""], scores)]
    return Table(
        ["run", "head", "seeds", *(["group"] if groups else []), metric, "95% interval"],
        body,
        f"Test {metric}, mean (sd) over seeds, on {folds} fold{'s' * (folds > 1)} "
        f"({comparison.folds_source}).",
    )


def _references(runs: Sequence[RunScores]) -> Iterator[tuple[str, Scores]]:
    """The linear starts and the baselines: once where all runs agree, else for each run."""
    kinds = {"linear start alone": [run.linear_start for run in runs]}
    kinds |= {f"baseline: {name}": [run.baselines[name] for run in runs] for name in BASELINES}
    for kind, scores in kinds.items():
        shown = {str([_cells(s) for s in each.groups.values()]) if each else "" for each in scores}
        if scores[0] and len(shown) == 1:
            yield kind, scores[0]
        else:
            for run, each in zip(runs, scores, strict=True):
                if each:
                    yield f"{kind}, of {run.run}", each


def _pair_table(comparison: Comparison) -> Table:
    def row(pair: Pair, other: str) -> list[str]:
        p_values = (pair.p_seeds, pair.p_seeds_holm, pair.p_bootstrap, pair.p_bootstrap_holm)
        figures = [figure(pair.difference), span(pair.interval), *map(p_value, p_values)]
        return [f"{pair.a} minus {other}", *figures]

    rows = [row(pair, pair.b) for pair in comparison.pairs]
    rows += [row(pair, "its ridge baseline") for pair in comparison.against_ridge]
    tests = ["p_seeds", "p_seeds (Holm)", "p_bootstrap", "p_bootstrap (Holm)"]
    advice = "Judge by the interval: p_seeds, the papers' t-test, takes the documents as fixed."
    return Table(
        ["pair", "difference", "95% interval", *tests],
        rows,
        f"Differences in {comparison.metric}{'; lower is better' * (comparison.metric == 'rmse')}.",
        [advice, *comparison.notes],
    )


def _cells(score: Score) -> list[str]:
    return [figure(score.mean, score.sd), span(score.interval)]
