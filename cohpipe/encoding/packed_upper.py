"""BERT's and RoBERTa's upper layers with gradients, on windows that lie end to end.

A step has only a few documents, whose windows would make many small padded batches. Each of those
would add a gradient to every weight, which takes the CPU a third of its time.
"""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.encoding.packed import ROW_STEP
from cohpipe.encoding.padded import PaddedForward
from cohpipe.encoding.subwords import Ids


class PackedUpper:
    """Like `UpperForward`, with transformers' own modules and the same roundings."""

    def __init__(self, forward: PaddedForward, stored: Sequence[int]) -> None:
        self._stored, self._read, self._bfloat16 = stored, forward.read, forward.bfloat16
        self._layers: Sequence[Any] = forward.layers[stored[-1] :]
        for layer in forward.layers[: stored[-1]]:
            layer.to("meta")

    def __call__(self, windows: Sequence[Ids], below: Sequence[Tensor]) -> list[Tensor]:
        lengths = [*map(len, windows)]
        lengths.append(-sum(lengths) % ROW_STEP)  # the spare rows, as one more window
        rows = F.pad(torch.cat(list(below)), (0, 0, 0, lengths[-1]))
        states = dict(zip(self._stored, rows.chunk(len(self._stored), dim=1), strict=True))
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            for number, layer in enumerate(self._layers, start=self._stored[-1] + 1):
                attended, diagonal = _attend(layer.attention.self, states[number - 1], lengths)
                x = layer.attention.output(attended, states[number - 1])
                states[number] = layer.output(layer.intermediate(x), x)
        joined = torch.cat([*(states[number] for number in self._read), diagonal[:, None]], dim=1)
        return list(joined.split(lengths))[:-1]


def _attend(attention: Any, x: Tensor, lengths: list[int]) -> tuple[Tensor, Tensor]:
    """The attended values [rows, width], and each row's attention to itself."""
    queries, keys, values = (
        linear(x)
        .unflatten(1, (attention.num_attention_heads, -1))
        .transpose(0, 1)
        .split(lengths, 1)
        for linear in (attention.query, attention.key, attention.value)
    )  # for each window, [heads, length, head width]
    scale = attention.attention_head_size**-0.5
    weights = [(q @ k.mT * scale).float().softmax(-1) for q, k in zip(queries, keys, strict=True)]
    attended = torch.cat([w @ v for w, v in zip(weights, values, strict=True)], dim=1)
    diagonal = torch.cat([each.detach().diagonal(0, -2, -1).mean(0) for each in weights])
    return attended.transpose(0, 1).flatten(1), diagonal
