"""A faster forward pass for BERT, RoBERTa and XLNet on the CPU, without gradients or transformers.

All windows of a batch lie end to end in one matrix, so nothing is spent on padding. Only attention
tells them apart.
"""

from collections.abc import Sequence
from itertools import chain, groupby

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.encoding.bert import Bert
from cohpipe.encoding.blocks import Stack
from cohpipe.encoding.padded import Watch
from cohpipe.encoding.subwords import Ids
from cohpipe.encoding.xlnet import XLNet
from cohpipe.pretrained import encoder_of
from cohpipe.settings.recipe import Recipe

ROW_STEP = 32  # oneDNN compiles and keeps a kernel for each number of rows, so allow only a few


class PackedForward:
    """Gives each window's states, with its attention diagonal as one more column."""

    def __init__(self, recipe: Recipe) -> None:
        xlnet = encoder_of(recipe).settings()["model_type"] == "xlnet"
        self._stack: Stack = XLNet(recipe) if xlnet else Bert(recipe)
        self.positions = self._stack.positions
        self.width = self._stack.width * len(self._stack.read)
        self._row_step = 1 if recipe.precision == "int8" else ROW_STEP  # whose kernels are small
        # glibc keeps twice the largest block freed so far, up to 32 MiB, and hands the rest back
        # to the system. Without this block, each layer would fault its memory in again.
        torch.empty(31 << 20, dtype=torch.uint8)

    @torch.no_grad()
    def __call__(self, windows: Sequence[Ids], watch: Watch | None = None) -> list[Tensor]:
        lengths, read = [len(ids) for ids in windows], self._stack.read
        x = self._stack.embed(torch.tensor(list(chain.from_iterable(windows))), lengths)
        real = len(x)
        x = F.pad(x, (0, 0, 0, -real % self._row_step))
        groups = [(len(list(same)), length) for length, same in groupby(lengths)]
        diagonal, states = x.new_zeros(len(x)), []
        for number, layer in enumerate(self._stack.layers, start=1):
            x = layer(x, groups, diagonal if number == read[-1] else None, watch)
            if number in read:
                states.append(x)
        return list(torch.cat([*states, diagonal[:, None]], dim=1)[:real].split(lengths))
