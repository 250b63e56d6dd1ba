"""Entity-based local coherence (Jeon and Strube, ACL 2022)."""

from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import DocumentAttention, LightweightConv, projection, scorer
from cohpipe.heads.tree_transformer import TreeTransformer
from cohpipe.settings.protocol import Protocol


class LocalCoherence(nn.Module):
    """attention(tree_transformer(conv(foci))), with the attention weights and the joins."""

    def __init__(self, width: int, protocol: Protocol) -> None:
        super().__init__()
        inner = protocol.width or width
        self.project = projection(width, protocol)
        self.conv = None
        if protocol.conv:
            self.conv = LightweightConv(inner, 3, 4, protocol.dropout, causal=True, softmax=False)
        self.transformer = TreeTransformer(inner, protocol)
        self.attention = DocumentAttention(inner)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        x, mask = self.project(batch.foci), batch.focus_mask
        if self.conv is not None:
            x = F.leaky_relu(self.conv(x, mask))
        x, joins = self.transformer(x, mask)
        summary, weights = self.attention(x, mask)
        return summary, weights, joins


class Entity(Head):
    """scorer(concat(mean of the sentence vectors, local coherence of the foci))."""

    inputs: ClassVar[tuple[str, ...]] = ("document", "foci")

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        self.project = projection(width, protocol)
        self.local = LocalCoherence(width, protocol) if protocol.local else None
        self.summary_width = (2 if protocol.local else 1) * (protocol.width or width)
        self.scorer = scorer(self.summary_width, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        return torch.as_tensor(self.scorer(self.summary(batch)))

    def summary(self, batch: Batch) -> Tensor:
        pieces = [self.project(batch.document)]
        if self.local is not None:
            pieces.append(self.local(batch)[0])
        return torch.cat(pieces, dim=-1)
