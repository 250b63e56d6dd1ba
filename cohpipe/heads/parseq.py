"""LSTMs over words, sentences and paragraphs (Lai and Tetreault 2018)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import scorer
from cohpipe.heads.recurrent import LSTM, FrozenWords
from cohpipe.heads.segments import Segments
from cohpipe.settings.protocol import Protocol


def paragraph_counts(numbers: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The sentences in each paragraph, and the paragraphs in each document.

    `numbers` is [batch, sentences], each sentence's paragraph.
    """
    opens = F.pad(numbers[:, 1:] != numbers[:, :-1], (1, 0), value=True) & mask
    return opens[mask].cumsum(0).bincount()[1:], opens.sum(1)


class ParSeq(Head):
    """scorer(norm(relu(W document))); each of three LSTMs hands its last state to the next.

    The original's batch norm is a layer norm here, so that no document affects another.
    """

    inputs = ("words", "paragraphs")
    stackable = False

    def __init__(self, width: int, outputs: int, protocol: Protocol, word_width: int) -> None:
        super().__init__(width, outputs, protocol)
        hidden, top = protocol.width or 100, protocol.width or 200
        self.words = FrozenWords(word_width, protocol.width or 300)
        self.over_words = LSTM(self.words.width, hidden)
        self.over_sentences = LSTM(hidden, hidden)
        self.over_paragraphs = LSTM(hidden, hidden)
        self.top = nn.Sequential(nn.Linear(hidden, top), nn.ReLU(), nn.LayerNorm(top))
        self.scorer = scorer(top, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        mask = batch.sentence_mask
        sentences, paragraphs = paragraph_counts(batch.paragraphs[..., 0], mask)
        x = Segments(batch.word_counts[mask]).pool(self.over_words.last, self.words(batch))
        x = Segments(sentences).pool(self.over_sentences.last, x)
        x = Segments(paragraphs).pool(self.over_paragraphs.last, x)
        return torch.as_tensor(self.scorer(self.top(x)))
