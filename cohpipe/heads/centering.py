"""Centering with hierarchical discourse segments (Jeon and Strube, EMNLP 2020)."""

import torch
from torch import Tensor

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import DocumentAttention, projection, scorer
from cohpipe.heads.tree_transformer import TreeTransformer
from cohpipe.settings.protocol import Protocol


class Centering(Head):
    """scorer(attention(tree_transformer(sentence vectors, edges of the segment tree)))."""

    inputs = ("sentences", "edges")

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        inner = protocol.width or width
        self.project = projection(width, protocol)
        self.transformer = TreeTransformer(inner, protocol)
        self.attention = DocumentAttention(inner)
        self.scorer = scorer(inner, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        x, _ = self.transformer(self.project(batch.sentences), batch.sentence_mask, batch.edges)
        return torch.as_tensor(self.scorer(self.attention(x, batch.sentence_mask)[0]))
