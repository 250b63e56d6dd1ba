"""Worker processes on this machine."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cohpipe.errors import CohpipeError
from cohpipe.execution.options import Execution, Report, Task, environment
from cohpipe.hardware import resolve_device

_NO_SPINNING = {"GOMP_SPINCOUNT": "0", "KMP_BLOCKTIME": "0"}  # it would starve the other workers


def worker_devices(execution: Execution) -> list[str]:
    import torch

    device = resolve_device(execution.device)
    if device != "cuda":
        return [device] * (execution.workers or 1)
    gpus = torch.cuda.device_count()
    return [f"cuda:{worker % gpus}" for worker in range(execution.workers or gpus)]


def in_workers(
    function: Callable[[Task, str], Report], tasks: Sequence[Task], devices: list[str]
) -> Iterator[Report]:
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import active_children, get_context

    context = get_context("spawn")  # neither CUDA nor an HDF5 handle survives a fork
    free = context.SimpleQueue()
    for device in devices:
        free.put(device)
    others = set(active_children())
    pool = ProcessPoolExecutor(len(devices), context, _start_worker, (free, len(devices)))
    try:
        with environment({**os.environ, **_NO_SPINNING}), _ctrl_c_held_back():
            futures = [pool.submit(_in_worker, function, task) for task in tasks]
        yield from (future.result() for future in as_completed(futures))
    except BrokenProcessPool:
        raise CohpipeError(
            "A worker process died, perhaps for lack of memory. Finished work is kept: "
            "run the same command again, with fewer --workers."
        ) from None
    finally:
        for worker in set(active_children()) - others:
            worker.kill()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers inherit this, or a Ctrl-C during their start would print a traceback for each."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_device = "cpu"


def _start_worker(free: Any, workers: int) -> None:
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    gc.set_threshold(100_000)  # or the collector walks torch's objects again and again as they load
    import torch

    global _device
    _device = free.get()
    torch.set_num_threads(max(1, torch.get_num_threads() // workers))


def _in_worker(function: Callable[[Task, str], Report], task: Task) -> Report:
    return function(task, _device)
