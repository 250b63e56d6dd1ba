"""A model's file. It is safetensors, in which a tensor NAME is stored in one of three ways:

- as it is, the only way before format 3
- rounded: `NAME:codes`, `NAME:steps` and `NAME:shape`
- in a file that all models with the same values share: `NAME:shared` is that file's checksum
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from safetensors.torch import load, save
from torch import Tensor

from cohpipe.files import checksum

LARGE = 2048  # values; a smaller tensor is neither rounded nor shared
CHANGE = "change."  # before the name of an encoder's parameter: what tuning added to it


@dataclass(frozen=True)
class Rounded:
    """Each row as whole multiples of a step of its own."""

    codes: Tensor  # [rows, ...], int32
    steps: Tensor  # [rows], bfloat16

    @classmethod
    def of(cls, values: Tensor, fineness: int) -> "Rounded":
        """A step is the row's root mean square, divided by `fineness`."""
        rows = values.flatten(1)
        steps = (rows.square().mean(1).sqrt() / fineness).clamp_min(1e-30).bfloat16()
        return cls((rows / steps[:, None]).round().int().view(values.shape), steps)

    def values(self) -> Tensor:
        return (self.codes.flatten(1) * self.steps.float()[:, None]).view(self.codes.shape)


Stored = Mapping[str, Tensor | Rounded]


def values_of(stored: Stored) -> dict[str, Tensor]:
    return {k: v.values() if isinstance(v, Rounded) else v for k, v in stored.items()}


def pack(file: str, stored: Stored) -> dict[str, bytes]:
    """The content of the model's file, and of the shared ones that it names."""
    files, tensors = {}, {}
    for name, each in stored.items():
        if isinstance(each, Rounded):
            tensors[f"{name}:codes"] = _as_tensor(_compressed(each.codes))
            tensors[f"{name}:steps"] = each.steps
            tensors[f"{name}:shape"] = torch.tensor(each.codes.shape)
        elif each.numel() >= LARGE and not name.startswith(CHANGE):
            content = save({"values": each.contiguous()})
            digest = bytes.fromhex(checksum(content))
            files[_shared_file(digest)], tensors[f"{name}:shared"] = content, _as_tensor(digest)
        else:
            tensors[name] = each.contiguous()
    return {**files, file: save(tensors)}


def unpack(file: str, read: Callable[[str], bytes]) -> dict[str, Tensor]:
    tensors, found = load(read(file)), {}
    for key, each in tensors.items():
        name, _, way = key.rpartition(":")
        if way == "codes" and name:
            codes = _expanded(each.numpy().tobytes(), tensors[f"{name}:shape"].tolist())
            found[name] = Rounded(codes, tensors[f"{name}:steps"]).values()
        elif way == "shared" and name:
            found[name] = load(read(_shared_file(each.numpy().tobytes())))["values"]
        elif not (way in ("steps", "shape") and name):
            found[key] = each
    return found


def _shared_file(digest: bytes) -> str:
    return f"models/shared-{digest.hex()[:32]}.safetensors"


def _as_tensor(content: bytes) -> Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)


def _compressed(codes: Tensor) -> bytes:
    """0, -1, 1, -2... become 0, 1, 2, 3..., and all lowest bytes come first: the rest is zeros."""
    folded = ((codes << 1) ^ (codes >> 31)).numpy().astype("<i4").ravel()
    planes = folded.view(np.uint8).reshape(-1, 4).T
    return bytes(pa.compress(planes.tobytes(), "zstd", asbytes=True))


def _expanded(content: bytes, shape: list[int]) -> Tensor:
    planes = np.frombuffer(pa.decompress(content, 4 * int(np.prod(shape)), "zstd"), np.uint8)
    folded = np.stack([*planes.reshape(4, -1)], axis=1).view("<i4").reshape(shape)
    return torch.from_numpy((folded >> 1) ^ -(folded & 1))
