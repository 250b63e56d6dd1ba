"""Replaying a training step as a CUDA graph, which saves launching its many small kernels."""

import math
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from cohpipe.progress import log

WARM_UP_STEPS = 3


def padded_length(sentences: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48, ..., so that a few graphs serve every batch."""
    power = 1 << max(3, math.ceil(math.log2(sentences)))
    return power * 3 // 4 if power > 8 and sentences <= power * 3 // 4 else power


class Graphs:
    """Calls `step(rows, targets, longest)`, through one graph for each shape that recurs."""

    def __init__(self, step: Callable[[Tensor, Tensor, int], Tensor]) -> None:
        self._step = step
        self._seen: Counter[tuple[int, ...]] = Counter()
        self._graphs: dict[
            tuple[int, ...], tuple[torch.cuda.CUDAGraph, Tensor, Tensor, Tensor]
        ] = {}
        self._failed = False

    def __call__(self, rows: Tensor, targets: Tensor, longest: int) -> Tensor:
        shape = (*rows.shape, longest)
        self._seen[shape] += 1
        if not self._failed and shape not in self._graphs and self._seen[shape] > WARM_UP_STEPS:
            try:
                self._graphs[shape] = self._capture(rows.clone(), targets.clone(), longest)
            except RuntimeError as error:
                self._failed = True
                self._graphs.clear()
                log.warning("No CUDA graph could be captured (%s); taking plain steps.", error)
        if shape not in self._graphs:
            return self._step(rows, targets, longest)
        graph, static_rows, static_targets, loss = self._graphs[shape]
        with torch.cuda.device(rows.device):
            static_rows.copy_(rows)
            static_targets.copy_(targets)
            graph.replay()
            return loss.clone()

    def _capture(
        self, rows: Tensor, targets: Tensor, longest: int
    ) -> tuple[torch.cuda.CUDAGraph, Tensor, Tensor, Tensor]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(rows.device), torch.cuda.graph(graph):
            loss = self._step(rows, targets, longest)
        return graph, rows, targets, loss
