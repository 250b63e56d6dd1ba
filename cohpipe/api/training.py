"""train, finetune and shuffle-test."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from cohpipe.api.request import Request, anchored
from cohpipe.corpora.corpus import Corpus, CorpusSpec, Skipped
from cohpipe.corpora.fold_lists import read_fold_lists
from cohpipe.files import write_sealed
from cohpipe.hardware import resolve_device
from cohpipe.heads.registry import find_head
from cohpipe.preprocessing.offline import StepReport
from cohpipe.reports.summary import Summary, summarise_run
from cohpipe.runs.record import FORMAT, Kind
from cohpipe.runs.run import Run
from cohpipe.settings.loading import load_protocol
from cohpipe.settings.protocol import ARCHITECTURE
from cohpipe.training.experiment import Experiment, run_experiment


@dataclass(frozen=True)
class Training:
    """The flags that only training has. Seeds, folds and epochs are settings of the request."""

    kind: Kind = "train"
    head: str = "entity"
    protocol: str | None = None
    out: Path | None = None
    runs: Path = Path("runs")  # holds the run unless `out` is given
    folds_from: Path | None = None
    report_test_best: bool = False
    cached_only: bool = False
    start_from: Path | None = None


@dataclass(frozen=True)
class Result(Summary):
    """A finished run's figures, and what this call did to get them."""

    seconds: float
    steps: dict[str, StepReport]  # of the offline stage
    bundles: int
    bundles_trained: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class Share:
    """One shard's part of a run whose other shards are outstanding."""

    run: str
    bundles: int
    bundles_trained: int
    finished: bool = False


def train(request: Request, training: Training, corpus: Corpus | None = None) -> Result | Share:
    """`corpus` saves reading it again when several runs share it."""
    started = time.perf_counter()
    head = find_head(training.head)
    if request.execution.executor == "local":
        resolve_device(request.execution.device)
    request.load_recipe()  # a mistake in the flags shows before a large corpus is read
    labelled = training.kind != "shuffle-test"
    corpus = corpus or request.read(need_labels=labelled, for_scoring=not labelled)
    settings = request.protocol_settings
    if training.start_from:
        earlier = Run(training.start_from).record.protocol
        inherited = (*ARCHITECTURE, "folds", "fold_seed", "validation_share")
        settings = {**{name: getattr(earlier, name) for name in inherited}, **settings}
    protocol = load_protocol(
        training.protocol, settings, corpus=corpus.known, head=training.head, command=training.kind
    )
    experiment = Experiment(
        kind=training.kind,
        corpus=replace(corpus, spec=_as_read(corpus)),
        plan=request.plan(head.window),
        protocol=protocol,
        head=training.head,
        fold_lists=read_fold_lists(corpus, training.folds_from, request.spec.download),
        watch_test=training.report_test_best,
        start_from=training.start_from,
    )
    done = run_experiment(
        experiment, request.execution, training.out, training.runs, cached_only=training.cached_only
    )
    if not done.finished:
        return Share(str(done.folder), done.bundles, done.trained)
    run = Run(done.folder)
    run.verify()
    summary, metrics = summarise_run(run), done.folder / "metrics.json"
    if not metrics.exists():
        write_sealed(metrics, {"format": FORMAT, **vars(summary), "run": done.folder.name})
    return Result(
        **vars(summary),
        seconds=round(time.perf_counter() - started, 3),
        steps=done.preprocessed.steps,
        bundles=done.bundles,
        bundles_trained=done.trained,
        skipped=list(done.skipped),
    )


def _as_read(corpus: Corpus) -> CorpusSpec:
    """The flags that read this corpus again, with its guessed columns spelt out."""
    return replace(
        anchored(corpus.spec),
        text_column=corpus.columns["text"],
        label_column=corpus.columns["label"],
        id_column=corpus.columns["id"],
        group_column=corpus.columns["group"],
    )
