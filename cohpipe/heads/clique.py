"""Windows of consecutive sentences (Li and Jurafsky 2017), as Lai and Tetreault (2018) run it."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.layers import masked_mean, scorer
from cohpipe.heads.objective import Objective
from cohpipe.heads.recurrent import LSTM, FrozenWords
from cohpipe.heads.segments import Segments
from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol


def cliques(sentences: Tensor, mask: Tensor, boundaries: Tensor, size: int) -> Tensor:
    """The `size` sentences around each one: [batch, sentences, size, width].

    boundaries[0] stands for those before the document, and boundaries[1] for those after it.
    """
    before, after = (each.expand(len(mask), size // 2, -1) for each in boundaries)
    framed = torch.cat([before, sentences.where(mask[..., None], boundaries[1]), after], dim=1)
    return framed.unfold(1, size, 1).mT


class Clique(Head):
    """The mean over cliques of scorer(tanh(W [its sentences])); a sentence is an LSTM's last state.

    Every clique is trained on its document's label. In the shuffle test, it must outscore itself
    with its middle sentence replaced by the one that the shuffle put there.
    """

    inputs = ("words",)
    stackable = False

    @dataclass(frozen=True)
    class Settings:
        clique_size: int = number(3, least=1, below=100)

        def __post_init__(self) -> None:
            if self.clique_size % 2 == 0:
                raise ValueError("A clique needs a middle sentence. Give an odd clique_size.")

    def __init__(self, width: int, outputs: int, protocol: Protocol, word_width: int) -> None:
        super().__init__(width, outputs, protocol)
        hidden, joined = protocol.width or 100, protocol.width or 200
        self.words = FrozenWords(word_width, protocol.width or 300)
        self.lstm = LSTM(self.words.width, hidden)
        self.boundaries = nn.Parameter(torch.zeros(2, hidden))
        self.join = nn.Linear(self.settings.clique_size * hidden, joined)
        self.scorer = scorer(joined, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        each, mask = self._score(self._cliques(batch)), batch.sentence_mask
        means = [
            masked_mean(trait.softmax(-1), mask).clamp_min(1e-30).log()
            if trait.shape[-1] > 1
            else masked_mean(trait, mask)
            for trait in each.split(self.traits, -1)
        ]
        return torch.cat(means, dim=-1)

    def training_loss(self, batch: Batch, objective: Objective) -> Tensor:
        x = self._cliques(batch)
        if objective.task == "ranking":
            # A negative is the original's clique with the permutation's sentence in its middle.
            middle = torch.arange(x.shape[2], device=x.device)[:, None] == x.shape[2] // 2
            x = x.where(middle, x[::2].repeat_interleave(2, dim=0))
        return masked_mean(objective(self._score(x))[..., None], batch.sentence_mask)[:, 0]

    def _cliques(self, batch: Batch) -> Tensor:
        mask = batch.sentence_mask
        real = Segments(batch.word_counts[mask]).pool(self.lstm.last, self.words(batch))
        sentences = real.new_zeros(*mask.shape, real.shape[-1]).index_put((mask,), real)
        return cliques(sentences, mask, self.boundaries, self.settings.clique_size)

    def _score(self, x: Tensor) -> Tensor:
        return torch.as_tensor(self.scorer(self.join(x.flatten(2)).tanh())).float()
