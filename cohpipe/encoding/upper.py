"""An encoder's upper layers, run on the stored states of the frozen ones below them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cohpipe.encoding.padded import PaddedForward
from cohpipe.encoding.subwords import Ids

_PROBES: list[Ids] = [tuple(range(5, 14)), (7, 6, 5, 8)]


def stored_layers(read: Sequence[int], unfreeze: int) -> tuple[int, ...]:
    """The highest frozen layer, and those below it that are read."""
    frozen = read[-1] - unfreeze
    return (*(layer for layer in read if layer < frozen), frozen) if frozen > 0 else ()


class UpperForward:
    """Takes over a forward pass, and frees the weights of its layers up to the last `stored`.

    The model's own code still runs, with its masks and positions. Only those layers do nothing.
    """

    def __init__(self, forward: PaddedForward, stored: Sequence[int]) -> None:
        self._forward, self._batch = forward, list[Tensor]()
        lower, outputs = forward.layers[: stored[-1]], {}
        hooks = [
            each.register_forward_hook(lambda layer, _, output: outputs.update({layer: output}))
            for each in lower
        ]
        with torch.no_grad():
            forward(_PROBES[1:])
        for hook in hooks:
            hook.remove()
        forward.lower_layers_idle = True
        width = forward.width // len(forward.read)
        for number, layer in enumerate(lower, start=1):
            at = stored.index(number) if number in stored else None
            columns = None if at is None else slice(at * width, (at + 1) * width)
            stand_in = partial(_stand_in, self._batch, columns, forward.time_first, outputs[layer])
            layer.to("meta").forward = stand_in

    def __call__(self, windows: Sequence[Ids], below: Sequence[Tensor]) -> list[Tensor]:
        """`below` has each window's states, the stored layers side by side."""
        self._batch[:] = below
        try:
            return self._forward(windows)
        finally:
            self._batch.clear()


@torch.no_grad()
def resumes(forward: PaddedForward, stored: Sequence[int]) -> bool:
    """Whether the states are all that this model's layers hand on. It uses `forward` up."""
    expected, below = forward(_PROBES), forward(_PROBES, layers=stored)
    try:
        found = UpperForward(forward, stored)(_PROBES, below)
    except Exception:  # any model's code may be behind it
        return False
    return torch.allclose(torch.cat(found), torch.cat(expected), atol=1e-4)


def _stand_in(
    batch: Sequence[Tensor],
    columns: slice | None,
    time_first: bool,
    usual: Any,
    hidden_states: Tensor,
    *_: Any,
    **__: Any,
) -> Any:
    """The batch's stored states, or else the layer's input, in the form of its `usual` output."""
    if columns is not None:
        hidden_states = torch.zeros_like(hidden_states)
        rows = hidden_states.transpose(0, 1) if time_first else hidden_states
        for row, states in zip(rows, batch, strict=True):
            row[: len(states)] = states[:, columns]
    return hidden_states if isinstance(usual, Tensor) else (hidden_states, *usual[1:])
