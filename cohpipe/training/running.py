"""One run from start to finish: features, folds, bundles, tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cohpipe.corpora.corpus import Skipped
from cohpipe.corpora.notices import counted
from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution, run_tasks
from cohpipe.hardware import free_memory, resolve_device
from cohpipe.pipeline.computed import computed
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.offline import Preprocessed, fill_cache, prose_words
from cohpipe.progress import log, progress
from cohpipe.runs.run import RECORD
from cohpipe.runs.writer import RunWriter, claim_run
from cohpipe.text.prose import Prose
from cohpipe.training import groups as grouping
from cohpipe.training.bundle import Bundle
from cohpipe.training.experiment import Experiment
from cohpipe.training.finishing import finish_run
from cohpipe.training.folds import folds_source
from cohpipe.training.frozen import cache_frozen
from cohpipe.training.groups import Group
from cohpipe.training.trainer import check_size, load_features, train_bundle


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
    experiment = experiment.settled(execution.device)
    everything = replace(execution, shard=None)  # every shard of a run needs all the features
    groups, skipped = _groups(experiment, everything, cached_only)
    plan, items = experiment.plan, [item for group in groups for item in group.items]
    if experiment.kind == "finetune":
        fill_cache(plan, items, everything, wanted=["parse"], cached_only=cached_only)
    prepared = fill_cache(
        plan, items, everything, wanted=experiment.steps, thorough=True, cached_only=cached_only
    )
    if prepared.without_prose:
        groups, left_out = _with_prose(experiment, items)
        skipped += left_out
    if copies := grouping.left_out(experiment.corpus, groups):
        log.warning("%s %s.", counted(len(copies), "text"), copies[0].reason)
        skipped += copies
    computed.cache_clear()
    folder, identity, records = experiment.place(groups, out, runs)
    if not (folder / RECORD).exists():  # a run that cannot train must not take the folder
        local = execution.executor == "local"
        check_size(records[0], free_memory(resolve_device(execution.device)) if local else None)
    writers = claim_run(folder, identity, records)
    bundles = _bundles(experiment, writers, groups)
    pending: list[Bundle] = []
    if all(writer.finished for writer in writers):
        log.info("%s is finished already.", folder)
    else:
        own = [bundle for at, bundle in enumerate(bundles) if execution.owns(at)]
        pending = [bundle for bundle in own if not bundle.done]
        if len(pending) < len(own):
            log.info(
                "Resuming %s: %d of %d bundles are done.", folder, len(own) - len(pending), len(own)
            )
        if pending and experiment.kind == "finetune":
            texts = [item for group in groups for item in group.items]
            lower = cache_frozen(plan, texts, experiment.protocol, everything, cached_only)
            pending = [replace(bundle, lower=lower) for bundle in pending]
        try:
            with progress(f"train {experiment.head}", len(pending), "bundles") as advance:
                for _ in run_tasks(train_bundle, pending, execution):
                    advance(1)
        finally:
            load_features.cache_clear()
            computed.cache_clear()
        finish_run(writers, experiment.corpus, plan, groups, bundles)
    finished = all(writer.finished for writer in writers)
    if not finished and execution.shard is None:
        raise CohpipeError(
            f"Some jobs of {folder} did not finish. Run the same command again: it trains only "
            "the bundles that are missing."
        )
    return Progress(folder, prepared, skipped, len(bundles), len(pending), finished)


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
            sentences[at] = Prose.of(items[at].text, split).sentences
    groups, short = grouping.shuffled_groups(corpus, sentences, protocol, lists)
    empty = {each.where for each in corpus.documents if not each.text}
    return groups, [*(each for each in corpus.skipped if each.where in empty), *short]


def _with_prose(experiment: Experiment, items: Sequence[Item]) -> tuple[list[Group], list[Skipped]]:
    """The groups, dealt again without the texts in which the splitter found no prose."""
    counts = zip(items, prose_words(experiment.plan, items), strict=True)
    without = [item for item, words in counts if not words]
    log.warning(
        "Not training on %d texts with no prose, such as %s.", len(without), without[0].where
    )
    corpus, texts = experiment.corpus, {item.text for item in without}
    groups = grouping.labelled_groups(corpus, experiment.protocol, experiment.fold_lists, texts)
    return groups, [Skipped(item.where, "no prose") for item in without]


def _bundles(
    experiment: Experiment, writers: Sequence[RunWriter], groups: Sequence[Group]
) -> list[Bundle]:
    protocol, start = experiment.protocol, experiment.start_from
    seeds = range(protocol.first_seed, protocol.first_seed + protocol.seeds)
    anchored = [RunWriter(each.folder.resolve(), each.record) for each in writers]
    return [
        Bundle(
            f"group{number}-fold{fold.number}-seed{seeds[at]}",
            tuple(each for each in anchored if group.name in each.record.groups),
            experiment.plan,
            group,
            fold,
            tuple(seeds[at : at + protocol.bundle_seeds]),
            experiment.watch_test,
            start.resolve() if start else None,
        )
        for number, group in enumerate(groups)
        for fold in group.folds
        for at in range(0, len(seeds), protocol.bundle_seeds)
    ]
