"""Incremental lexical coherence (Jeon and Strube, COLING 2020)."""

from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import masked_mean, projection, scorer
from cohpipe.settings.protocol import Protocol

POOLED = 5


def centroid_similarities(sentences: Tensor, mask: Tensor) -> Tensor:
    """s[i] = cos(sentence i + 1, mean of sentences 0..i), and 0 past a document's end."""
    sums = sentences.cumsum(1)  # they point as the means do
    return F.cosine_similarity(sentences[:, 1:], sums[:, :-1], dim=-1) * mask[:, 1:]


def adaptive_max_pool(x: Tensor, lengths: Tensor, size: int) -> Tensor:
    """torch's adaptive max-pool over the first `lengths` values of each row: [batch, size]."""
    bins, at = torch.arange(size, device=x.device), torch.arange(x.shape[1], device=x.device)
    starts = bins * lengths[:, None] // size
    ends = ((bins + 1) * lengths[:, None] + size - 1) // size
    inside = (at >= starts[..., None]) & (at < ends[..., None])  # [batch, size, time]
    return torch.where(inside, x[:, None], -torch.inf).amax(-1)


class Centroid(Head):
    """scorer(concat(final centroid, max_pool(conv(similarities to the running centroid))))."""

    inputs = ("sentences",)
    window = "sentence"
    protocol_defaults: ClassVar = {"paper": {"epochs": 30}}

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        self.conv = nn.Conv1d(1, 1, kernel_size=3, stride=2, padding=2)
        self.project = projection(width, protocol)
        self.scorer = scorer((protocol.width or width) + POOLED, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        mask = batch.sentence_mask
        # The extra zero is a one-sentence document's s, and plain padding for any other.
        similarities = F.pad(centroid_similarities(batch.sentences, mask), (0, 1))
        lengths = ((mask.sum(1) - 1).clamp_min(1) + 1) // 2 + 1  # after the convolution
        pattern = adaptive_max_pool(self.conv(similarities[:, None])[:, 0], lengths, POOLED)
        centroid = self.project(masked_mean(batch.sentences, mask))
        return torch.as_tensor(self.scorer(torch.cat([centroid, pattern], dim=-1)))
