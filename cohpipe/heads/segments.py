"""Words in sentences, and sentences in documents, padded only to the longest of their like."""

from collections.abc import Callable

import torch
from torch import Tensor

_OverTime = Callable[[Tensor, Tensor], Tensor]  # of x [segments, time, width] and its mask

SHORT = 8  # segments up to this length share a bucket
SPREAD = 1.5  # in any other bucket, the longest is at most this many times the shortest


class Segments:
    """Consecutive runs of the rows of a tensor [rows, width]. Each has at least one row."""

    def __init__(self, counts: Tensor) -> None:
        self.counts = counts.long()
        self.ends = self.counts.cumsum(0)
        self.starts = self.ends - self.counts

    def padded(self, x: Tensor, which: Tensor) -> tuple[Tensor, Tensor]:
        """These segments side by side, [which, longest, width], and their mask."""
        at = torch.arange(int(self.counts[which].max()), device=x.device)
        mask = at < self.counts[which, None]
        rows = self.starts[which, None] + at * mask
        return x.index_select(0, rows.flatten()).unflatten(0, rows.shape), mask

    def pool(self, layer: _OverTime, x: Tensor) -> Tensor:
        """[segments, ...], from a layer that gives one vector for each segment."""
        return by_length(lambda which: layer(*self.padded(x, which)), self.counts)

    def transform(self, layer: _OverTime, x: Tensor) -> Tensor:
        """[rows, ...], from a layer that gives one vector for each row."""
        pieces, places = [], []
        for which in _buckets(self.counts):
            some, mask = self.padded(x, which)
            real = mask.flatten().nonzero()[:, 0]
            pieces.append(layer(some, mask).flatten(0, 1).index_select(0, real))
            places.append(self.starts[which][real // mask.shape[1]] + real % mask.shape[1])
        return torch.cat(pieces).index_select(0, torch.cat(places).argsort())

    def neighbours(self, step: int) -> tuple[Tensor, Tensor]:
        """The row `step` (1 or -1) on from each row, and whether the segment has one.

        Where it has none, the row itself stands in.
        """
        rows = torch.arange(int(self.ends[-1]), device=self.ends.device)
        there = ~torch.isin(rows, self.ends - 1 if step > 0 else self.starts)
        return rows + step * there, there


def by_length(function: Callable[[Tensor], Tensor], lengths: Tensor) -> Tensor:
    """function(indices) for each bucket of like lengths, joined in the order of `lengths`."""
    buckets = _buckets(lengths)
    results = torch.cat([function(which) for which in buckets])
    return results.index_select(0, torch.cat(buckets).argsort())


def _buckets(lengths: Tensor) -> list[Tensor]:
    sizes = ((lengths / SHORT).clamp_min(1).log2() / torch.tensor(SPREAD).log2()).ceil()
    return [(sizes == size).nonzero()[:, 0] for size in sizes.unique()]
