"""What this machine computes on, and how fast in which precision. Imports torch only on use."""

import os
import re
from typing import Literal

from cohpipe.errors import CohpipeError


def resolve_device(device: str) -> str:
    """A torch device name; `auto` is the GPU when there is one."""
    # oneDNN keeps a kernel for each shape that it meets, a gigabyte of them for texts of many
    # lengths. It reads these limits at its first use, and all computing starts here.
    for limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(limit, "96")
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
    """bfloat16 where the processor has instructions for it; elsewhere it is emulated and slow."""
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        native = True  # a login node, settling it for the GPUs of a cluster
    elif resolve_device(device) != "cpu":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return "bfloat16" if native else "float32"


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
