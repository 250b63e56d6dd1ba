"""Small layers that several heads share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.settings.protocol import Protocol


class Dropout(nn.Dropout):
    """On the CPU, torch draws a random number for each value. Here 64 random bits serve four."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and 0 < self.p < 1):
            return super().forward(input)
        bits = input.new_empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = (draws >= int(self.p * 2**16) - 2**15).view(torch.uint8)  # converts faster than bool
        return input * kept.to(input.dtype).mul_(1 / (1 - self.p))


def scorer(width: int, outputs: int, dropout: float) -> nn.Sequential:
    """n -> n/2 -> n/4 -> outputs: the end of every neural head."""
    half, quarter = max(width // 2, 1), max(width // 4, 1)
    return nn.Sequential(
        nn.Linear(width, half),
        nn.LeakyReLU(),
        Dropout(dropout),
        nn.Linear(half, quarter),
        nn.LeakyReLU(),
        Dropout(dropout),
        nn.Linear(quarter, outputs),
    )


def projection(width: int, protocol: Protocol) -> nn.Module:
    """From the encoder's width to the protocol's; nothing at all if the protocol sets none."""
    return nn.Linear(width, protocol.width) if protocol.width else nn.Identity()


def masked_mean(x: Tensor, mask: Tensor) -> Tensor:
    """[batch, time, width] -> [batch, width]; zero where there is no real position."""
    return (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp_min(1)


class LightweightConv(nn.Module):
    """out[t, c] = sum_k w[head(c), k] * x[t + k - shift, c]. Wu et al. (2019).

    A causal one ends at t, any other is centred on it.
    """

    def __init__(
        self, width: int, kernel: int, heads: int, dropout: float, *, causal: bool, softmax: bool
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, kernel)))
        self.dropout = Dropout(dropout)
        self._width, self._softmax = width, softmax
        self._shift = kernel - 1 if causal else kernel // 2

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        heads, kernel = self.weight.shape
        weight = self.dropout(self.weight.softmax(-1) if self._softmax else self.weight)
        weight = weight[torch.arange(self._width, device=x.device) * heads // self._width].T
        padded = F.pad(x * mask[..., None], (0, 0, self._shift, kernel - 1 - self._shift))
        weight = weight.contiguous()  # [kernel, width]
        out: Tensor = padded[:, : x.shape[1]] * weight[0]
        for k in range(1, kernel):
            out = out + padded[:, k : k + x.shape[1]] * weight[k]
        return out


class DocumentAttention(nn.Module):
    """weights = softmax(tanh(x . w)) over the real positions; gives their weighted sum too."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        weights = self.score(x)[..., 0].float().tanh().masked_fill(~mask, -torch.inf).softmax(-1)
        return (weights[..., None] * x).sum(1), weights  # [batch, width], [batch, time]
