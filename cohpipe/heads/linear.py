"""Linear models on counts of entities."""

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.inputs import width_of
from cohpipe.settings.protocol import Protocol


class _Linear(Head):
    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        self.linear = nn.Linear(width_of(self.start, width), outputs)
        # The problem is convex, and few small steps would not undo a random start.
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, batch: Batch) -> Tensor:
        return torch.as_tensor(self.linear(getattr(batch, self.start)))


class EntityGrid(_Linear):
    """Shares of role transitions (Barzilay and Lapata 2008)."""

    inputs, start = ("grid",), "grid"


class EntityGraph(_Linear):
    """Mean out-degree of the sentence graph (Guinaudeau and Strube 2013)."""

    inputs, start = ("graph",), "graph"
