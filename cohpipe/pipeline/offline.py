"""The offline stage over a whole corpus. When the cache is full, it imports no torch."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution, run_tasks
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.plan import Plan, distinct, item_key, near_match
from cohpipe.pipeline.steps import STEPS, lineage
from cohpipe.pretrained import is_folder, state_width
from cohpipe.progress import log, progress, size
from cohpipe.store.step_store import StepStore

if TYPE_CHECKING:
    from cohpipe.pipeline.runner import Pipeline, Work

BYTES_PER_SUBWORD = 4.2  # of English text
POOLED_ROWS_PER_SUBWORD = 0.2
COUNTS = (
    "sentences",
    "noun_phrases",
    "subwords",
    "cut_by_splitter",
    "cut_for_parser",
    "cut_for_encoder",
    "parser_failures",
    "non_prose",
    "without_prose",
)


@dataclass(frozen=True)
class StepReport:
    computed: int
    reused: int
    seconds: float


@dataclass(frozen=True)
class Preprocessed:
    """What the offline stage did. Steps are counted in documents, the cuts in sentences."""

    documents: int
    steps: dict[str, StepReport]
    keys: dict[str, str]
    cache: str
    sentences: int
    noun_phrases: int
    subwords: int
    cut_by_splitter: int
    cut_for_parser: int
    cut_for_encoder: int
    parser_failures: int
    non_prose: int = 0  # pieces of code, tables, references and the like
    without_prose: int = 0  # documents


@dataclass(frozen=True)
class Job:
    """One shard's worth of work."""

    plan: Plan
    needs: Mapping[str, Sequence[Item]]  # by step


def fill_chunk(job: Job, device: str) -> "tuple[int, Work]":
    """Compute and store one shard of each step. Every executor calls this."""
    chunk = _pipeline(job.plan, device).chunk()
    for step, items in job.needs.items():
        chunk.fill(step, items)
    return len({item.text_key for items in job.needs.values() for item in items}), chunk.work


def fill_cache(
    plan: Plan,
    items: Sequence[Item],
    execution: Execution,
    *,
    wanted: Collection[str] = ("pool",),
    thorough: bool = False,
    cached_only: bool = False,
) -> Preprocessed:
    """Bring the `wanted` steps into the cache for every item.

    `thorough` is for a caller that reads them next. Their shards are read to check them, and
    a damaged shard of an earlier step is replaced only if they need it, so that training
    asks for no encoder without cause. Otherwise untouched files are trusted.
    """
    items = [item for item in items if execution.owns(int(item.text_key, 16))]
    stores = plan.open_stores()
    needs = _needs(plan, stores, items, wanted, thorough)
    computed: Counter[str] = Counter()
    seconds = dict.fromkeys(STEPS, 0.0)
    if cached_only and (absent := [step for step in wanted if step in needs]):
        raise _not_cached(plan, absent[0], len(needs[absent[0]]))
    if needs and not cached_only:
        _prepare(plan, stores, needs)
        try:
            for phase in _phases(plan, needs) if execution.in_process else [list(needs)]:
                for work in _run_phase(plan, {step: needs[step] for step in phase}, execution):
                    computed.update(work.documents)
                    seconds.update({s: seconds[s] + spent for s, spent in work.seconds.items()})
        finally:
            _pipeline.cache_clear()
        lacking: set[str] = set()
        for step in wanted:
            stores[step].refresh()
            lacking.update(stores[step].missing(distinct(items, step)))
        if lacking:
            raise CohpipeError(
                f"{len(lacking)} documents are still missing from {plan.root}, as some jobs did "
                "not finish. Run the same command again: it computes only those."
            )

    def total(count: str) -> int:
        return max(sum(stores[s].count(item_key(i, s), count) for i in items) for s in wanted)

    return Preprocessed(
        documents=len(items),
        steps={
            step: StepReport(computed[step], len(items) - computed[step], round(seconds[step], 3))
            for step in lineage(wanted, plan.recipe)
        },
        keys=plan.keys,
        cache=str(plan.root),
        **{name: total(name) for name in COUNTS},
    )


def prose_words(plan: Plan, items: Sequence[Item]) -> list[int]:
    """The number of words in each pooled item's prose, from the cache's lists alone."""
    store = plan.open_stores()["pool"]
    store.refresh()
    return [
        0
        if store.count(item.pool_key, "without_prose")
        else store.count(item.pool_key, "prose_words") or len(item.text.split())  # as on rules 1
        for item in items
    ]


def free_disk(plan: Plan) -> int:
    root = plan.root or Path()
    return shutil.disk_usage(next(path for path in (root, *root.parents) if path.exists())).free


@lru_cache(maxsize=1)
def _pipeline(plan: Plan, device: str) -> "Pipeline":
    from cohpipe.pipeline.runner import Pipeline

    return Pipeline(plan, device, write=True)


def _needs(
    plan: Plan,
    stores: Mapping[str, StepStore],
    items: Sequence[Item],
    wanted: Collection[str],
    thorough: bool,
) -> dict[str, list[Item]]:
    """For each step, the items that a later step lacks or that a damaged shard held."""
    needs: dict[str, list[Item]] = {}
    asked = {step: list(items) for step in wanted}
    for step in (step for step in reversed(STEPS) if step in asked):
        store, keyed = stores[step], distinct(items, step)
        store.refresh()
        lacking = set(store.missing(keyed, thorough=thorough and step in wanted))
        lacking &= set(distinct(asked[step], step)) | (set() if thorough else store.lost)
        found = [item for key, item in keyed.items() if key in lacking]
        if found:
            needs[step] = found
        for parent in STEPS[step].reads(plan.recipe, plan.ordered):
            asked.setdefault(parent, []).extend(found)
    return dict(reversed(needs.items()))


def _not_cached(plan: Plan, step: str, documents: int) -> CohpipeError:
    reason, window = near_match(plan, step), plan.recipe.window
    why = f" ({reason})" if reason else ""
    if step not in lineage(["pool"], plan.recipe):
        return CohpipeError(
            f"{plan.root} lacks the {step} step of {documents} documents{why}, which the head "
            "reads. Run the command once without --cached-only."
        )
    return CohpipeError(
        f"{plan.root} lacks {documents} documents in the {window} window{why}. Leave out "
        f"--cached-only, or first run `cohpipe preprocess --window {window}`, whose window later "
        "commands then take."
    )


def _phases(plan: Plan, steps: Iterable[str]) -> list[list[str]]:
    """Each step over the whole corpus in turn, so that a fault shows before the long wait. A quick
    step runs along with its slow parent, whose records are then still in memory."""
    phases: list[list[str]] = []
    for step in steps:
        leader = phases[-1][0] if phases else None
        child = leader in STEPS[step].reads(plan.recipe, plan.ordered)
        if leader and child and STEPS[leader].slow and not STEPS[step].slow:
            phases[-1].append(step)
        else:
            phases.append([step])
    return phases


def _prepare(plan: Plan, stores: Mapping[str, StepStore], needs: Mapping[str, list[Item]]) -> None:
    for step in needs:
        if reason := near_match(plan, step):
            log.info("A similar %s step is cached but does not serve: %s.", step, reason)
            break
    if "encode" in needs or (plan.ordered and "pool" in needs):
        if is_folder(plan.recipe.encoder) and not Path(plan.recipe.encoder).is_dir():
            raise CohpipeError(
                f"The encoder folder {plan.recipe.encoder} is missing, and {plan.root} lacks some "
                "documents' states. Put the folder back, or give its new place with --encoder."
            )
        _check_disk(plan, needs)
    for step in needs:
        stores[step].describe(plan.steps[step], plan.description())


def _check_disk(plan: Plan, needs: Mapping[str, list[Item]]) -> None:
    def subwords(step: str) -> float:
        return sum(len(item.text.encode()) for item in needs.get(step, ())) / BYTES_PER_SUBWORD

    rows = subwords("encode") + subwords("pool") * POOLED_ROWS_PER_SUBWORD
    expected = rows * state_width(plan.recipe) * 2  # float16
    root, free = plan.root or Path(), free_disk(plan)
    if expected > free:
        raise CohpipeError(
            f"Encoding needs about {size(expected)} in {root}, which has {size(free)} free. "
            "Free some space (`cohpipe cache prune` can), or choose another disk with --cache."
        )
    log.info(
        "Encoding %d documents with %s (%s window, %s): about %s in %s.",
        len(needs.get("encode") or needs["pool"]),
        plan.recipe.encoder,
        plan.recipe.window,
        plan.recipe.precision,
        size(expected),
        root,
    )


def _run_phase(plan: Plan, needs: Mapping[str, list[Item]], execution: Execution) -> "list[Work]":
    # A text's orders stay in one chunk, since they share windows.
    by_text: dict[str, dict[str, list[Item]]] = {}
    for step, items in needs.items():
        for item in items:
            by_text.setdefault(item.text_key, {}).setdefault(step, []).append(item)

    def characters(steps: dict[str, list[Item]]) -> int:
        return max(len(items) * len(items[0].text) for items in steps.values())

    tasks = [
        Job(plan, {step: [i for steps in chunk for i in steps.get(step, ())] for step in needs})
        for chunk in chunks(by_text.values(), characters, plan.recipe.shard_documents)
    ]
    reports = []
    with progress(" + ".join(needs), len(by_text), "documents") as advance:
        for count, work in run_tasks(fill_chunk, tasks, execution):
            reports.append(work)
            advance(count)
    return reports
