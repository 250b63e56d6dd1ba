"""The heads' inputs, read from the cache, for training."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from cohpipe.features.pooling import members
from cohpipe.features.sources import BATCH_POSITIONS, Loaded, Source, Streamed, pass_positions
from cohpipe.hardware import free_memory
from cohpipe.heads.base import Head
from cohpipe.heads.model import own_inputs
from cohpipe.inputs import INPUTS, SENTENCE, counts_of, field_of, steps_of
from cohpipe.pipeline.computed import computed
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.plan import Plan, item_key
from cohpipe.pipeline.steps import STEPS
from cohpipe.progress import log, size
from cohpipe.store.formats import Extent, Record

MEMORY_SHARE = 0.4  # of what is free; the rest is for the models and other workers


class _Held:
    """An array in memory, in the place of an `Extent`."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.shape, self.dtype, self.bytes = values.shape, values.dtype, values.nbytes
        self.read = values.copy


class CachedInputs(Dataset[dict[str, Tensor]]):
    """Each document's inputs, read from checksummed shards when asked for. `head` computes
    those that are its own."""

    def __init__(
        self, plan: Plan, items: Sequence[Item], inputs: Collection[str], head: type[Head] = Head
    ) -> None:
        stores, inputs = plan.open_stores(), [*inputs, *counts_of(inputs)]
        self._orders = [item.order for item in items]
        self._extents: dict[str, list[Extent | _Held]] = {
            name: [*map(_Held, computed(plan, tuple(items), name, own))]
            for name, own in own_inputs(head, inputs).items()
        }
        self.sentences = np.zeros(len(items), dtype=np.int64)
        for step in steps_of(inputs):
            stores[step].refresh()
            own = [name for name in inputs if INPUTS[name].step == step]
            keys = [item_key(item, step) for item in items]
            found = stores[step].locate(keys, {*map(field_of, own)})
            self._extents |= {name: [*found[field_of(name)]] for name in own}
            self.sentences = np.maximum(
                self.sentences, [stores[step].count(key, "sentences") for key in keys]
            )
        for name in (name for name in inputs if INPUTS[name].axis == SENTENCE):
            self.sentences = np.array([each.shape[0] for each in self._extents[name]], np.int64)

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        found = {name: extents[index].read() for name, extents in self._extents.items()}
        if order := self._orders[index]:
            found = {name: _in_order(name, found, list(order)) for name in found}
        return {name: torch.from_numpy(values) for name, values in found.items()}

    @property
    def positions(self) -> int:
        """See `Source`."""
        long = (each for name, each in self._extents.items() if counts_of([name]))
        bounds = (pass_positions(self.sentences, [e.shape[0] for e in each]) for each in long)
        return min(bounds, default=BATCH_POSITIONS)

    def source(self, device: str) -> Source:
        """The inputs on the device if they fit there, else streamed from the disk.

        Words and subwords are always streamed. They are twenty times the rest, and the system
        keeps their files in memory while it has room.
        """
        needed = sum(extent.bytes for each in self._extents.values() for extent in each)
        if not counts_of(self._extents):
            if needed <= MEMORY_SHARE * free_memory(device):
                return Loaded(self.joined(device), self.sentences)
            log.info("The features take %s, so they are streamed from the cache.", size(needed))
        return Streamed(
            lambda rows: [{k: v.to(device) for k, v in self[row].items()} for row in rows],
            self.sentences,
            self.positions,
        )

    def joined(self, device: str) -> dict[str, Tensor]:
        """Each input as one tensor, one document after another."""
        values = {}
        for name, extents in self._extents.items():
            rows = sum(extent.shape[0] for extent in extents)
            values[name] = torch.from_numpy(
                np.empty((rows, *extents[0].shape[1:]), extents[0].dtype)
            )
        ends = dict.fromkeys(values, 0)
        for index in range(len(self)):
            for name, own in self[index].items():
                values[name][ends[name] : ends[name] + len(own)] = own
                ends[name] += len(own)
        return {name: joined.to(device) for name, joined in values.items()}


def _in_order(name: str, document: Record, order: list[int]) -> NDArray[Any]:
    """An input's rows once the sentences stand in this order, unless its step has seen to that."""
    axis, step, values = INPUTS[name].axis, INPUTS[name].step, document[name]
    if axis is None or not step or STEPS[step].ordered:
        return values
    if not axis.counts:
        return values[order]
    ends = np.cumsum(document[axis.counts], dtype=np.int64)
    return values[members(np.stack([ends - document[axis.counts], ends], axis=1)[order])]
