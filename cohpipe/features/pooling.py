"""Vectors of sentences and noun phrases from subword states."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

Ranges = NDArray[np.int64]  # [count, 2]: first subword and one past the last


def overlapping(offsets: NDArray[np.int32], spans: NDArray[np.int32]) -> Ranges:
    """The subwords that overlap each character span; an empty range where none does.

    A subword without characters, as RoBERTa makes of a spare space, counts only between others.
    """
    visible = np.flatnonzero(offsets[:, 1] > offsets[:, 0])
    first = np.searchsorted(np.maximum.accumulate(offsets[visible, 1]), spans[:, 0], side="right")
    last = np.searchsorted(np.maximum.accumulate(offsets[visible, 0]), spans[:, 1], side="left")
    ranges = np.zeros((len(spans), 2), dtype=np.int64)
    found = last > first
    ranges[found, 0], ranges[found, 1] = visible[first[found]], visible[last[found] - 1] + 1
    return ranges


def members(ranges: Ranges) -> NDArray[np.int64]:
    """The indices in each range, one range after another."""
    lengths = ranges[:, 1] - ranges[:, 0]
    shifts = np.repeat(ranges[:, 0] - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(np.arange(len(shifts)) + shifts, dtype=np.int64)


def means(states: Tensor, ranges: Ranges) -> Tensor:
    """The mean state in each range: [count, width]."""
    lengths = ranges[:, 1] - ranges[:, 0]
    indices = torch.from_numpy(members(ranges)).to(states.device)
    starts = torch.from_numpy(np.cumsum(lengths) - lengths).to(states.device)
    return F.embedding_bag(indices, states, starts, mode="mean")


def as_stored(values: Tensor) -> Tensor:
    """Rounded to float16 as in the cache, while gradients pass through unrounded."""
    if not values.requires_grad:
        return values.half().float()
    return values + (values.half().float() - values).detach()
