"""Attention from each subword to the sentences before and after it (Nadeem et al. 2019)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import Dropout, projection, scorer
from cohpipe.heads.recurrent import LSTM, AttentionPool, real_rows
from cohpipe.heads.segments import Segments, by_length
from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol


def gathered(queries: Tensor, others: Tensor, mask: Tensor) -> Tensor:
    """For each query W h, the sum of softmax(h' . W h) * h' over the real h' of `others`."""
    return (queries @ others.mT).masked_fill(~mask[:, None], -torch.inf).softmax(-1) @ others


def ordinal(score: Tensor, shifts: Tensor) -> Tensor:
    """From s [batch, 1] to each class's log probability: P(y <= k) = sigmoid(b[k] - s).

    The thresholds b start where all classes are as likely at s = 0. shifts[0] moves them all, and
    the other shifts are the logs of factors for their gaps, so that b stays in order.
    """
    even = (torch.arange(1, len(shifts) + 1, device=score.device) / (len(shifts) + 1)).logit()
    gaps = even.diff() * shifts[1:].exp()
    up_to = torch.cat([even[:1] + shifts[:1], gaps]).cumsum(0) - score  # [batch, classes - 1]
    # sigmoid(u) - sigmoid(v) = sigmoid(u) * sigmoid(-v) * (1 - exp(v - u)), which is safe in logs.
    return (
        F.pad(F.logsigmoid(up_to), (0, 1))
        + F.pad(F.logsigmoid(-up_to), (1, 0))
        + F.pad(gaps.neg().expm1().neg().log(), (1, 1))
    )


class ContextAttention(Head):
    """ordinal(scorer(attention(bilstm(sentences)))).

    A sentence is the attention over [h; what h gathers from the previous sentence; from the next],
    where h are a BiLSTM's states of its subwords.
    """

    inputs = ("subwords",)
    window = "sentence"
    stackable = False
    order_setting = "ordinal"

    @dataclass(frozen=True)
    class Settings:
        inner_dropout: float = number(0.3, below=1)
        ordinal: bool = True

    protocol_defaults: ClassVar = {"paper": {"learning_rate": 1e-4, "epochs": 40}}

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        hidden = (protocol.width + 1) // 2 or 150  # in each direction
        self.project = projection(width, protocol)
        self.dropout = Dropout(self.settings.inner_dropout)
        self.subword_lstm = LSTM(protocol.width or width, hidden, both_ways=True)
        self.bilinear = nn.Linear(2 * hidden, 2 * hidden, bias=False)
        self.over_subwords = AttentionPool(6 * hidden, hidden if protocol.width else 75)
        self.sentence_lstm = LSTM(6 * hidden, hidden, both_ways=True)
        self.over_sentences = AttentionPool(2 * hidden, hidden if protocol.width else 50)
        self.scorer = scorer(2 * hidden, outputs, protocol.dropout)
        self.shifts = nn.Parameter(torch.zeros(outputs))

    def forward(self, batch: Batch) -> Tensor:
        sentences = Segments(batch.subword_counts[batch.sentence_mask])
        documents = Segments(batch.sentence_mask.sum(1))
        x = self.dropout(self.project(real_rows(batch.subwords, batch.subword_mask)))
        x = self._in_context(sentences.transform(self.subword_lstm, x), sentences, documents)
        x = documents.pool(self._document, self.dropout(x))
        out: Tensor = self.scorer(x).float()
        if not self.settings.ordinal:
            return out
        # The mean of a trait's outputs is its one score, w . x.
        traits = zip(out.split(self.traits, -1), self.shifts.split(self.traits), strict=True)
        pieces = [
            s if len(b) == 1 or trait in self.unordered else ordinal(s.mean(1, True), b[1:])
            for trait, (s, b) in enumerate(traits)
        ]
        return torch.cat(pieces, dim=-1)

    def _in_context(self, states: Tensor, sentences: Segments, documents: Segments) -> Tensor:
        """[subwords, 2 * hidden] -> [sentences, 6 * hidden]."""
        sides = [documents.neighbours(step) for step in (-1, 1)]

        def pooled(which: Tensor) -> Tensor:
            own, mask = sentences.padded(states, which)
            queries = self.bilinear(own)
            context = [
                gathered(queries, *sentences.padded(states, at[which])) * there[which, None, None]
                for at, there in sides
            ]
            return torch.as_tensor(self.over_subwords(torch.cat([own, *context], dim=-1), mask))

        counts = [sentences.counts, *(sentences.counts[at] for at, _ in sides)]
        return by_length(pooled, torch.stack(counts).amax(0))

    def _document(self, sentences: Tensor, mask: Tensor) -> Tensor:
        return torch.as_tensor(self.over_sentences(self.sentence_lstm(sentences, mask), mask))
