"""lower: the states that the frozen layers hand to those that `finetune` trains."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.steps.base import Chunk, Computed
from cohpipe.pipeline.steps.encode import EncodeStep, subwords_of
from cohpipe.settings.recipe import Recipe

if TYPE_CHECKING:
    from torch import Tensor

    from cohpipe.encoding.encoder import Encoder

DOCUMENTS_AT_ONCE = 16  # bounds the states that wait in float32


class LowerStep(EncodeStep):
    """Its recipe has the layers to store, and the precision of the training. Unlike `encode`, it
    keeps a text's windows apart, one after another and with their special tokens."""

    shown = ("encoder", "layers", "window", "train_precision")
    arrays = ("states",)

    def key_settings(self, recipe: Recipe) -> dict[str, object]:
        settings = super().key_settings(recipe)
        settings["train_precision"] = settings.pop("precision")  # which `auto` must not follow
        return settings

    def load(self, recipe: Recipe, device: str) -> "Encoder":
        from cohpipe.encoding.encoder import Encoder

        # In bfloat16, the packed layers would round in more places than training and scoring do.
        return Encoder(recipe, device, trainable=recipe.precision != "float32")

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        encoder = chunk.model("lower")
        for some in chunks(subwords_of(chunk, items, "lower"), lambda _: 0, DOCUMENTS_AT_ONCE):
            texts = [[ids for _, ids in encoder.windows(each.sentences)] for each in some]
            encoded = encoder.encode(ids for windows in texts for ids in windows)
            for windows in texts:
                rows = np.concatenate([to_stored(encoded[ids][:, :-1]) for ids in windows])
                yield {"states": rows}, {"rows": len(rows)}


def to_stored(states: "Tensor") -> NDArray[np.float16]:
    """In float16, which a middle layer's states can exceed. So a last column has each row's
    scale: 1, or the power of two that makes it fit."""
    import torch

    states = states.float()
    scale = (states.abs().amax(1, keepdim=True) / 2**15).log2().ceil().clamp_min(0).exp2()
    return torch.cat([states / scale, scale], dim=1).half().cpu().numpy()


def from_stored(rows: "Tensor") -> "Tensor":
    return rows[:, :-1].float().mul_(rows[:, -1:])
