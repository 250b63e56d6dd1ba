"""One run from start to finish: features, folds, bundles, tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from cohpipe.corpora.corpus import Corpus, Skipped
from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution, run_tasks
from cohpipe.hardware import fastest_precision
from cohpipe.heads.model import model_inputs
from cohpipe.heads.registry import find_head, source_hash
from cohpipe.inputs import steps_of
from cohpipe.preprocessing.cached import CachedInputs
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.offline import Preprocessed, fill_cache
from cohpipe.preprocessing.plan import Plan
from cohpipe.progress import log, progress
from cohpipe.runs.identity import Data, identity
from cohpipe.runs.record import Kind, RunRecord
from cohpipe.runs.run import RECORD, read_record, read_stored
from cohpipe.runs.writer import RunWriter
from cohpipe.settings.protocol import Protocol
from cohpipe.store.keys import document_key
from cohpipe.training import groups as grouping
from cohpipe.training.bundle import Bundle, load_features, train_bundle
from cohpipe.training.closed_form import BASELINE_INPUTS
from cohpipe.training.finetuning import check_start
from cohpipe.training.finishing import finish_run
from cohpipe.training.folds import folds_source
from cohpipe.training.groups import Group
from cohpipe.version import __version__

LIBRARIES = ("torch", "transformers", "numpy")


@dataclass(frozen=True)
class Experiment:
    kind: Kind
    corpus: Corpus
    plan: Plan
    protocol: Protocol
    head: str
    fold_lists: grouping.Lists = None
    watch_test: bool = False
    start_from: Path | None = None
    folds_source: str = ""  # what tables call `fold_lists`, if they are not the authors'
    first_protocol: Protocol | None = None  # what the first release made of the same flags


@dataclass(frozen=True)
class Progress:
    folder: Path
    preprocessed: Preprocessed
    skipped: Sequence[Skipped]
    bundles: int
    trained: int  # by this call
    finished: bool  # false while other shards are outstanding


def run_experiment(
    experiment: Experiment,
    execution: Execution,
    out: Path | None,
    runs: Path,
    *,
    cached_only: bool = False,
) -> Progress:
    """Train what the run lacks. The same identity resumes, or is found finished."""
    experiment = _settled(experiment, execution.device)
    everything = replace(execution, shard=None)  # every shard of a run needs all the features
    groups, skipped = _groups(experiment, everything, cached_only)
    items = [item for group in groups for item in group.items]
    if experiment.kind == "finetune":
        fill_cache(experiment.plan, items, everything, wanted=["parse"], cached_only=cached_only)
    prepared = fill_cache(
        experiment.plan,
        items,
        everything,
        wanted=_steps(experiment),
        thorough=True,
        cached_only=cached_only,
    )
    folder, record = _place(experiment, groups, out, runs)
    writer = RunWriter(folder, record)
    writer.begin()
    bundles = _bundles(experiment, folder.resolve(), record, groups)
    pending: list[Bundle] = []
    if writer.finished:
        log.info("%s is finished already.", folder)
    else:
        own = [bundle for at, bundle in enumerate(bundles) if execution.owns(at)]
        pending = [bundle for bundle in own if not writer.read_bundle(bundle.name)]
        if len(pending) < len(own):
            log.info(
                "Resuming %s: %d of %d bundles are done.", folder, len(own) - len(pending), len(own)
            )
        try:
            with progress(f"train {record.head}", len(pending), "bundles") as advance:
                for _ in run_tasks(train_bundle, pending, execution):
                    advance(1)
        finally:
            load_features.cache_clear()
        finish_run(writer, experiment.corpus, experiment.plan, groups, [b.name for b in bundles])
    if not writer.finished and execution.shard is None:
        raise CohpipeError(
            f"Some jobs of {folder} did not finish. Run the same command again: it trains only "
            "the bundles that are missing."
        )
    return Progress(folder, prepared, skipped, len(bundles), len(pending), writer.finished)


def _settled(experiment: Experiment, device: str) -> Experiment:
    tuning = experiment.kind == "finetune"
    plan = replace(experiment.plan, ordered=experiment.kind == "shuffle-test")

    def settle(protocol: Protocol) -> Protocol:
        if protocol.train_precision == "auto":
            precision = experiment.plan.recipe.precision if tuning else fastest_precision(device)
            protocol = replace(protocol, train_precision=precision)
        return replace(protocol, bundle_seeds=1) if tuning else protocol

    return replace(
        experiment,
        protocol=settle(experiment.protocol),
        first_protocol=experiment.first_protocol and settle(experiment.first_protocol),
        plan=plan.including(_steps(experiment), device),
    )


def _steps(experiment: Experiment) -> tuple[str, ...]:
    """The cached steps that the baselines and the head read."""
    head = find_head(experiment.head)
    return steps_of([*BASELINE_INPUTS, *model_inputs(head, experiment.protocol)])


def _groups(
    experiment: Experiment, execution: Execution, cached_only: bool
) -> tuple[list[Group], list[Skipped]]:
    corpus, protocol, lists = experiment.corpus, experiment.protocol, experiment.fold_lists
    if lists is None and corpus.known in ("gcdc", "toefl"):
        log.info(
            "Using %s; --folds-from or --download gives their own.", folds_source(corpus, False)
        )
    if experiment.kind != "shuffle-test":
        return grouping.labelled_groups(corpus, protocol, lists), list(corpus.skipped)
    positions = grouping.shuffle_candidates(corpus)
    items = {at: Item(corpus.documents[at].text, corpus.documents[at].where) for at in positions}
    plan = experiment.plan
    fill_cache(
        plan, [*items.values()], execution, wanted=["split"], thorough=True, cached_only=cached_only
    )
    store, sentences = plan.open_stores()["split"], {}
    store.refresh()
    for chunk in chunks(positions, lambda _: 0, 1024):
        for at, split in zip(chunk, store.read([items[at].text_key for at in chunk]), strict=True):
            sentences[at] = [items[at].text[start:end] for start, end in split["sentences"]]
    groups, short = grouping.shuffled_groups(corpus, sentences, protocol, lists)
    empty = {each.where for each in corpus.documents if not each.text}
    return groups, [*(each for each in corpus.skipped if each.where in empty), *short]


def _place(
    experiment: Experiment, groups: Sequence[Group], out: Path | None, runs: Path
) -> tuple[Path, RunRecord]:
    """The run's folder and record: those that the first release gave it, if it began the run."""
    record = _record(experiment, groups)
    data = _data(experiment, groups, record)
    name = re.sub(r"\W+", "-", f"{Path(record.corpus).stem}-{record.head}", flags=re.ASCII)

    def folder_of(hashed: str) -> Path:
        return out or runs / f"{name.strip('-')}-{hashed[:8]}"

    then = replace(record, protocol=experiment.first_protocol or record.protocol)
    former = identity(then, replace(data, fold_by=()))
    folder = folder_of(former)
    if (folder / RECORD).is_file() and read_stored(folder)["format"] == 1:
        begun = read_record(folder)
        if (begun.identity, begun.spec.fold_by) == (former, record.spec.fold_by):
            if then != record:
                log.warning(
                    "%s was begun by an earlier cohpipe, with train_precision=%s and "
                    "sort_batches=%d, which the papers do not use. It is kept as it is. To train "
                    "as they did, move it away or give another --out.",
                    folder,
                    then.protocol.train_precision,
                    then.protocol.sort_batches,
                )
            return folder, begun
    record = replace(record, identity=identity(record, data))
    return folder_of(record.identity), record


def _record(experiment: Experiment, groups: Sequence[Group]) -> RunRecord:
    corpus, plan, ranking = experiment.corpus, experiment.plan, experiment.kind == "shuffle-test"
    vectors = ["document", *{"words"} & set(find_head(experiment.head).inputs)]
    first = CachedInputs(plan, groups[0].items[:1], vectors)[0]
    return RunRecord(
        identity="",
        kind=experiment.kind,
        head=experiment.head,
        head_source=source_hash(experiment.head),
        width=first["document"].shape[1],
        word_width=first["words"].shape[1] if "words" in first else 0,
        protocol=experiment.protocol,
        recipe=plan.recipe,
        keys=plan.keys,
        corpus=corpus.name,
        spec=corpus.spec,
        task=groups[0].target.task,
        classes=() if ranking else corpus.classes,
        ordered=corpus.ordered,
        groups=tuple(group.name for group in groups),
        scales={} if ranking else dict(corpus.scales),
        folds_source=experiment.folds_source
        or folds_source(corpus, experiment.fold_lists is not None),
        versions={"cohpipe": __version__, **{name: version(name) for name in LIBRARIES}},
    )


def _data(experiment: Experiment, groups: Sequence[Group], record: RunRecord) -> Data:
    corpus, earlier = experiment.corpus, experiment.start_from
    return Data(
        [(each.id, document_key(each.text), each.label, each.group) for each in corpus.documents],
        [fold.parts for group in groups for fold in group.folds],
        experiment.watch_test,
        check_start(earlier, record, corpus, groups) if earlier else "",
        [each.fold_by for each in corpus.documents],
    )


def _bundles(
    experiment: Experiment, folder: Path, record: RunRecord, groups: Sequence[Group]
) -> list[Bundle]:
    protocol, start = experiment.protocol, experiment.start_from
    seeds = range(protocol.first_seed, protocol.first_seed + protocol.seeds)
    return [
        Bundle(
            folder,
            record,
            experiment.plan,
            group,
            fold,
            tuple(seeds[at : at + protocol.bundle_seeds]),
            experiment.watch_test,
            start.resolve() if start else None,
        )
        for group in groups
        for fold in group.folds
        for at in range(0, len(seeds), protocol.bundle_seeds)
    ]
