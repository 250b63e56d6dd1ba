"""PyTorch's random generator, which all threads of a process share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TURN = threading.RLock()


@contextmanager
def own_generator() -> Iterator[None]:
    """Keep the generator from other threads, and put it back as it was.

    Training needs it for dropout, and building any model draws from it.
    """
    import torch

    with _TURN, torch.random.fork_rng(devices=[]):
        yield
