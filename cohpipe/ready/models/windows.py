"""From what a frozen encoder made of a window to a vector for each subword and each line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from cohpipe.ready.models.overlap import CUES

WIDTH, DROPOUT = 128, 0.2


@dataclass(frozen=True)
class EncodedWindow:
    features: NDArray[np.float16]  # [subwords, features]
    lengths: list[int]  # each line's subwords
    cues: NDArray[np.float32]  # [lines, cues]


class WindowReader(nn.Module):
    """Subwords are pooled into lines, which a recurrent layer then reads in both directions."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, pooled_width: int = WIDTH) -> None:
        super().__init__()
        self.subword = nn.Linear(features, WIDTH)
        self.sentence = nn.Linear(4 * pooled_width + CUES, WIDTH)
        self.context = nn.GRU(WIDTH, WIDTH // 2, bidirectional=True)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def subwords(self, windows: Sequence[EncodedWindow]) -> Tensor:
        """[subwords, WIDTH], with the windows end to end."""
        x = torch.cat([torch.from_numpy(each.features) for each in windows]).float()
        return F.gelu(self.subword(x.sub_(self.mean).div_(self.spread)))

    def lines(self, subwords: Tensor, windows: Sequence[EncodedWindow]) -> Tensor:
        """[lines, WIDTH]."""
        lengths = torch.tensor([length for each in windows for length in each.lengths])
        starts, rows = lengths.cumsum(0) - lengths, torch.arange(len(subwords))
        pooled = [F.embedding_bag(rows, subwords, starts, mode=mode) for mode in ("mean", "max")]
        cues = torch.from_numpy(np.concatenate([each.cues for each in windows]))
        joined = torch.cat([*pooled, subwords[starts], subwords[starts + lengths - 1], cues], dim=1)
        lines = F.dropout(F.gelu(self.sentence(joined)), DROPOUT, self.training)
        counts = [len(each.lengths) for each in windows]
        real = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        padded = lines.new_zeros(*real.shape, WIDTH).index_put((real,), lines)
        packed = pack_padded_sequence(padded, counts, batch_first=True, enforce_sorted=False)
        around = pad_packed_sequence(self.context(packed)[0], batch_first=True)[0][real]
        return lines + F.dropout(around, DROPOUT, self.training)


def span_vectors(subwords: Tensor, ranges: NDArray[np.int64]) -> Tensor:
    """[spans, 4 * WIDTH]: the first subword, the last, the next, and the mean."""
    ends = torch.from_numpy(ranges)
    sizes = ends[:, 1] - ends[:, 0] + 1
    starts = sizes.cumsum(0) - sizes
    rows = torch.arange(int(sizes.sum())) + (ends[:, 0] - starts).repeat_interleave(sizes)
    means = F.embedding_bag(rows, subwords, starts, mode="mean")
    return torch.cat([F.embedding(ends, subwords).flatten(1), means], dim=1)
