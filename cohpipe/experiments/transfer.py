"""The matrix of scores from training on one domain and testing on each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from cohpipe.corpora.corpus import ONE_GROUP, label_number
from cohpipe.evaluation.metrics import main_metric
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.evaluation.significance import Difference, compare_pair, interval, too_few_clusters
from cohpipe.experiments.domains import Domains, converted
from cohpipe.reports.summary import BASELINES, Metrics
from cohpipe.reports.tables import Format, Table, figure, render_tables, span
from cohpipe.runs.outcomes import run_outcomes, target_of
from cohpipe.runs.run import Run

_WIDEST_HEADER = 80  # characters; past it, the matrix numbers its columns


@dataclass(frozen=True)
class Cell:
    """The baselines, like the head, are fitted on `train` alone."""

    train: str
    test: str
    documents: int  # tested
    metrics: Metrics
    interval: tuple[float, float] | None  # 95%, of the main metric
    baselines: dict[str, Metrics]
    against_ridge: Difference


@dataclass(frozen=True)
class Transfer:
    by: str
    metric: str | None  # None, and there are no rows, until every run has finished
    runs: Mapping[str, str]  # by the domain that each trained on
    rows: list[Cell]
    warnings: list[str]


def assemble(domains: Domains, folders: Mapping[str, str], *, finished: bool) -> Transfer:
    if not finished:
        return Transfer(domains.column, None, folders, [], list(domains.notes))
    rows, warnings = [], list(domains.notes)
    for source, folder in folders.items():
        run = Run(folder)
        metric = main_metric(target_of(run, ONE_GROUP))
        sides = (_by_domain(run, side, source, domains) for side in (None, *BASELINES))
        for name, head, *others in zip(domains.folds, *sides, strict=True):
            baselines = dict(zip(BASELINES, others, strict=True))
            rows.append(
                Cell(
                    train=source,
                    test=name,
                    documents=len(np.unique(head.document)),
                    metrics=summarise(head),
                    interval=interval(head, metric),
                    baselines={each: summarise(own) for each, own in baselines.items()},
                    against_ridge=compare_pair(head, baselines["ridge"], metric),
                )
            )
            if name == source and (caution := too_few_clusters(head)):
                warnings.append(f"{name}: {caution}")
    sizes = {cell.test: cell.documents for cell in rows if cell.train == cell.test}
    if short := sum(cell.documents < sizes[cell.test] for cell in rows):
        warnings.append(
            f"{short} cells test fewer texts than the diagonal: every fold had learnt from a text "
            "with the same wording or --fold-by value as those left out."
        )
    return Transfer(domains.column, metric, folders, rows, warnings)


def _by_domain(run: Run, baseline: str | None, source: str, domains: Domains) -> Iterator[Outcomes]:
    """The test rows of each domain, on that domain's scale."""
    corpus, every = domains.corpus, run_outcomes(run, baseline=baseline)
    groups = np.array([each.group for each in corpus.documents], dtype=object)[every.document]
    labels = np.array([label_number(corpus, each) for each in corpus.documents])
    for name in domains.folds:
        own, scale = every.where(groups == name), corpus.scales.get(name)
        predicted = own.prediction.astype(np.float64)
        yield replace(
            own,
            label=labels[own.document],
            prediction=converted(predicted, corpus.scales.get(source), scale),
            targets={ONE_GROUP: replace(every.targets[ONE_GROUP], scale=scale)},
        )


def render_transfer(transfer: Transfer, form: Format = "text") -> str:
    notes = [f"Warning: {each}" for each in transfer.warnings]
    if (metric := transfer.metric) is None:
        notes.append("When every shard has ended, run the command without --shard for the matrix.")
        runs = list(transfer.runs.items())
        return Table(["trained on", "run"], runs, "Some runs are unfinished.", notes).render(form)
    # Pearson's r does not see a domain that is scored too high or too low as a whole.
    others = [name for name in transfer.rows[0].metrics if name in ("rmse", "qwk")]
    rows = [
        [
            *(cell.train, cell.test, f"{cell.documents}"),
            figure(cell.metrics[metric]["mean"], cell.metrics[metric]["sd"]),
            span(cell.interval),
            *(figure(own[metric]["mean"]) for own in cell.baselines.values()),
            *(figure(cell.against_ridge.difference), span(cell.against_ridge.interval)),
            *(figure(cell.metrics[name]["mean"], units=name == "rmse") for name in others),
        ]
        for cell in transfer.rows
    ]
    header = ["trained on", "tested on", "texts", metric, "95% interval", *BASELINES]
    cells = Table(
        [*header, "lead over ridge", "its interval", *others],
        rows,
        "Each cell, as mean (sd) over seeds, beside baselines that were trained on the same texts.",
        notes,
    )
    if form == "csv":
        return cells.render(form)
    return render_tables([_matrix(transfer, metric), cells], form)


def _matrix(transfer: Transfer, metric: str) -> Table:
    names = list(transfer.runs)
    scores = {(cell.train, cell.test): cell.metrics[metric]["mean"] for cell in transfer.rows}
    numbered = sum(map(len, names)) > _WIDEST_HEADER
    columns = [str(at) for at in range(1, len(names) + 1)] if numbered else names
    rows = []
    for train, column in zip(names, columns, strict=True):
        away = [s for test in names if test != train and (s := scores[train, test]) is not None]
        rows.append(
            [
                f"{column}: {train}" if numbered else train,
                *(figure(scores[train, test]) for test in names),
                figure(fmean(away) if away else None),
            ]
        )
    return Table(
        ["trained on", *columns, "mean of others"],
        rows,
        f"Test {metric} by {transfer.by}: trained on the row, tested on the column.",
        ["The diagonal is cross-validated, so no model is tested on a text that it learnt from."],
    )
