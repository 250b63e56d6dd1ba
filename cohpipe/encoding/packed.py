"""A faster forward pass for BERT and RoBERTa on the CPU, without gradients or transformers.

All windows of a batch lie end to end in one matrix, so nothing is spent on padding. Only attention
tells them apart, and it runs on each group of equally long windows.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, groupby

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.encoding.int8 import Int8Linear
from cohpipe.encoding.padded import Watch
from cohpipe.encoding.subwords import Ids
from cohpipe.pretrained import encoder_of, layers_read
from cohpipe.settings.recipe import Recipe

Weights = Mapping[str, Tensor]

ROW_STEP = 32  # oneDNN compiles and keeps a kernel for each number of rows, so allow only a few

_TABLES = [f"embeddings.{kind}_embeddings.weight" for kind in ("word", "token_type", "position")]
_QKV = ("attention.self.query", "attention.self.key", "attention.self.value")
_DENSE = ("attention.output.dense", "intermediate.dense", "output.dense")
_NORMS = ("attention.output.LayerNorm", "output.LayerNorm")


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


class _Norm:
    def __init__(self, weights: Weights, name: str, eps: float) -> None:
        self._weight, self._bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        self._eps = eps

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], self._weight, self._bias, self._eps)


class _Layer:
    def __init__(self, weights: Weights, name: str, heads: int, eps: float, precision: str) -> None:
        self._heads = heads
        self._qkv = Linear(weights, [name + part for part in _QKV], precision)
        self._mix, self._widen, self._narrow = (
            Linear(weights, [name + part], precision) for part in _DENSE
        )
        self._norms = [_Norm(weights, name + part, eps) for part in _NORMS]

    def __call__(
        self, x: Tensor, groups: list[tuple[int, int]], diagonal: Tensor | None, watch: Watch | None
    ) -> Tensor:
        """`groups` holds (windows, length). Fills `diagonal` [rows] if it is given."""
        x = self._norms[0](self._mix(self._attend(x, groups, diagonal, watch), plus=x))
        return self._norms[1](self._narrow(self._widen(x, gelu=True), plus=x))

    def _attend(
        self, x: Tensor, groups: list[tuple[int, int]], diagonal: Tensor | None, watch: Watch | None
    ) -> Tensor:
        qkv, attended, start, seen = self._qkv(x), torch.zeros_like(x), 0, 0
        for count, length in groups:
            rows = slice(start, start + count * length)
            query, key, value = (
                qkv[rows].view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            )  # each [windows, heads, length, head width]
            mixed = attended[rows].view(count, length, self._heads, -1).transpose(1, 2)
            if diagonal is None and watch is None:
                mixed.copy_(F.scaled_dot_product_attention(query, key, value))
            else:
                # One window at a time: the last bits of a batched product depend on the batch,
                # and int8's rounding would magnify them.
                for at in range(count):
                    weights = ((query[at] * query.shape[-1] ** -0.5) @ key[at].mT).softmax(-1)
                    mixed[at] = weights @ value[at]
                    if diagonal is not None:
                        own = weights.diagonal(0, -2, -1).float().mean(0)
                        diagonal[rows].view(count, length)[at] = own
                    if watch:
                        watch(seen + at, weights)
            start, seen = rows.stop, seen + count
        return attended


class PackedForward:
    """Gives each window's states, with its attention diagonal as one more column."""

    def __init__(self, recipe: Recipe) -> None:
        source = encoder_of(recipe)
        settings = source.settings()
        self._read = layers_read(recipe, settings["num_hidden_layers"])
        layers = [f"encoder.layer.{number}." for number in range(self._read[-1])]
        modules = [layer + part for layer in layers for part in (*_QKV, *_DENSE, *_NORMS)]
        modules.append("embeddings.LayerNorm")
        names = [f"{module}.{kind}" for module in modules for kind in ("weight", "bias")]
        bert = settings["model_type"] == "bert"
        weights = source.weights([*_TABLES, *names], "bert." if bert else "roberta.")

        self._words, types, places = (weights[name] for name in _TABLES)
        first = 0 if bert else settings.get("pad_token_id", 1) + 1  # RoBERTa counts from there
        self._type, self._places = types[0], places[first:]
        self.positions, self.width = len(self._places), len(self._type) * len(self._read)
        heads, eps = settings["num_attention_heads"], settings.get("layer_norm_eps", 1e-12)
        self._norm = _Norm(weights, "embeddings.LayerNorm", eps)
        self._layers = [_Layer(weights, name, heads, eps, recipe.precision) for name in layers]
        self._dtype = torch.bfloat16 if recipe.precision == "bfloat16" else torch.float32
        self._row_step = 1 if recipe.precision == "int8" else ROW_STEP  # whose kernels are small
        # glibc keeps twice the largest block freed so far, up to 32 MiB, and hands the rest back
        # to the system. Without this block, each layer would fault its memory in again.
        torch.empty(31 << 20, dtype=torch.uint8)

    @torch.no_grad()
    def __call__(self, windows: Sequence[Ids], watch: Watch | None = None) -> list[Tensor]:
        lengths = [len(ids) for ids in windows]
        x = self._words[torch.tensor(list(chain.from_iterable(windows)))] + self._type
        x = self._norm(x.add_(torch.cat([self._places[:length] for length in lengths])))
        real = len(x)
        x = F.pad(x.to(self._dtype), (0, 0, 0, -real % self._row_step))
        groups = [(len(list(same)), length) for length, same in groupby(lengths)]
        diagonal, states = x.new_zeros(len(x)), []
        for number, layer in enumerate(self._layers, start=1):
            x = layer(x, groups, diagonal if number == self._read[-1] else None, watch)
            if number in self._read:
                states.append(x)
        return list(torch.cat([*states, diagonal[:, None]], dim=1)[:real].split(lengths))
