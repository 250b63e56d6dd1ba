"""The Tree-Transformer (Wang et al. 2019): attention that stays inside learnt constituents.

A join is the chance that two neighbours lie in the same constituent.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from cohpipe.errors import CohpipeError
from cohpipe.heads.layers import Dropout
from cohpipe.settings.protocol import Protocol

QUERY_BLOCK = 512  # longer documents attend block by block, so that memory stays linear


def sinusoids(length: int, width: int, device: torch.device) -> Tensor:
    """PE[t, 2i] = sin(t / 10000^(2i / width)), and the cosine at 2i + 1."""
    channels = torch.arange(width, device=device)
    angles = torch.arange(length, device=device)[:, None] / 10000 ** (channels // 2 * 2 / width)
    return torch.where(channels % 2 == 0, angles.sin(), angles.cos())


def chain_joins(query: Tensor, key: Tensor, mask: Tensor) -> Tensor:
    """sqrt(p(i -> i+1) * p(i+1 -> i)), each p a softmax over two neighbours: [batch, time - 1]."""
    scale, real = query.shape[-1] / 2, mask[:, 1:]
    right = ((query[:, :-1] * key[:, 1:]).sum(-1).float() / scale).masked_fill(~real, -1e9)
    left = (query[:, 1:] * key[:, :-1]).sum(-1).float() / scale
    lead = F.pad(right, (0, 1), value=-1e9) - F.pad(left, (1, 0), value=-1e9)  # right over left
    both: Tensor = F.logsigmoid(lead[:, :-1]) + F.logsigmoid(-lead[:, 1:])
    return (both / 2).exp() * real


def edge_joins(query: Tensor, key: Tensor, mask: Tensor, edges: Tensor) -> Tensor:
    """As `chain_joins`, with each softmax over a position's edges; 0 where i, i+1 share none."""
    real = (edges >= 0) & mask[..., None]  # [batch, time, 2]
    earlier = (edges.long() * real).flatten(1)  # [batch, 2 * time]

    def weight(at_later: Tensor, at_earlier: Tensor) -> Tensor:
        others = at_earlier.gather(1, earlier[..., None].expand(-1, -1, key.shape[-1]))
        scores = (at_later[:, :, None] * others.unflatten(1, (-1, 2))).sum(-1).float()
        return torch.clamp(scores / (key.shape[-1] / 2), -30, 30).exp() * real

    back, forth = weight(query, key), weight(key, query)
    total = back.sum(-1).scatter_add(1, earlier, forth.flatten(1)).clamp_min(1e-20)
    adjacent = real & (edges == torch.arange(edges.shape[1], device=edges.device)[:, None] - 1)
    p_left = (back * adjacent).sum(-1)[:, 1:] / total[:, 1:]
    p_right = (forth * adjacent).sum(-1)[:, 1:] / total[:, :-1]
    return (p_left * p_right).clamp_min(1e-20).sqrt() * adjacent.any(-1)[:, 1:]


def constituent_prior(joins: Tensor, rows: slice = slice(None)) -> Tensor:
    """C[i, j] = joins[i] * ... * joins[j - 1] for these rows i, as a difference of summed logs."""
    summed = F.pad(joins.clamp_min(1e-9).log().cumsum(-1), (1, 0))  # [batch, time]
    return (summed[:, rows, None] - summed[:, None]).abs().neg().exp()


class Layer(nn.Module):
    """Pre-norm attention with weights C * softmax(QK' / sqrt(d)), then a feed-forward block."""

    def __init__(self, width: int, protocol: Protocol) -> None:
        super().__init__()
        self._heads = protocol.attention_heads
        self.norm = nn.LayerNorm(width)
        self.neighbours = nn.Linear(width, 2 * width) if protocol.transformer == "tree" else None
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.GELU(),
            Dropout(protocol.dropout),
            nn.Linear(width, width),
        )
        self.dropout = Dropout(protocol.dropout)

    def forward(
        self, x: Tensor, mask: Tensor, joins: Tensor, edges: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        normed = self.norm(x)
        if self.neighbours is not None:
            query, key = self.neighbours(normed).chunk(2, dim=-1)
            if edges is None:
                own = chain_joins(query, key, mask)
            else:
                own = edge_joins(query, key, mask, edges)
            joins = joins + (1 - joins) * own
        qkv = self.qkv(normed).unflatten(-1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        if x.shape[1] <= QUERY_BLOCK:
            attended = self._attend(qkv, mask, joins, slice(None))
        else:
            blocks = (slice(at, at + QUERY_BLOCK) for at in range(0, x.shape[1], QUERY_BLOCK))
            attended = torch.cat(
                [
                    checkpoint(self._attend, qkv, mask, joins, b, use_reentrant=False)
                    for b in blocks
                ],
                dim=1,
            )
        x = x + self.dropout(self.mix(attended))
        return x + self.dropout(self.feed_forward(x)), joins

    def _attend(self, qkv: Tensor, mask: Tensor, joins: Tensor, rows: slice) -> Tensor:
        with torch.autocast(qkv.device.type, enabled=qkv.is_cuda and torch.is_autocast_enabled()):
            # A CPU multiplies such small matrices faster in float32.
            query, key, value = (qkv if qkv.is_cuda else qkv.float()).unbind()
            scores = query[:, :, rows] @ key.transpose(-1, -2) / math.sqrt(key.shape[-1])
            weights = scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1)
            if self.neighbours is not None:
                weights = weights * constituent_prior(joins, rows)[:, None]
            return torch.as_tensor(self.dropout(weights) @ value).transpose(1, 2).flatten(2)


class TreeTransformer(nn.Module):
    """Gives the states [batch, time, width] and the top layer's joins [batch, time - 1].

    With `transformer = "plain"` it has no prior, and its joins are zero.
    """

    def __init__(self, width: int, protocol: Protocol) -> None:
        super().__init__()
        if width % protocol.attention_heads:
            raise CohpipeError(
                f"A width of {width} cannot be divided among {protocol.attention_heads} attention "
                "heads. Change one of them with --set width=N or --set attention_heads=N."
            )
        self.layers = nn.ModuleList(Layer(width, protocol) for _ in range(protocol.depth))
        self.norm = nn.LayerNorm(width)

    def forward(
        self, x: Tensor, mask: Tensor, edges: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        x = x + sinusoids(x.shape[1], x.shape[2], x.device)
        joins = torch.zeros_like(mask[:, 1:], dtype=torch.float32)
        for layer in self.layers:
            x, joins = layer(x, mask, joins, edges)
        return self.norm(x), joins
