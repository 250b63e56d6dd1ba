"""XLNet (Yang et al., 2019), for the packed forward pass.

Subword i attends to j by (q[i] + u) . k[j] + (q[i] + v) . r[i - j]. The keys r depend on nothing
but the distance, so they are projected once for all windows.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from cohpipe.encoding.blocks import Groups, Layer, Linear, Norm, Weights
from cohpipe.encoding.padded import Watch
from cohpipe.pretrained import encoder_of, layers_read
from cohpipe.settings.recipe import Recipe

_WORDS = "word_embedding.weight"
_BARE = [f"rel_attn.{name}" for name in ("q", "k", "v", "o", "r", "r_w_bias", "r_r_bias")]
_DENSE = ("ff.layer_1", "ff.layer_2")
_NORMS = ("rel_attn.layer_norm", "ff.layer_norm")
_DISTANCES = 128  # projected at once: always as many, so that no bit depends on earlier windows


class XLNet:
    def __init__(self, recipe: Recipe) -> None:
        source = encoder_of(recipe)
        settings = source.settings()
        self.read = layers_read(recipe, settings["n_layer"])
        layers = [f"layer.{number}." for number in range(self.read[-1])]
        own = [*_BARE, *(f"{m}.{kind}" for m in (*_DENSE, *_NORMS) for kind in ("weight", "bias"))]
        names = [_WORDS, *(layer + name for layer in layers for name in own)]
        weights = source.weights(names, "transformer.")

        self._words = weights[_WORDS]
        self.positions, self.width = -1, self._words.shape[1]
        eps, clamp = settings.get("layer_norm_eps", 1e-12), settings.get("clamp_len", -1)
        self.layers: Sequence[Layer] = [
            _Layer(weights, name, eps, clamp, recipe.precision) for name in layers
        ]

    def embed(self, ids: Tensor, lengths: Sequence[int]) -> Tensor:
        return self._words[ids]


class _Layer:
    """In bfloat16, only the linear layers leave float32."""

    def __init__(self, weights: Weights, name: str, eps: float, clamp: int, precision: str) -> None:
        q, k, v, o, r, to_content, to_position = (weights[name + part] for part in _BARE)
        self._heads, zero = len(to_content), torch.zeros(len(q))
        # The attention's bare parameters are [width, heads, head width]. As linear layers:
        dense = {
            "q.weight": q.flatten(1).T,
            "q.bias": to_content.flatten(),
            "k.weight": k.flatten(1).T,
            "k.bias": zero,
            "v.weight": v.flatten(1).T,
            "v.bias": zero,
            "o.weight": o.flatten(1),
            "o.bias": zero,
        }
        self._qkv, self._mix = Linear(dense, "qkv", precision), Linear(dense, "o", precision)
        self._widen, self._narrow = (Linear(weights, [name + part], precision) for part in _DENSE)
        self._norms = [Norm(weights, name + part, eps) for part in _NORMS]
        self._positions = _Positions(r, to_position - to_content, clamp)
        self._dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32

    def __call__(
        self, x: Tensor, groups: Groups, diagonal: Tensor | None, watch: Watch | None
    ) -> Tensor:
        x = self._norms[0](self._added(self._mix, self._attend(x, groups, diagonal, watch), x))
        wide = self._widen(x.to(self._dtype), gelu=True)
        return self._norms[1](self._added(self._narrow, wide, x))

    def _added(self, linear: Linear, rows: Tensor, x: Tensor) -> Tensor:
        return linear(rows, plus=x) if rows.dtype == x.dtype else x + linear(rows)

    def _attend(
        self, x: Tensor, groups: Groups, diagonal: Tensor | None, watch: Watch | None
    ) -> Tensor:
        qkv = self._qkv(x.to(self._dtype)).float().view(len(x), 3, self._heads, -1)
        queries, keys, values = qkv.permute(1, 2, 0, 3)  # each [heads, rows, head width]
        attended = torch.zeros_like(x, dtype=self._dtype)
        mixed = attended.view(len(x), self._heads, -1).transpose(0, 1)
        scale, start = qkv.shape[-1] ** -0.5, 0
        # One window at a time: the last bits of a batched product depend on the batch, and int8's
        # rounding would magnify them.
        for number, length in enumerate(each for count, each in groups for _ in range(count)):
            rows = slice(start, start := start + length)
            query = queries[:, rows]
            by_position = self._positions(query)
            scores = torch.baddbmm(by_position, query, keys[:, rows].mT, beta=scale, alpha=scale)
            weights = scores.softmax(-1)
            mixed[:, rows] = weights @ values[:, rows]
            if diagonal is not None:
                diagonal[rows] = weights.diagonal(0, -2, -1).mean(0)
            if watch:
                watch(number, weights)
        return attended


class _Positions:
    """One layer's keys for the distances that the windows so far have had."""

    def __init__(self, projection: Tensor, offset: Tensor, clamp: int) -> None:
        """`offset` is v - u, as the queries come with u added."""
        self._projection, self._offset, self._clamp = projection, offset, clamp
        self._table = self._projected(_DISTANCES)

    def __call__(self, query: Tensor) -> Tensor:
        """(q[i] + v) . r[i - j] as [heads, i, j], for a window's [heads, length, head width]."""
        (heads, length, _), table = query.shape, self._table  # another thread may replace it
        if table.shape[1] < 2 * length:
            self._table = table = self._projected(-(-length // _DISTANCES) * _DISTANCES)
        zero = table.shape[1] // 2
        scores = (query + self._offset[:, None]) @ table[:, zero - length : zero + length].mT
        # Column c has the distance length - c, so each row starts one column before the last did.
        steps = 2 * length * length, 2 * length - 1, 1
        return scores.as_strided((heads, length, length), steps, length)

    def _projected(self, reach: int) -> Tensor:
        """[heads, distances, head width], from the distance `reach` down to 1 - `reach`."""
        width = len(self._projection)
        distances = torch.arange(reach, -reach, -1).float()
        if self._clamp > 0:
            distances.clamp_(-self._clamp, self._clamp)
        frequencies = 1 / torch.pow(10000, torch.arange(0, width, 2).float() / width)
        angles = (some[:, None] * frequencies for some in distances.split(_DISTANCES))
        keys = [torch.cat([a.sin(), a.cos()], 1) @ self._projection.flatten(1) for a in angles]
        return torch.cat(keys).view(2 * reach, *self._offset.shape).transpose(0, 1).contiguous()
