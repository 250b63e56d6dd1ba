"""Any Hugging Face encoder's own forward pass, on a padded batch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from cohpipe.preprocessing.encoding.subwords import Ids

# Is shown a window's number and its attention weights [heads, length, length], layer after layer.
Watch = Callable[[int, Tensor], None]


class PaddedForward:
    """Gives each window's states, with its attention diagonal as one more column."""

    def __init__(self, model: Any, layers: Sequence[int], pad: int, precision: str) -> None:
        self._model, self._layers, self._pad = model, layers, pad
        self._bfloat16 = precision == "bfloat16"

    def __call__(self, windows: Sequence[Ids], watch: Watch | None = None) -> list[Tensor]:
        device, longest = self._model.device, max(map(len, windows))
        ids = torch.tensor([[*ids, *[self._pad] * (longest - len(ids))] for ids in windows])
        mask = torch.arange(longest) < torch.tensor([len(ids) for ids in windows])[:, None]
        with torch.autocast(device.type, torch.bfloat16, enabled=self._bfloat16):
            output = self._model(
                input_ids=ids.to(device),
                attention_mask=mask.long().to(device),  # XLNet rejects a boolean mask
                output_hidden_states=True,
                output_attentions=True,
            )
        if watch:
            for weights in output.attentions[: self._layers[-1]]:
                for number, own in enumerate(windows):
                    watch(number, weights[number, :, : len(own), : len(own)])
        diagonal = output.attentions[self._layers[-1] - 1].detach().diagonal(0, -2, -1)
        parts = [output.hidden_states[layer] for layer in self._layers]
        joined = torch.cat([*parts, diagonal.float().mean(1)[..., None]], dim=-1)
        return [row[: len(ids)] for row, ids in zip(joined.unbind(), windows, strict=True)]


def layer_stack(model: Any) -> nn.ModuleList | None:
    """The list that holds one module for each layer, where the model has one."""
    stacks = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == model.config.num_hidden_layers), None)


def drop_layers_above(model: Any, stack: nn.ModuleList, top: int, probe: Ids) -> None:
    """Keep the fewest layers that leave layer `top`'s states as they are.

    A model that ends in a normalisation needs one more than `top`, which a probe tells.
    """

    def states() -> Tensor:
        output = model(input_ids=torch.tensor([probe]), output_hidden_states=True)
        return torch.as_tensor(output.hidden_states[top])

    expected, removed = states(), list(stack[top:])
    del stack[top:]
    while removed:
        try:
            if torch.allclose(states(), expected, atol=1e-5):
                return
        except IndexError:  # the model counts its layers from its configuration
            pass
        stack.append(removed.pop(0))
