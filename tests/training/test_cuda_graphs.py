"""The care of CUDA graphs, against a stand-in for torch.cuda that behaves as its source reads."""

import gc
import weakref
from contextlib import contextmanager, nullcontext

import pytest
import torch

from cohpipe.training.cuda_graphs import WARM_UP_STEPS, Graphs


class Cuda:
    Stream = object

    def __init__(self):
        self.current, self.pools, self.broken = "ours", [], False

    class CUDAGraph:
        def pool(self):
            return self.memory

        def replay(self):
            pass

    def device(self, _):
        return nullcontext()

    def current_stream(self):
        return self.current

    @contextmanager
    def stream(self, stream):
        before, self.current = self.current, stream
        try:
            yield
        finally:
            self.current = before

    @contextmanager
    def graph(self, graph, pool=None, stream=None):
        before, self.current = self.current, stream
        graph.memory = pool or object()
        self.pools.append(graph.memory)
        yield
        if self.broken:
            raise RuntimeError("the capture was invalidated")
        self.current = before


class Fold:
    def __init__(self):
        self.graphs = Graphs(self.step)

    def step(self, rows, targets, longest):
        return rows + longest

    def capture(self, longest):
        for _ in range(WARM_UP_STEPS + 1):
            self.graphs(torch.zeros(1), torch.zeros(1), longest)


@pytest.fixture
def cuda(monkeypatch):
    cuda = Cuda()
    for name in ("Stream", "CUDAGraph", "device", "current_stream", "stream", "graph"):
        monkeypatch.setattr(torch.cuda, name, getattr(cuda, name))
    monkeypatch.setattr(gc, "collect", lambda: 0)  # slow in a process full of tests
    return cuda


def test_a_finished_fold_is_freed_at_once(cuda):
    fold = Fold()
    fold.capture(8)
    alive = weakref.ref(fold)
    del fold
    assert alive() is None


def test_a_folds_graphs_share_one_pool(cuda):
    fold = Fold()
    for longest in (8, 12, 16):
        fold.capture(longest)
    assert len(cuda.pools) == 3
    assert len(set(cuda.pools)) == 1


def test_a_failed_capture_gives_the_stream_back(cuda, caplog):
    cuda.broken = True
    Fold().capture(8)
    assert "taking plain steps" in caplog.text
    assert cuda.current == "ours"
