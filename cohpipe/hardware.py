"""What this machine computes on, and how fast in which precision. Imports torch only on use."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar

from cohpipe.errors import CohpipeError

if TYPE_CHECKING:
    from torch import Tensor

Work = TypeVar("Work")
Done = TypeVar("Done")


def tune_libraries() -> None:
    """Defaults that torch's libraries read once, as they load. Workers inherit them."""
    # oneDNN keeps a kernel for each shape that it meets, a gigabyte of them for texts of many
    # lengths.
    for limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(limit, "96")
    # An idle OpenMP thread spins for milliseconds, on a core that its partner may be waiting for.
    # A hundredth of that still bridges the gap between two operations.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
        os.environ.setdefault("KMP_BLOCKTIME", "1")  # the same for Intel's and LLVM's runtimes


def resolve_device(device: str) -> str:
    """A torch device name; `auto` is the GPU when there is one."""
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", device)
    if not match:
        raise CohpipeError(f'--device cannot be "{device}". Give auto, cpu, cuda or cuda:N.')
    if device != "cpu" and int(match[1] or 0) >= torch.cuda.device_count():
        raise CohpipeError(
            f"--device {device}: PyTorch sees {torch.cuda.device_count()} GPUs. "
            "Use --device cpu, or install a CUDA build of torch."
        )
    return device


def fastest_precision(device: str) -> Literal["float32", "bfloat16"]:
    """The faster kind of float. Without instructions for it, bfloat16 is emulated and slow."""
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        native = True  # a login node, settling it for the GPUs of a cluster
    elif resolve_device(device) != "cpu":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
        native = native and multiplies(torch.nn.functional.linear, "bfloat16")
    return "bfloat16" if native else "float32"


def multiplies(linear: "Callable[[Tensor, Tensor], Tensor]", dtype: str = "float32") -> bool:
    """Whether a kernel gives rows @ weight.T. The processor's flags do not show that this build
    of torch, or this virtual machine, can run it."""
    import torch

    rows, weight = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    try:
        found = linear(*(each.to(getattr(torch, dtype)) for each in (rows, weight)))
    except (RuntimeError, AttributeError, TypeError):  # it fails, is gone or has changed
        return False
    exact = rows @ weight.T
    return bool((found - exact).norm() < 0.05 * exact.norm())


def has_int8() -> bool:
    import torch

    return bool(torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2"))


def int8_is_fastest(device: str) -> bool:
    """With AMX, bfloat16's products are so quick that quantising would cost what int8 saves."""
    import torch

    on_cpu = device != "cuda" and resolve_device(device) == "cpu"
    return on_cpu and has_int8() and not torch.cpu.get_capabilities().get("amx_bf16")


def side_by_side(function: Callable[[Work], Done], batches: Sequence[Work]) -> Iterator[Done]:
    """`map` on torch's number of threads, each batch on one of them.

    Threads that share each operation all wait for the slowest, hundreds of times in a batch, which
    is ruinous beside other busy processes. Threads with a batch each never wait.
    """
    from concurrent.futures import ThreadPoolExecutor

    import torch

    threads = torch.get_num_threads()
    if threads == 1 or len(batches) < 2 * threads:
        yield from map(function, batches)
        return

    def alone() -> None:
        torch.get_num_threads()  # a thread's first call would undo the next line
        torch.set_num_threads(1)

    pool = ThreadPoolExecutor(threads, initializer=alone)
    try:
        done = list(pool.map(function, batches))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # new threads start with the last number that was set
    yield from done


def cores() -> int:
    """The processors that this process may use; OMP_NUM_THREADS has the last word."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory(device: str) -> int:
    """Bytes that can still be allocated on the device."""
    import psutil
    import torch

    if device != "cpu":
        return int(torch.cuda.mem_get_info(device)[0])
    return int(psutil.virtual_memory().available)
