"""Attention over a convolution of words and an LSTM of sentences (Dong et al. 2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch
from cohpipe.heads.layers import Dropout, scorer
from cohpipe.heads.recurrent import LSTM, AttentionPool, TrainedWords, VocabularyHead
from cohpipe.heads.segments import Segments
from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol


class ConvLSTM(VocabularyHead):
    """scorer(attention(lstm(sentences))), where a sentence is attention(conv(its words))."""

    @dataclass(frozen=True)
    class Settings:
        vocabulary: int = number(4000, least=1, below=2**20)
        inner_dropout: float = number(0.5, below=1)

    def __init__(self, width: int, outputs: int, protocol: Protocol, word_width: int) -> None:
        super().__init__(width, outputs, protocol)
        hidden = protocol.width or 100
        self.words = TrainedWords(word_width, protocol.width or 50, self.settings.vocabulary)
        self.dropout = Dropout(self.settings.inner_dropout)
        self.conv = nn.Conv1d(self.words.width, hidden, kernel_size=5, padding=2)
        self.over_words = AttentionPool(hidden, hidden)
        self.lstm = LSTM(hidden, hidden)
        self.over_sentences = AttentionPool(hidden, hidden)
        self.scorer = scorer(hidden, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        x = self.dropout(self.words(batch))
        x = Segments(batch.word_counts[batch.sentence_mask]).pool(self._sentence, x)
        x = Segments(batch.sentence_mask.sum(1)).pool(self._document, x)
        return torch.as_tensor(self.scorer(x))

    def _sentence(self, words: Tensor, mask: Tensor) -> Tensor:
        return torch.as_tensor(self.over_words(self.conv((words * mask[..., None]).mT).mT, mask))

    def _document(self, sentences: Tensor, mask: Tensor) -> Tensor:
        return torch.as_tensor(self.over_sentences(self.lstm(sentences, mask), mask))
