"""Replaying a training step as a CUDA graph, which saves launching its many small kernels."""

import gc
import math
import weakref
from collections import Counter
from collections.abc import Callable
from inspect import ismethod

import torch
from torch import Tensor

from cohpipe.progress import log

WARM_UP_STEPS = 3

Step = Callable[[Tensor, Tensor, int], Tensor]
Captured = tuple[torch.cuda.CUDAGraph, Tensor, Tensor, Tensor]  # with its rows, targets and loss


def padded_length(sentences: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48, ..., so that a few graphs serve every batch."""
    power = 1 << max(3, math.ceil(math.log2(sentences)))
    return power * 3 // 4 if power > 8 and sentences <= power * 3 // 4 else power


class Graphs:
    """Calls `step(rows, targets, longest)`, through one graph for each shape that recurs."""

    def __init__(self, step: Step) -> None:
        # Holding the owner's method would make a cycle, which keeps a finished fold on the GPU.
        self._step = weakref.WeakMethod(step) if ismethod(step) else lambda: step
        self._seen: Counter[tuple[int, ...]] = Counter()
        self._graphs: dict[tuple[int, ...], Captured] = {}
        self._failed = False
        self._stream: torch.cuda.Stream | None = None

    def __call__(self, rows: Tensor, targets: Tensor, longest: int) -> Tensor:
        step = self._step()
        assert step is not None
        shape = (*rows.shape, longest)
        self._seen[shape] += 1
        if not self._failed and shape not in self._graphs and self._seen[shape] > WARM_UP_STEPS:
            try:
                self._graphs[shape] = self._capture(step, rows.clone(), targets.clone(), longest)
            except RuntimeError as error:
                self._failed = True
                self._graphs.clear()
                log.warning("No CUDA graph could be captured (%s); taking plain steps.", error)
        if shape not in self._graphs:
            return step(rows, targets, longest)
        graph, static_rows, static_targets, loss = self._graphs[shape]
        with torch.cuda.device(rows.device):
            static_rows.copy_(rows)
            static_targets.copy_(targets)
            graph.replay()
            return loss.clone()

    def _capture(self, step: Step, rows: Tensor, targets: Tensor, longest: int) -> Captured:
        gc.collect()  # a stale graph that is collected during a capture would break it
        # One graph runs at a time and its loss is copied at once, so all can share their memory.
        pool = next((graph.pool() for graph, *_ in self._graphs.values()), None)
        # When a capture fails, torch leaves its stream current. The outer context puts ours back.
        with torch.cuda.device(rows.device), torch.cuda.stream(torch.cuda.current_stream()):
            graph, self._stream = torch.cuda.CUDAGraph(), self._stream or torch.cuda.Stream()
            with torch.cuda.graph(graph, pool=pool, stream=self._stream):
                loss = step(rows, targets, longest)
        return graph, rows, targets, loss
