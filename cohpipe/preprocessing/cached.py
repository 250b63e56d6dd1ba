"""The heads' inputs, read from the cache, for training."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from cohpipe.features.sources import Loaded, Source, Streamed
from cohpipe.hardware import free_memory
from cohpipe.inputs import INPUTS, steps_of
from cohpipe.preprocessing.items import Item
from cohpipe.preprocessing.plan import Plan, item_key
from cohpipe.progress import log, size
from cohpipe.store.formats import Extent

MEMORY_SHARE = 0.4  # of what is free; the rest is for the models and other workers


class CachedInputs(Dataset[dict[str, Tensor]]):
    """Each document's inputs, read from checksummed shards when asked for."""

    def __init__(self, plan: Plan, items: Sequence[Item], inputs: Collection[str]) -> None:
        stores = plan.open_stores()
        self._extents: dict[str, list[Extent]] = {}
        for step in steps_of(inputs):
            stores[step].refresh()
            keys = [item_key(item, step) for item in items]
            own = [name for name in inputs if INPUTS[name].step == step]
            self._extents |= stores[step].locate(keys, own)
        counted = "pool" if "pool" in steps_of(inputs) else "split"
        stores[counted].refresh()
        counts = [stores[counted].count(item_key(item, counted), "sentences") for item in items]
        self.sentences = np.array(counts, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        return {name: torch.from_numpy(each[index].read()) for name, each in self._extents.items()}

    def source(self, device: str) -> Source:
        """The inputs on the device if they fit there, else streamed from the disk."""
        needed = sum(extent.bytes for each in self._extents.values() for extent in each)
        if needed > MEMORY_SHARE * free_memory(device):
            log.info("The features take %s, so they are streamed from the cache.", size(needed))
            return Streamed(
                lambda rows: [{k: v.to(device) for k, v in self[row].items()} for row in rows],
                self.sentences,
            )
        return Loaded(self.joined(device), self.sentences)

    def joined(self, device: str) -> dict[str, Tensor]:
        """Each input as one tensor, one document after another."""
        values = {}
        for name, extents in self._extents.items():
            ends = np.cumsum([extent.shape[0] for extent in extents])
            joined = np.empty((ends[-1], *extents[0].shape[1:]), extents[0].dtype)
            for end, extent in zip(ends, extents, strict=True):
                joined[end - extent.shape[0] : end] = extent.read()
            values[name] = torch.from_numpy(joined).to(device)
        return values
