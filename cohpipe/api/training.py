"""train, finetune and shuffle-test."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cohpipe.analysis.card import write_cards
from cohpipe.api.destination import check_run_folder
from cohpipe.api.request import Request, anchored
from cohpipe.corpora.corpus import Corpus, Skipped
from cohpipe.corpora.fold_lists import read_fold_lists
from cohpipe.errors import CohpipeError
from cohpipe.hardware import resolve_device
from cohpipe.heads.registry import find_head
from cohpipe.pipeline.offline import StepReport
from cohpipe.reports.summary import Summary, summarise_run
from cohpipe.runs.record import Kind
from cohpipe.runs.run import Run, open_runs
from cohpipe.runs.writer import RunWriter
from cohpipe.settings.fields import names
from cohpipe.settings.loading import load_protocol
from cohpipe.settings.protocol import ARCHITECTURE, Protocol
from cohpipe.training.experiment import Experiment
from cohpipe.training.running import Progress, run_experiment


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
class Effort:
    """What one call did for a run."""

    seconds: float
    steps: dict[str, StepReport]  # of the offline stage
    bundles: int
    bundles_trained: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class Result(Effort, Summary):
    """A finished run's figures, and what this call did to get them."""


@dataclass(frozen=True)
class TraitResults(Effort):
    """A finished run of several traits. Each one's `run` is a folder inside this one."""

    run: str
    traits: dict[str, Result]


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
    return carry_out(experiment_of(request, training, corpus), request, training, started)


def train_traits(
    request: Request, training: Training, columns: Sequence[str]
) -> TraitResults | Share:
    """Train one run on several label columns."""
    started = time.perf_counter()
    if not columns:
        raise CohpipeError("--label-columns names no column. Give them as in Cohesion,Syntax.")
    spec = replace(request.spec, label_column=columns[0], rater_columns=())
    request = replace(request, spec=spec)
    experiment = experiment_of(request, training, traits=columns)
    done = _run(experiment, request, training)
    if not done.finished:
        return Share(str(done.folder), done.bundles, done.trained)
    summaries = _summaries(done.folder)
    effort = _effort(done, started)
    in_training = [each for each in done.skipped if each not in experiment.corpus.skipped]
    results = (
        Result(**vars(summary), **vars(replace(effort, skipped=[*trait.skipped, *in_training])))
        for summary, trait in zip(summaries, experiment.corpus.traits, strict=True)
    )
    return TraitResults(
        **vars(effort), run=str(done.folder), traits=dict(zip(columns, results, strict=True))
    )


def experiment_of(
    request: Request, training: Training, corpus: Corpus | None = None, traits: Sequence[str] = ()
) -> Experiment:
    """Check the flags and read the corpus. Nothing is trained."""
    head = find_head(training.head)
    request = request.for_heads(head)
    if request.execution.executor == "local":
        resolve_device(request.execution.device)
    request.load_recipe()  # a mistake in the flags shows before a large corpus is read
    check_run_folder(training.out, training.runs)
    labelled = training.kind != "shuffle-test"
    corpus = corpus or request.read(need_labels=labelled, for_scoring=not labelled, traits=traits)
    return Experiment(
        kind=training.kind,
        corpus=_as_read(corpus, traits),
        plan=request.plan(head.window, corpus=corpus),
        protocol=protocol_of(request, training, corpus.known),
        head=training.head,
        fold_lists=read_fold_lists(corpus, training.folds_from, request.spec.download),
        watch_test=training.report_test_best,
        start_from=training.start_from,
    )


def carry_out(
    experiment: Experiment, request: Request, training: Training, started: float | None = None
) -> Result | Share:
    """Train what the run lacks. Its seconds count from `started`, a `time.perf_counter()`."""
    started = started or time.perf_counter()
    done = _run(experiment, request, training)
    if not done.finished:
        return Share(str(done.folder), done.bundles, done.trained)
    return Result(**vars(_summaries(done.folder)[0]), **vars(_effort(done, started)))


def _run(experiment: Experiment, request: Request, training: Training) -> Progress:
    return run_experiment(
        experiment, request.execution, training.out, training.runs, cached_only=training.cached_only
    )


def _summaries(folder: Path) -> list[Summary]:
    """Each trait's figures. The files for other readers are written if they are not sound."""
    runs, summaries = open_runs(folder), []
    for run in runs:
        run.verify()
        summaries.append(summary := summarise_run(run))
        RunWriter(run.folder, run.record).write_metrics({**asdict(summary), "run": run.folder.name})
    write_cards(folder, runs)
    return summaries


def _effort(done: Progress, started: float) -> Effort:
    seconds = round(time.perf_counter() - started, 3)
    return Effort(seconds, done.preprocessed.steps, done.bundles, done.trained, list(done.skipped))


def protocol_of(request: Request, training: Training, corpus: str | None) -> Protocol:
    """The settings of the run, its head's own among them. `corpus` is a known corpus's name."""
    head = find_head(training.head)
    own, inherited = names(head.Settings), {}
    if training.start_from:
        earlier = vars(Run(training.start_from).record.protocol)
        inherited = {
            k: earlier[k] for k in (*ARCHITECTURE, "folds", "fold_seed", "validation_share")
        }
        inherited |= {k: v for k, v in inherited.pop("head_settings").items() if k in own}
    given = {name: value for name, value in request.settings.items() if name in own}
    return load_protocol(
        training.protocol,
        {**inherited, **request.for_heads(head).protocol_settings, **given},
        corpus=corpus,
        head=training.head,
        command=training.kind,
        own=head.Settings,
        defaults=head.protocol_defaults,
    )


def _as_read(corpus: Corpus, traits: Sequence[str]) -> Corpus:
    """With the flags that read it again, and each trait, its guessed columns spelt out."""
    spec = replace(
        anchored(corpus.spec),
        text_column=corpus.columns["text"],
        label_column=corpus.columns["label"],
        id_column=corpus.columns["id"],
        group_column=corpus.columns["group"],
    )
    named = (
        replace(trait, spec=replace(spec, label_column=name))
        for trait, name in zip(corpus.traits, traits, strict=True)
    )
    return replace(corpus, spec=spec, traits=tuple(named))
