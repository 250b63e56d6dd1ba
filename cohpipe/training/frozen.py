"""The frozen layers of a fine-tuning, run once for all its epochs, folds and seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from cohpipe.encoding.encoder import Encoder, States
from cohpipe.encoding.packed_upper import PackedUpper
from cohpipe.encoding.padded import PaddedForward
from cohpipe.encoding.precision import is_bert
from cohpipe.encoding.subwords import Ids, Tokenizer
from cohpipe.encoding.upper import UpperForward, resumes, stored_layers
from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.offline import fill_cache, free_disk
from cohpipe.pipeline.plan import Plan, distinct
from cohpipe.pipeline.steps.lower import from_stored
from cohpipe.pretrained import encoder_of, state_width
from cohpipe.progress import log, size
from cohpipe.seeding import own_generator
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import Recipe

_OTHERWISE = "so the frozen layers run again in every epoch"


def cache_frozen(
    plan: Plan, items: Sequence[Item], protocol: Protocol, execution: Execution, cached_only: bool
) -> Plan | None:
    """The plan under which the cache now has the `lower` step, or None if it cannot."""
    stored = _layers_to_store(plan.recipe, protocol.unfreeze)
    if not stored:
        return None
    recipe = replace(plan.recipe, layers=stored, precision=protocol.train_precision)
    lower = replace(plan, recipe=recipe).including(["lower"])
    store, texts = lower.open_stores()["lower"], distinct(items, "lower")
    store.refresh()
    lacking = store.missing(texts, thorough=True)
    if not lacking:
        return lower
    if cached_only:
        log.warning("--cached-only adds nothing to the cache, %s.", _OTHERWISE)
        return None
    needed, free = _bytes(plan, recipe, lacking), free_disk(plan)
    # A layer has about 12 * width^2 weights. A checkpoint holds four copies, and is written aside.
    layer = 4 * 12 * (state_width(recipe) // len(stored)) ** 2
    for_the_run = layer * protocol.unfreeze * (2 * 4 + protocol.folds)
    if needed + for_the_run > free:
        log.warning(
            "The frozen layers' states need about %s in %s, and the run %s. %s are free, %s. "
            "`cohpipe cache prune` frees space, and --cache chooses another disk.",
            *(size(needed), plan.root, size(for_the_run), size(free), _OTHERWISE),
        )
        return None
    log.info(
        "Running the frozen layers (1 to %d) once on %d documents: about %s in %s.",
        *(stored[-1], len(lacking), size(needed), plan.root),
    )
    try:
        fill_cache(lower, items, execution, wanted=["lower"])
    except CohpipeError as error:  # such as a read-only cache, or a quota
        log.warning("%s\nTheir states are not stored, %s.", error, _OTHERWISE)
        return None
    return lower


class FromFrozen:
    """The encoder's states for some of the `items`, from its upper layers alone."""

    def __init__(self, lower: Plan, items: Sequence[Item], encoder: Encoder, device: str) -> None:
        assert isinstance(encoder.forward, PaddedForward)
        store = lower.open_stores()["lower"]
        store.refresh()
        self._extents = store.locate([item.text_key for item in items], ["states"])["states"]
        packs = device == "cpu" and is_bert(encoder_of(lower.recipe).settings())
        self._upper = (PackedUpper if packs else UpperForward)(encoder.forward, lower.recipe.layers)
        encoder.pads = not packs
        self._encoder, self._device = encoder, device

    def __call__(self, rows: Sequence[int], documents: Sequence[Sequence[Ids]]) -> Iterator[States]:
        below: dict[Ids, torch.Tensor] = {}
        for row, sentences in zip(rows, documents, strict=True):
            windows = [ids for _, ids in self._encoder.windows(sentences)]
            stored = torch.from_numpy(self._extents[row].read()).to(self._device)
            below.update(zip(windows, stored.split([*map(len, windows)]), strict=True))
        return self._encoder(
            documents, lambda batch: self._upper(batch, [from_stored(below[ids]) for ids in batch])
        )


def _layers_to_store(recipe: Recipe, unfreeze: int) -> tuple[int, ...]:
    if not unfreeze:
        return ()
    with own_generator():
        tokenizer = Tokenizer(encoder_of(recipe), lowercase=recipe.lowercase)
        forward = PaddedForward(replace(recipe, precision="float32"), tokenizer, "cpu")
    stored = stored_layers(forward.read, unfreeze) if forward.layers else ()
    if stored and not resumes(forward, stored):
        log.warning("The layers of %s hand on more than states, %s.", recipe.encoder, _OTHERWISE)
        return ()
    return stored


def _bytes(plan: Plan, recipe: Recipe, texts: Sequence[str]) -> int:
    """A little more than their states take, from the counts that `pool` has."""
    pooled = plan.open_stores()["pool"]
    pooled.refresh()
    subwords, sentences = (
        sum(pooled.count(key, name) for key in texts) for name in ("subwords", "sentences")
    )
    rows = subwords * (2 if recipe.window == "pair" else 1) + 2 * sentences
    return rows * (state_width(recipe) + 1) * 2
