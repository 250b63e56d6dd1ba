"""The papers' Avg-XLNet baseline."""

import torch
from torch import Tensor

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import projection, scorer
from cohpipe.settings.protocol import Protocol


class Mean(Head):
    """scorer(mean of the sentence vectors)."""

    inputs = ("document",)

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        self.project = projection(width, protocol)
        self.scorer = scorer(protocol.width or width, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        return torch.as_tensor(self.scorer(self.project(batch.document)))
