"""Running steps on a few documents: read what the cache has, compute the rest."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import torch

from cohpipe.encoding.encoder import Encoder
from cohpipe.inputs import INPUTS, field_of
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.plan import Plan, distinct, item_key
from cohpipe.pipeline.steps import STEPS
from cohpipe.seeding import own_generator
from cohpipe.store.formats import Record


@dataclass
class Work:
    """What was computed, by step."""

    documents: Counter[str] = field(default_factory=Counter)
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


class Pipeline:
    """A plan's stores and models. Each model is loaded only when a document needs it.

    It keeps no document between calls. `encoder` stands in for the plan's own, in fine-tuning.
    """

    def __init__(
        self, plan: Plan, device: str, *, write: bool, encoder: Encoder | None = None
    ) -> None:
        self.plan, self.write, self.stores = plan, write, plan.open_stores()
        self._device = device
        self._models: dict[str, Any] = {} if encoder is None else {"encode": encoder}

    @property
    def encoder(self) -> Encoder:
        return cast(Encoder, self.model("encode"))

    def model(self, step: str) -> Any:
        if step not in self._models:
            with own_generator():
                self._models[step] = STEPS[step].load(self.plan.recipe, self._device)
        return self._models[step]

    def chunk(self) -> "OpenChunk":
        """For several steps of the same few documents."""
        return OpenChunk(self)

    def get(self, step: str, items: Sequence[Item]) -> list[Record]:
        """The step's record for each item."""
        return self.chunk().get(step, items)

    def features(self, items: Sequence[Item], inputs: Sequence[str] = ()) -> list[Record]:
        return self.chunk().features(items, inputs)


class OpenChunk:
    """A `Chunk`. It holds the records that it has met, so that steps share their parents."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.recipe, self.work = pipeline.plan.recipe, Work()
        self._pipeline = pipeline
        self._held: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        for store in pipeline.stores.values():
            store.refresh()

    def model(self, step: str) -> Any:
        return self._pipeline.model(step)

    def get(self, step: str, items: Sequence[Item]) -> list[Record]:
        self.fill(step, items)
        held = self._held[step]
        if stored := [key for key in distinct(items, step) if key not in held]:
            held.update(zip(stored, self._pipeline.stores[step].read(stored), strict=True))
        return [held[item_key(item, step)] for item in items]

    def features(self, items: Sequence[Item], inputs: Sequence[str] = ()) -> list[Record]:
        """Each item's pooled record, joined by those of the `inputs` that other steps store."""
        records = [dict(record) for record in self.get("pool", items)]
        for name in (name for name in inputs if INPUTS[name].step):
            for record, stored in zip(records, self.get(INPUTS[name].step, items), strict=True):
                record[name] = stored[field_of(name)]
        return list(records)

    def fill(self, step: str, items: Sequence[Item]) -> None:
        """Compute the step for the items that lack it."""
        lacking = {k: v for k, v in distinct(items, step).items() if k not in self._held[step]}
        if stores := self._pipeline.stores:
            lacking = {key: lacking[key] for key in stores[step].missing(lacking, thorough=True)}
        if lacking:
            self._compute(step, lacking)

    @torch.no_grad()
    def _compute(self, step: str, items: dict[str, Item]) -> None:
        started, before = time.perf_counter(), sum(self.work.seconds.values())
        types = {field_of(name): each.type for name, each in INPUTS.items() if each.step == step}
        records, counts = [], []
        for record, count in STEPS[step].compute(self, list(items.values())):
            typed = {name: record[name].astype(to, copy=False) for name, to in types.items()}
            records.append({**record, **typed})
            counts.append(count)
        self._held[step].update(zip(items, records, strict=True))
        if self._pipeline.write:
            arrays = (*STEPS[step].arrays, *types)
            self._pipeline.stores[step].write(list(items), records, counts, arrays)
        in_parents = sum(self.work.seconds.values()) - before
        self.work.seconds[step] += time.perf_counter() - started - in_parents
        self.work.documents[step] += len(items)
