"""The runs of one table as figures, beside the published ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from cohpipe.corpora.corpus import Corpus, Skipped
from cohpipe.evaluation.outcomes import Outcomes, seed_scores, summarise
from cohpipe.evaluation.significance import one_sample_p
from cohpipe.experiments.catalogue import Figure, Published, RowSpec, TableSpec
from cohpipe.heads.shipped import HEADS
from cohpipe.reports.summary import BASELINES, START, Metrics, Summary
from cohpipe.runs.outcomes import run_outcomes
from cohpipe.runs.run import Run

Status = Literal["trained", "unfinished", "published only", "baseline"]


@dataclass(frozen=True)
class RowResult:
    """`mean`, `sd` and `groups` are the table's metric on the table's part."""

    name: str
    status: Status
    head: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    run: str | None = None
    mean: float | None = None
    sd: float | None = None
    groups: Mapping[str, Figure] = field(default_factory=dict)
    metrics: Metrics | None = None  # every metric, on the test sets
    validation: Metrics | None = None
    parameters: int | None = None
    test_best: float | None = None  # optimistic, as the test set picks the epoch
    published: Published | None = None
    p_published: float | None = None  # the one-sample t-test of the seeds against it


@dataclass(frozen=True)
class Setup:
    """What the rows share."""

    metric: str
    groups: list[str]
    folds: int
    folds_source: str
    seeds: int
    epochs: list[int]  # a protocol may give a head its own number
    recipe: str
    encoder: str
    protocol: str
    word_vectors: str | None  # of the rows that read any


@dataclass(frozen=True)
class Reproduction:
    table: str
    corpus: str
    part: str
    same_task: bool  # whether the corpus and its labels are those of the published figures
    setup: Setup | None  # None until a run has finished
    rows: list[RowResult]
    baselines: list[RowResult]
    skipped: list[Skipped]
    finished: bool


def assemble(
    table: TableSpec,
    corpus: Corpus,
    results: Sequence[tuple[RowSpec, Summary | str | None]],
    skipped: Sequence[Skipped],
) -> Reproduction:
    """Each row comes with its summary, the folder of its unfinished run, or None if left out."""
    done = [(result, Run(result.run)) for _, result in results if isinstance(result, Summary)]
    setup = _setup(table, done) if done else None
    same_task = _same_task(table, corpus)
    testable = same_task and setup is not None and set(setup.groups) == set(table.groups)
    rows = []
    for spec, result in results:
        row = RowResult(
            spec.name, "published only", spec.head, spec.settings, published=spec.published
        )
        if isinstance(result, Summary):
            row = _trained(row, result, table.part, testable)
        elif result is not None:
            row = replace(row, status="unfinished", run=result)
        rows.append(row)
    return Reproduction(
        table=table.name,
        corpus=corpus.name,
        part=table.part,
        same_task=same_task,
        setup=setup,
        rows=rows,
        baselines=list(_baselines(done, table.part)),
        skipped=list(skipped),
        finished=all(row.status != "unfinished" for row in rows),
    )


def _same_task(table: TableSpec, corpus: Corpus) -> bool:
    if table.corpus is None or corpus.known != table.corpus:
        return False
    return (
        corpus.columns["label"] == table.label
        and corpus.task == "classification"
        and not corpus.spec.missing_labels
        and {document.group for document in corpus.documents} <= set(table.groups)
    )


def _setup(table: TableSpec, done: Sequence[tuple[Summary, Run]]) -> Setup:
    summary, run = done[0]
    in_paper = [group for group in table.groups if group in summary.groups]
    return Setup(
        metric=summary.metric,
        groups=list(dict.fromkeys([*in_paper, *summary.groups])),
        folds=summary.folds,
        folds_source=summary.folds_source,
        seeds=summary.seeds,
        epochs=sorted({each.record.protocol.epochs for _, each in done}),
        recipe=summary.recipe,
        encoder=run.record.recipe.encoder,
        protocol=summary.protocol,
        word_vectors=next((each.word_vectors for each, _ in done if each.word_vectors), None),
    )


def _trained(row: RowResult, summary: Summary, part: str, testable: bool) -> RowResult:
    outcomes = run_outcomes(Run(summary.run), part=part)
    published = row.published.mean if row.published and testable else None
    scores = seed_scores(outcomes)[summary.metric]
    return replace(
        _scored(row, outcomes, summary.metric),
        status="trained",
        run=summary.run,
        metrics=summary.metrics,
        validation=summary.validation,
        parameters=summary.parameters,
        test_best=fmean(summary.test_best.values()) if summary.test_best else None,
        p_published=None if published is None else one_sample_p(scores, published),
    )


def _scored(row: RowResult, outcomes: Outcomes, metric: str) -> RowResult:
    groups = {
        group: Figure(**summarise(outcomes.of_group(group))[metric]) for group in outcomes.targets
    }
    whole = summarise(outcomes)[metric]
    return replace(row, mean=whole["mean"], sd=whole["sd"], groups=groups)


def _baselines(done: Sequence[tuple[Summary, Run]], part: str) -> Iterator[RowResult]:
    """What reads the mean sentence vector is given once for each window, the rest once."""
    sources: dict[str, tuple[str, Summary, Run]] = {}
    for baseline in (START, *BASELINES):
        for summary, run in done:
            name = "linear start alone" if baseline == START else f"baseline: {baseline}"
            if baseline in (START, "ridge"):
                name += f", {summary.window} window"
            if baseline != START or _starts_from_mean(summary):
                sources.setdefault(name, (baseline, summary, run))
    for name, (baseline, summary, run) in sources.items():
        sides = {p: run_outcomes(run, part=p, baseline=baseline) for p in ("test", "validation")}
        metrics, validation = map(summarise, sides.values())
        row = RowResult(name, "baseline", metrics=metrics, validation=validation)
        yield _scored(row, sides[part], summary.metric)


def _starts_from_mean(summary: Summary) -> bool:
    head = HEADS.get(summary.head)
    return summary.linear_start is not None and head is not None and head.start == "document"
