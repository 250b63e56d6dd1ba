"""Many documents' inputs, gathered into padded batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.inputs import FOCUS, INPUTS, SENTENCE, counts_of

BATCH_POSITIONS = 2**13  # padded sentences in one forward pass of one model
BATCH_WORDS = 2**16  # likewise, padded words or subwords


class Source(Protocol):
    """Where a model's inputs come from: memory, the disk, or an encoder that is being tuned."""

    sentences: NDArray[np.int64]  # for each row
    positions: int  # the padded sentences that one forward pass may take

    def gather(self, rows: Tensor, longest: int) -> dict[str, Tensor]:
        """The inputs of `rows`, which may have any shape, padded for `longest` sentences."""


class Loaded:
    """Each input as one tensor, one document after another."""

    def __init__(self, values: Mapping[str, Tensor], sentences: NDArray[np.int64]) -> None:
        self.values, self.sentences = values, sentences
        counts = torch.from_numpy(sentences).to(next(iter(values.values())).device)
        self._counts = {SENTENCE: counts, FOCUS: (counts - 1).clamp_min(1)}
        self._starts = {axis: each.cumsum(0) - each for axis, each in self._counts.items()}
        self._dividing, self.positions = counts_of(values), BATCH_POSITIONS
        for axis in {axis for name in values if (axis := INPUTS[name].axis) and axis.counts}:
            before = F.pad(values[axis.counts].cumsum(0), (1, 0))  # each sentence's first row
            self._starts[axis] = before[self._starts[SENTENCE]]
            self._counts[axis] = before[self._starts[SENTENCE] + counts] - self._starts[axis]
            bound = pass_positions(sentences, self._counts[axis].tolist())
            self.positions = min(self.positions, bound)

    @classmethod
    def of(cls, documents: Sequence[Mapping[str, Tensor]], sentences: Sequence[int]) -> "Loaded":
        values = {name: torch.cat([each[name] for each in documents]) for name in documents[0]}
        return cls(values, np.array(sentences, dtype=np.int64))

    def gather(self, rows: Tensor, longest: int) -> dict[str, Tensor]:
        rows = rows.to(self._counts[SENTENCE].device)
        gathered = {}
        for name, values in self.values.items():
            index = rows
            if axis := INPUTS[name].axis:
                length = max(longest - 1, 1) if axis == FOCUS else longest
                length = int(self._counts[axis][rows].max()) if axis.counts else length
                positions = torch.arange(length, device=rows.device)
                gathered[axis.mask] = positions < self._counts[axis][rows][..., None]
                index = self._starts[axis][rows][..., None] + positions * gathered[axis.mask]
            gathered[name] = values.index_select(0, index.flatten()).unflatten(0, index.shape)
        for name in self._dividing:
            gathered[name] = gathered[name].long() * gathered[SENTENCE.mask]
        return gathered


class Streamed:
    """Inputs that are produced anew for each batch, by a function of its distinct rows."""

    def __init__(
        self,
        produce: Callable[[list[int]], Sequence[Mapping[str, Tensor]]],
        sentences: NDArray[np.int64],
        positions: int = BATCH_POSITIONS,
    ) -> None:
        self._produce, self.sentences, self.positions = produce, sentences, positions

    def gather(self, rows: Tensor, longest: int) -> dict[str, Tensor]:
        distinct, places = rows.cpu().unique(return_inverse=True)
        loaded = Loaded.of(
            self._produce(distinct.tolist()), self.sentences[distinct.numpy()].tolist()
        )
        return loaded.gather(places, longest)


def pass_positions(sentences: NDArray[np.int64], words: Sequence[int]) -> int:
    """The padded sentences that hold at most `BATCH_WORDS`, even of the wordiest document."""
    return min(BATCH_POSITIONS, int(BATCH_WORDS / (np.array(words) / sentences).max()))


def slices(lengths: Sequence[int], most: int, positions: int = BATCH_POSITIONS) -> Iterator[slice]:
    """Cut ascending lengths into runs of at most `most`, of bounded size once padded."""
    start = 0
    for end, length in enumerate(lengths):
        if end > start and (end - start >= most or (end + 1 - start) * length > positions):
            yield slice(start, end)
            start = end
    if len(lengths):
        yield slice(start, len(lengths))


@torch.no_grad()
def apply_in_batches(
    function: Callable[[dict[str, Tensor]], Tensor],
    source: Source,
    rows: NDArray[np.int64],
    most: int = 32,
) -> Tensor:
    """function(inputs) for these rows, in their order. Its result is [..., batch, outputs]."""
    order = np.argsort(source.sentences[rows], kind="stable")
    lengths = source.sentences[rows[order]].tolist()
    pieces = [
        function(source.gather(torch.from_numpy(rows[order[some]]), lengths[some.stop - 1])).cpu()
        for some in slices(lengths, most, source.positions)
    ]
    return torch.cat(pieces, dim=-2)[..., torch.from_numpy(np.argsort(order)), :]
