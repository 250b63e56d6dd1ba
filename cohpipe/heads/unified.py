"""The unified model of Moon et al. (2019), as Jeon and Strube (2022) run it."""

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import LightweightConv, masked_mean, projection, scorer
from cohpipe.settings.protocol import Protocol


class Unified(Head):
    """scorer(concat(mean of four convolutions, mean of h[i]' W h[i + 1] + b)).

    The bilinear layer has one output, which gives the 2022 paper's count of parameters.
    """

    inputs = ("last_states",)
    window = "sentence"

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        inner = protocol.width or width
        self.project = projection(width, protocol)
        self.convs = nn.ModuleList(
            LightweightConv(inner, 5, 16, protocol.dropout, causal=False, softmax=True)
            for _ in range(4)
        )
        self.bilinear = nn.Linear(inner, inner, bias=False)
        self.bilinear_bias = nn.Parameter(torch.zeros(1))
        self.scorer = scorer(inner + 1, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        states, mask = self.project(batch.last_states), batch.sentence_mask
        x = states
        for at in (0, 2):
            x = x + self.convs[at + 1](self.convs[at](x, mask).relu(), mask).relu()
        pairs = (self.bilinear(states[:, :-1]) * states[:, 1:]).sum(-1, keepdim=True)
        local = masked_mean(pairs + self.bilinear_bias, mask[:, 1:])
        return torch.as_tensor(self.scorer(torch.cat([masked_mean(x, mask), local], dim=-1)))
