"""What the recurrent heads share: word vectors, an LSTM that ignores padding, and attention."""

import warnings
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head

warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


def narrowing(width: int, most: int) -> tuple[nn.Module, int]:
    """A linear map down to `most` columns if there are more, and the width that results."""
    return (nn.Linear(width, most), most) if width > most else (nn.Identity(), width)


def real_rows(x: Tensor, mask: Tensor) -> Tensor:
    """x[mask], whose gradient is quicker to find this way."""
    return x.flatten(0, 1).index_select(0, mask.flatten().nonzero()[:, 0])


class FrozenWords(nn.Module):
    """The pretrained vector of every word of a batch, one after another: [words, self.width]."""

    def __init__(self, word_width: int, most: int) -> None:
        super().__init__()
        self.project, self.width = narrowing(word_width, most)

    def forward(self, batch: Batch) -> Tensor:
        return torch.as_tensor(self.project(real_rows(batch.words, batch.word_mask)))


class TrainedWords(FrozenWords):
    """As `FrozenWords`, plus a trained change for each word of the vocabulary.

    All other words share one trained vector.
    """

    vocabulary: Tensor  # sorted word ids

    def __init__(self, word_width: int, most: int, vocabulary: int) -> None:
        super().__init__(word_width, most)
        self.register_buffer("vocabulary", torch.full((vocabulary,), torch.iinfo(torch.int64).max))
        self.changes = nn.Parameter(torch.zeros(vocabulary + 1, self.width))

    def choose(self, batches: Iterable[Batch]) -> None:
        """Make the commonest words of these batches the vocabulary."""
        words = torch.cat([batch.word_ids[batch.word_mask] for batch in batches])
        ids, counts = words.unique(return_counts=True)
        commonest = ids[counts.argsort(descending=True, stable=True)[: len(self.vocabulary)]]
        self.vocabulary[: len(commonest)] = commonest.sort().values

    def forward(self, batch: Batch) -> Tensor:
        ids, unknown = batch.word_ids[batch.word_mask], len(self.vocabulary)
        rows = torch.searchsorted(self.vocabulary, ids).clamp_max(unknown - 1)
        known = self.vocabulary[rows] == ids
        changes = self.changes.index_select(0, rows.where(known, unknown))
        return super().forward(batch) * known[:, None] + changes


class VocabularyHead(Head):
    """A head that trains its word vectors."""

    inputs = ("words", "word_ids")
    stackable = False
    words: TrainedWords

    def see_training(self, batches: Iterable[Batch]) -> None:
        self.words.choose(batches)


class _OneWay(nn.LSTM):
    def flatten_parameters(self) -> None:
        """On a GPU this would move weights that the trainer has only lent. cuDNN copies instead."""


class LSTM(nn.Module):
    """[segments, time, width] -> [segments, time, hidden], or 2 * hidden if it reads both ways.

    The backward pass reads each segment reversed in place, so that padding always comes last.
    That needs no packed sequence, which torch's fast CPU kernel does not take.
    """

    def __init__(self, width: int, hidden: int, *, both_ways: bool = False) -> None:
        super().__init__()
        self.forth = _OneWay(width, hidden, batch_first=True)
        self.back = _OneWay(width, hidden, batch_first=True) if both_ways else None

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # not every CPU has a bfloat16 LSTM
            states: Tensor = self.forth(x.float())[0]
            if self.back is None:
                return states
            back = _reversed(self.back(_reversed(x.float(), mask))[0], mask)
            return torch.cat([states, back], dim=-1)

    def last(self, x: Tensor, mask: Tensor) -> Tensor:
        """The state after each segment's last real position."""
        states: Tensor = self(x, mask)
        return states[torch.arange(len(x), device=x.device), mask.sum(1) - 1]


def _reversed(x: Tensor, mask: Tensor) -> Tensor:
    rows = torch.arange(mask.numel(), device=x.device).view(mask.shape)
    mirrored = (2 * rows[:, :1] + mask.sum(1, keepdim=True) - 1 - rows).where(mask, rows)
    return x.flatten(0, 1).index_select(0, mirrored.flatten()).view(x.shape)


class AttentionPool(nn.Module):
    """sum_t softmax(v . tanh(W x[t])) * x[t], over the real positions."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.w, self.v = nn.Linear(width, inner, bias=False), nn.Linear(inner, 1, bias=False)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        scores: Tensor = self.v(self.w(x).tanh())[..., 0].float()
        return (scores.masked_fill(~mask, -torch.inf).softmax(-1)[:, None] @ x)[:, 0]


def masked_max(x: Tensor, mask: Tensor) -> Tensor:
    """[segments, time, width] -> [segments, width]."""
    return x.masked_fill(~mask[..., None], -torch.inf).max(1).values
