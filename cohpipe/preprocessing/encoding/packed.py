"""A faster forward pass for BERT and RoBERTa on the CPU, without gradients.

All windows of a batch lie end to end in one matrix, so nothing is spent on padding. Only attention
tells them apart, and it runs on each group of equally long windows. The weights are laid out once
for oneDNN, which also fuses the activation and the residual into the matrix product.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.preprocessing.encoding.int8 import ROW_STEP, Int8Linear
from cohpipe.preprocessing.encoding.padded import Watch
from cohpipe.preprocessing.encoding.subwords import Ids


def can_pack(config: Any, device: str) -> bool:
    return (
        device == "cpu"
        and config.model_type in ("bert", "roberta", "xlm-roberta", "camembert")
        and config.hidden_act == "gelu"
        and not config.is_decoder
    )


class _Linear:
    def __init__(self, precision: str, *parts: nn.Linear) -> None:
        weight = torch.cat([part.weight for part in parts])
        bias = torch.cat([part.bias for part in parts])
        self._int8 = Int8Linear(weight, bias) if precision == "int8" else None
        # Without AVX-512, torch's default kernels are the faster ones.
        self._onednn = torch.backends.mkldnn.is_available() and bool(
            torch.cpu.get_capabilities().get("avx512_bw") and not self._int8
        )
        if not self._int8:
            self._weight, self._bias = (t.to(getattr(torch, precision)) for t in (weight, bias))
        if self._onednn:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 1024)

    def __call__(self, x: Tensor, *, gelu: bool = False, plus: Tensor | None = None) -> Tensor:
        fused = torch.ops.mkldnn._linear_pointwise if self._onednn else None
        result: Tensor
        if fused is None:
            result = self._int8(x) if self._int8 else F.linear(x, self._weight, self._bias)
            if gelu:
                torch.ops.aten.gelu_(result)
            if plus is not None:
                result.add_(plus)
        elif plus is not None:
            result = fused.binary(x, plus, self._weight, self._bias, "add")
        else:
            result = fused(x, self._weight, self._bias, "gelu" if gelu else "none", [], "none")
        return result


class _Layer:
    def __init__(self, layer: Any, precision: str) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._qkv = _Linear(precision, attention.query, attention.key, attention.value)
        self._mix = _Linear(precision, layer.attention.output.dense)
        self._widen = _Linear(precision, layer.intermediate.dense)
        self._narrow = _Linear(precision, layer.output.dense)
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def __call__(
        self, x: Tensor, groups: list[tuple[int, int]], diagonal: Tensor | None, watch: Watch | None
    ) -> Tensor:
        """`groups` holds (windows, length). Fills `diagonal` [rows] if it is given."""
        qkv, attended, start, seen = self._qkv(x), torch.zeros_like(x), 0, 0
        for count, length in groups:
            rows = slice(start, start + count * length)
            query, key, value = (
                qkv[rows].view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            )  # each [windows, heads, length, head width]
            if diagonal is None and watch is None:
                mixed = F.scaled_dot_product_attention(query, key, value)
            else:
                scores = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
                weights = scores.softmax(-1)
                if diagonal is not None:
                    diagonal[rows] = weights.diagonal(0, -2, -1).float().mean(1).flatten()
                if watch:
                    for number, own in enumerate(weights, start=seen):
                        watch(number, own)
                mixed = weights @ value
            attended[rows].view(count, length, self._heads, -1).copy_(mixed.transpose(1, 2))
            start, seen = rows.stop, seen + count
        x = self._norms[0](self._mix(attended, plus=x))
        return torch.as_tensor(self._norms[1](self._narrow(self._widen(x, gelu=True), plus=x)))


class PackedForward:
    """Gives each window's states, with its attention diagonal as one more column."""

    def __init__(self, model: Any, layers: Sequence[int], precision: str) -> None:
        self._dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self._row_step = 1 if precision == "int8" else ROW_STEP  # int8 layers pad for themselves
        self._embeddings, self._read = model.embeddings, layers
        self._layers = [_Layer(layer, precision) for layer in model.encoder.layer[: layers[-1]]]

    @torch.no_grad()
    def __call__(self, windows: Sequence[Ids], watch: Watch | None = None) -> list[Tensor]:
        alike = [torch.tensor(list(same)) for _, same in groupby(windows, len)]
        x = torch.cat([self._embeddings(input_ids=ids).flatten(0, 1) for ids in alike])
        real = len(x)
        x = F.pad(x.to(self._dtype), (0, 0, 0, -real % self._row_step))
        groups = [(len(ids), ids.shape[1]) for ids in alike]
        diagonal, states = x.new_zeros(len(x)), []
        for number, layer in enumerate(self._layers, start=1):
            x = layer(x, groups, diagonal if number == self._read[-1] else None, watch)
            if number in self._read:
                states.append(x)
        joined = torch.cat([*states, diagonal[:, None]], dim=1)
        return list(joined[:real].split([len(ids) for ids in windows]))
