"""Pooled features read from the cache, for training."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from cohpipe.features.table import Source, Streamed, Table
from cohpipe.hardware import free_memory
from cohpipe.progress import log, size
from cohpipe.store.step_store import StepStore

MEMORY_SHARE = 0.4  # of what is free; the rest is for the models and other workers


class CachedInputs(Dataset[dict[str, Tensor]]):
    """Each document's inputs, read from checksummed shards when asked for."""

    def __init__(self, store: StepStore, keys: Sequence[str], inputs: Collection[str]) -> None:
        store.refresh()
        self._extents = store.locate(keys, inputs)
        self.sentences = np.array([store.count(key, "sentences") for key in keys], dtype=np.int64)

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
        return Table(self.joined(device), self.sentences)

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
