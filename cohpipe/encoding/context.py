"""Each subword's state in a window of several sentences, and where in it the subword looks."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.subwords import Ids
from cohpipe.hardware import side_by_side

BATCHES_AT_ONCE = 64  # bounds the memory that their features take

Features = NDArray[np.float16]


def in_context(
    encoder: Encoder, windows: Sequence[Sequence[Ids]]
) -> Iterator[tuple[int, Features]]:
    """Each window's number and its subwords' features, in no particular order.

    A window is given as its sentences' subwords. The features are [subwords, width + layers *
    heads * 6]: the state, then the root of each head's attention to the earlier sentences, the
    previous one, the next one, the later ones, the start tokens and the end tokens.
    """
    prefix, suffix = encoder.tokenizer.prefix, encoder.tokenizer.suffix
    framed = [(*prefix, *chain.from_iterable(window), *suffix) for window in windows]
    order = sorted(range(len(windows)), key=lambda number: -len(framed[number]))
    waiting = iter(order)
    sizes = map(len, encoder.batches([framed[number] for number in order]))
    batches = [list(islice(waiting, size)) for size in sizes]

    @torch.no_grad()
    def read(numbers: list[int]) -> list[tuple[int, Features]]:
        sums = _AttentionSums([[len(prefix), *map(len, windows[n]), len(suffix)] for n in numbers])
        states = encoder.forward([framed[number] for number in numbers], sums.watch)
        inner = [each[len(prefix) : len(each) - len(suffix), :-1].float().cpu() for each in states]
        joined = [torch.cat([own, sums.by_region(at)], dim=1) for at, own in enumerate(inner)]
        return [(n, each.half().numpy()) for n, each in zip(numbers, joined, strict=True)]

    for start in range(0, len(batches), BATCHES_AT_ONCE):
        some = batches[start : start + BATCHES_AT_ONCE]
        yield from chain.from_iterable((side_by_side if encoder.packed else map)(read, some))


class _AttentionSums:
    """Sums attention over each window's pieces: its start tokens, its sentences, its end tokens."""

    def __init__(self, lengths: Sequence[list[int]]) -> None:
        self._pieces = [torch.repeat_interleave(torch.tensor(each)) for each in lengths]
        self._members = [
            F.one_hot(pieces, len(each)).float()
            for pieces, each in zip(self._pieces, lengths, strict=True)
        ]
        self._sums: list[list[Tensor]] = [[] for _ in lengths]

    def watch(self, window: int, weights: Tensor) -> None:
        self._sums[window].append(weights.float() @ self._members[window].to(weights.device))

    def by_region(self, window: int) -> Tensor:
        pieces, last = self._pieces[window], self._members[window].shape[1] - 1
        inner = (pieces > 0) & (pieces < last)
        sums = torch.cat(self._sums[window]).cpu()[:, inner].transpose(0, 1)  # [own, heads, pieces]
        target = torch.arange(last + 1).expand(len(sums), -1)
        step, sentence = target - pieces[inner, None], (target > 0) & (target < last)
        near = [sentence & each for each in (step < -1, step == -1, step == 1, step > 1)]
        regions = torch.stack([*near, target == 0, target == last], dim=-1).float()
        return (sums @ regions).sqrt().flatten(1)
