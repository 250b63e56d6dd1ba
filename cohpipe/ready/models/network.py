"""The ready scorer's own network, which reads what a frozen encoder made of a window."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from cohpipe.ready.models.overlap import CUES, ECHOES
from cohpipe.ready.targets import OUTPUTS
from cohpipe.ready.verdict import KINDS

SUBWORD_WIDTH, SENTENCE_WIDTH, DROPOUT = 128, 128, 0.2
# What is turned into a chance: each kind of fault, and a first sentence that opens no text.
CALIBRATED = (*KINDS, "opening")


@dataclass(frozen=True)
class Window:
    features: NDArray[np.float16]  # [subwords, features]
    lengths: list[int]  # each sentence's subwords
    cues: NDArray[np.float32]  # [sentences, cues]


class Network(nn.Module):
    """Subwords are pooled into sentences, which a recurrent layer then reads in both directions."""

    mean: Tensor
    spread: Tensor
    echo_weights: Tensor
    reference_weights: Tensor  # of the network's logit, and of `nobody_yet`
    lines: Tensor  # [calibrated, 2]: the slope and intercept that turn a logit into a chance
    thresholds: Tensor  # [kinds]: a fault is reported above these chances

    def __init__(self, features: int) -> None:
        super().__init__()
        self.subword = nn.Linear(features, SUBWORD_WIDTH)
        self.slip = nn.Linear(SUBWORD_WIDTH, 1)
        self.sentence = nn.Linear(4 * (SUBWORD_WIDTH + 1) + CUES, SENTENCE_WIDTH)
        self.context = nn.GRU(SENTENCE_WIDTH, SENTENCE_WIDTH // 2, bidirectional=True)
        self.out = nn.Linear(SENTENCE_WIDTH, len(OUTPUTS))
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("echo_weights", torch.zeros(ECHOES))
        self.register_buffer("reference_weights", torch.zeros(2))
        self.register_buffer("lines", torch.zeros(len(CALIBRATED), 2))
        self.register_buffer("thresholds", torch.ones(len(KINDS)))

    def forward(self, windows: list[Window]) -> tuple[Tensor, Tensor]:
        """The logits [sentences, outputs], and each subword's of being a slip [subwords]."""
        x = torch.from_numpy(np.concatenate([each.features for each in windows])).float()
        x = F.gelu(self.subword(x.sub_(self.mean).div_(self.spread)))
        slips = self.slip(x)
        x, rows = torch.cat([x, slips], dim=1), torch.arange(len(x))
        lengths = torch.tensor([length for each in windows for length in each.lengths])
        starts = lengths.cumsum(0) - lengths
        pooled = [F.embedding_bag(rows, x, starts, mode=mode) for mode in ("mean", "max")]
        cues = torch.from_numpy(np.concatenate([each.cues for each in windows]))
        joined = torch.cat([*pooled, x[starts], x[starts + lengths - 1], cues], dim=1)
        sentences = F.dropout(F.gelu(self.sentence(joined)), DROPOUT, self.training)
        around = self._read_both_ways(sentences, [len(each.lengths) for each in windows])
        return self.out(sentences + F.dropout(around, DROPOUT, self.training)), slips[:, 0]

    def _read_both_ways(self, sentences: Tensor, counts: list[int]) -> Tensor:
        real = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        padded = sentences.new_zeros(*real.shape, SENTENCE_WIDTH).index_put((real,), sentences)
        packed = pack_padded_sequence(padded, counts, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.context(packed)[0], batch_first=True)[0][real]
