"""What the packed encoders are built from. All run on the CPU, without gradients."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.encoding.int8 import Int8Linear
from cohpipe.encoding.padded import Watch

Weights = Mapping[str, Tensor]
Groups = list[tuple[int, int]]  # the (windows, length) of each run of equally long windows
# From rows to rows. It fills the attention diagonal [rows], if it is given one.
Layer = Callable[[Tensor, Groups, Tensor | None, Watch | None], Tensor]


class Stack(Protocol):
    """One family's embeddings, and its layers up to the highest one read."""

    read: tuple[int, ...]
    layers: Sequence[Layer]
    width: int
    positions: int  # -1: any number

    def embed(self, ids: Tensor, lengths: Sequence[int]) -> Tensor:
        """The first layer's input, for windows that lie end to end."""


class Linear:
    """Several linear layers on one input, as one product."""

    def __init__(self, weights: Weights, parts: Sequence[str], precision: str) -> None:
        own = [weights[f"{part}.weight"] for part in parts]
        # Floats are always copied out of the mapped file; int8 makes a copy of its own.
        weight = own[0] if len(own) == 1 and precision == "int8" else torch.cat(own)
        bias = torch.cat([weights[f"{part}.bias"] for part in parts])
        self._int8 = Int8Linear(weight, bias) if precision == "int8" else None
        self._fused = False
        if self._int8 is not None:
            return
        self._weight, self._bias = (each.to(getattr(torch, precision)) for each in (weight, bias))
        # oneDNN fuses the activation and the residual into the product, but without AVX-512
        # torch's default kernels are the faster ones.
        if torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_bw"):
            self._fused = True
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 1024)

    def __call__(self, x: Tensor, *, gelu: bool = False, plus: Tensor | None = None) -> Tensor:
        if self._fused:
            return self._in_one_kernel(x, gelu, plus)
        result = F.linear(x, self._weight, self._bias) if self._int8 is None else self._int8(x)
        if gelu:
            torch.ops.aten.gelu_(result)
        return result if plus is None else result.add_(plus)

    def _in_one_kernel(self, x: Tensor, gelu: bool, plus: Tensor | None) -> Tensor:
        fused = torch.ops.mkldnn._linear_pointwise
        if plus is not None:
            return torch.as_tensor(fused.binary(x, plus, self._weight, self._bias, "add"))
        activation = "gelu" if gelu else "none"
        return torch.as_tensor(fused(x, self._weight, self._bias, activation, [], "none"))


class Norm:
    def __init__(self, weights: Weights, name: str, eps: float) -> None:
        # Copied, or they would keep the mapped float32 layers in memory.
        self._weight, self._bias = (
            weights[f"{name}.{part}"].clone() for part in ("weight", "bias")
        )
        self._eps = eps

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], self._weight, self._bias, self._eps)
