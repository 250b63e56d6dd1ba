"""BERT and RoBERTa, for the packed forward pass."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.encoding.blocks import Groups, Layer, Linear, Norm, Weights
from cohpipe.encoding.padded import Watch
from cohpipe.pretrained import encoder_of, layers_read
from cohpipe.settings.recipe import Recipe

_TABLES = [f"embeddings.{kind}_embeddings.weight" for kind in ("word", "token_type", "position")]
_QKV = ("attention.self.query", "attention.self.key", "attention.self.value")
_DENSE = ("attention.output.dense", "intermediate.dense", "output.dense")
_NORMS = ("attention.output.LayerNorm", "output.LayerNorm")


class Bert:
    def __init__(self, recipe: Recipe) -> None:
        source = encoder_of(recipe)
        settings = source.settings()
        self.read = layers_read(recipe, settings["num_hidden_layers"])
        layers = [f"encoder.layer.{number}." for number in range(self.read[-1])]
        modules = [layer + part for layer in layers for part in (*_QKV, *_DENSE, *_NORMS)]
        modules.append("embeddings.LayerNorm")
        names = [f"{module}.{kind}" for module in modules for kind in ("weight", "bias")]
        bert = settings["model_type"] == "bert"
        weights = source.weights([*_TABLES, *names], "bert." if bert else "roberta.")

        self._words, types, places = (weights[name] for name in _TABLES)
        first = 0 if bert else settings.get("pad_token_id", 1) + 1  # RoBERTa counts from there
        self._type, self._places = types[0], places[first:]
        self.positions, self.width = len(self._places), len(self._type)
        heads, eps = settings["num_attention_heads"], settings.get("layer_norm_eps", 1e-12)
        self._norm = Norm(weights, "embeddings.LayerNorm", eps)
        self.layers: Sequence[Layer] = [
            _Layer(weights, name, heads, eps, recipe.precision) for name in layers
        ]
        self._dtype = torch.bfloat16 if recipe.precision == "bfloat16" else torch.float32

    def embed(self, ids: Tensor, lengths: Sequence[int]) -> Tensor:
        x = self._words[ids] + self._type
        x = self._norm(x.add_(torch.cat([self._places[:length] for length in lengths])))
        return x.to(self._dtype)


class _Layer:
    def __init__(self, weights: Weights, name: str, heads: int, eps: float, precision: str) -> None:
        self._heads = heads
        self._qkv = Linear(weights, [name + part for part in _QKV], precision)
        self._mix, self._widen, self._narrow = (
            Linear(weights, [name + part], precision) for part in _DENSE
        )
        self._norms = [Norm(weights, name + part, eps) for part in _NORMS]

    def __call__(
        self, x: Tensor, groups: Groups, diagonal: Tensor | None, watch: Watch | None
    ) -> Tensor:
        x = self._norms[0](self._mix(self._attend(x, groups, diagonal, watch), plus=x))
        return self._norms[1](self._narrow(self._widen(x, gelu=True), plus=x))

    def _attend(
        self, x: Tensor, groups: Groups, diagonal: Tensor | None, watch: Watch | None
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
