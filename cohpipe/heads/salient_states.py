"""Patterns of change in what adjacent sentences share (Mesgar and Strube 2018)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch
from cohpipe.heads.layers import Dropout, scorer
from cohpipe.heads.recurrent import LSTM, TrainedWords, VocabularyHead, masked_max
from cohpipe.heads.segments import Segments, by_length
from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol


def salient_means(states: Tensor, sentences: Segments, following: Tensor) -> Tensor:
    """f[i] = (h + h') / 2, for the h of sentence i and h' of following[i] with most |h . h'|."""

    @torch.no_grad()
    def best_rows(which: Tensor) -> Tensor:
        own, own_mask = sentences.padded(states, which)
        other, other_mask = sentences.padded(states, following[which])
        real = own_mask[:, :, None] & other_mask[:, None]
        best = (own @ other.mT).abs().masked_fill(~real, -1).flatten(1).argmax(1)
        first, second = sentences.starts[which], sentences.starts[following[which]]
        return torch.stack([first + best // other.shape[1], second + best % other.shape[1]], 1)

    rows = by_length(best_rows, sentences.counts.maximum(sentences.counts[following]))
    return states.index_select(0, rows.flatten()).view(*rows.shape, -1).mean(1)


class SalientStates(VocabularyHead):
    """scorer(max over time of tanh(conv(d))), where d[i] = |f[i] . f[i + 1]| / width.

    One LSTM reads the whole document. With fewer than three sentences, d = [0].
    """

    @dataclass(frozen=True)
    class Settings:
        vocabulary: int = number(4000, least=1, below=2**20)
        inner_dropout: float = number(0.5, below=1)

    def __init__(self, width: int, outputs: int, protocol: Protocol, word_width: int) -> None:
        super().__init__(width, outputs, protocol)
        filters = protocol.width or 100
        self.words = TrainedWords(word_width, protocol.width or 50, self.settings.vocabulary)
        self.lstm = LSTM(self.words.width, protocol.width or 300)
        self.dropout = Dropout(self.settings.inner_dropout)
        self.conv = nn.Conv1d(1, filters, kernel_size=3, padding=1)
        self.scorer = scorer(filters, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        states = Segments(batch.word_mask.sum(1)).transform(self.lstm, self.words(batch))
        sentences = Segments(batch.word_counts[batch.sentence_mask])
        documents = Segments(batch.sentence_mask.sum(1))
        following, _ = documents.neighbours(1)
        f = salient_means(self.dropout(states), sentences, following)
        d = (f * f.index_select(0, following)).mean(-1, keepdim=True).abs()  # [sentences, 1]
        return torch.as_tensor(self.scorer(documents.pool(self._pattern, d)))

    def _pattern(self, d: Tensor, mask: Tensor) -> Tensor:
        at = torch.arange(d.shape[1], device=d.device)
        real = at < mask.sum(1, keepdim=True) - 2  # n sentences have n - 1 of f, and n - 2 of d
        return masked_max(self.conv((d * real[..., None]).mT).mT.tanh(), real | (at == 0))
