"""Any Hugging Face encoder's own forward pass, on a padded batch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from cohpipe.encoding.subwords import Ids, Tokenizer
from cohpipe.errors import CohpipeError
from cohpipe.pretrained import encoder_of, layers_read
from cohpipe.progress import log
from cohpipe.settings.recipe import Recipe

# Is shown a window's number and its attention weights [heads, length, length], layer after layer.
Watch = Callable[[int, Tensor], None]


class PaddedForward:
    """Gives each window's states, with its attention diagonal as one more column."""

    def __init__(self, recipe: Recipe, tokenizer: Tokenizer, device: str) -> None:
        source = encoder_of(recipe)
        config = source.config()
        self.read, self._pad = layers_read(recipe, config.num_hidden_layers), tokenizer.pad
        if hasattr(config, "use_mems_eval"):  # XLNet's memories cost space and change nothing
            config.use_mems_eval = config.use_mems_train = False
        if getattr(config, "attention_type", None) == "block_sparse":
            config.attention_type = "original_full"  # BigBird would choose by the batch's length
        # Only eager attention gives its weights.
        self._model = model = source.model(config=config, attn_implementation="eager")
        self.width: int = config.hidden_size * len(self.read)
        self.positions: int = getattr(config, "max_position_embeddings", -1)
        reserved = getattr(getattr(model, "embeddings", None), "padding_idx", None)
        if reserved is not None:  # RoBERTa counts positions from after its padding id
            self.positions -= reserved + 1

        self.time_first = config.model_type == "xlnet"  # within its layers
        self.lower_layers_idle = False  # then they may give no attention weights

        self.bfloat16, probe = False, (*tokenizer.prefix, 5, 6, 7, *tokenizer.suffix)
        if failure := self._failure(probe):
            raise CohpipeError(
                f"{recipe.encoder} does not give the states and attention weights of a text "
                f"({failure}). Choose another --encoder."
            )
        self.layers: list[nn.Module] = []  # up to the highest one read, for fine-tuning
        if (stack := _layer_stack(model)) is not None:
            _drop_layers_above(model, stack, self.read[-1], probe)
            self.layers, self._depth = list(stack[: self.read[-1]]), len(stack)
        model.to(device)
        self.bfloat16 = recipe.precision == "bfloat16"
        if self.bfloat16 and self._failure(probe):  # DeBERTa v1's mask overflows
            self.bfloat16 = False
            log.info("%s cannot run in bfloat16, so it runs in float32.", recipe.encoder)

    def __call__(
        self, windows: Sequence[Ids], watch: Watch | None = None, layers: Sequence[int] = ()
    ) -> list[Tensor]:
        """`layers` are given in the place of the recipe's."""
        device, longest = self._model.device, max(map(len, windows))
        ids = torch.tensor([[*ids, *[self._pad] * (longest - len(ids))] for ids in windows])
        mask = torch.arange(longest) < torch.tensor([len(ids) for ids in windows])[:, None]
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            output = self._model(
                input_ids=ids.to(device),
                attention_mask=mask.long().to(device),  # XLNet rejects a boolean mask
                output_hidden_states=True,
                output_attentions=True,
            )
        if watch:
            for weights in output.attentions[: self.read[-1]]:
                for number, own in enumerate(windows):
                    watch(number, weights[number, :, : len(own), : len(own)])
        top = self.read[-1] - 1 - (self._depth if self.lower_layers_idle else 0)
        weights = output.attentions[top].detach()
        if hasattr(self._model.config, "attention_window"):  # Longformer's rows are bands
            diagonal = weights[:, :, :longest, weights.shape[-1] // 2]
        else:
            diagonal = weights.diagonal(0, -2, -1)
        parts = [output.hidden_states[layer][:, :longest] for layer in layers or self.read]
        joined = torch.cat([*parts, diagonal.float().mean(1)[..., None]], dim=-1)
        return [row[: len(ids)] for row, ids in zip(joined.unbind(), windows, strict=True)]

    def _failure(self, probe: Ids) -> str:
        try:
            self([probe])
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # any model's code may be behind it
            return f"{type(error).__name__}: {error}".splitlines()[0][:200]
        return ""


def _layer_stack(model: Any) -> nn.ModuleList | None:
    """The list that holds one module for each layer, where the model has one."""
    stacks = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == model.config.num_hidden_layers), None)


def _drop_layers_above(model: Any, stack: nn.ModuleList, top: int, probe: Ids) -> None:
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
