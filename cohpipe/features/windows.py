"""Which subwords the encoder sees together, and how their states are put back."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor

from cohpipe.settings.recipe import WindowKind

Range = tuple[int, int]  # of a document's subwords, the end excluded


def windows(lengths: Sequence[int], kind: WindowKind, limit: int) -> list[Range]:
    """The windows over sentences of these lengths, none of more than `limit` subwords."""
    bounds = [0, *accumulate(lengths)]
    if kind == "document":
        return [piece for block in _blocks(bounds, limit) for piece in _pieces(*block, limit)]
    if kind == "sentence" or len(lengths) == 1:
        return [piece for sentence in pairwise(bounds) for piece in _pieces(*sentence, limit)]
    triples = zip(bounds, bounds[1:], bounds[2:], strict=False)
    return [piece for triple in triples for piece in _pair(*triple, limit)]


def cut_sentences(lengths: Sequence[int], ranges: Sequence[Range]) -> int:
    """How many sentences have a window's edge inside them."""
    bounds = torch.tensor([0, *accumulate(lengths)])
    inside = {edge for window in ranges for edge in window} - set(bounds.tolist())
    return len(torch.searchsorted(bounds, torch.tensor(list(inside), dtype=torch.long)).unique())


def interpolate(ranges: Sequence[Range], states: Sequence[Tensor]) -> Tensor:
    """Each subword's mean state over the windows that hold it: [subwords, width] in float32."""
    positions = [torch.arange(*window, device=states[0].device) for window in ranges]
    seen = torch.bincount(torch.cat(positions))
    sums = states[0].new_zeros(len(seen), states[0].shape[1], dtype=torch.float32)
    for start in range(0, len(ranges), 256):  # a few at a time, as a book has many thousands
        some = slice(start, start + 256)
        sums.index_add_(0, torch.cat(positions[some]), torch.cat(list(states[some])).float())
    return sums.div_(seen[:, None])


def _pieces(start: int, end: int, limit: int) -> list[Range]:
    """The fewest pieces of nearly equal length."""
    count = -(-(end - start) // limit)
    cuts = [start + (end - start) * index // count for index in range(count)]
    return list(pairwise([*cuts, end]))


def _pair(start: int, middle: int, end: int, limit: int) -> list[Range]:
    """A pair that is too long keeps one window across the place where its sentences meet."""
    left = max(start, min(middle - limit // 2, end - limit))
    right = min(end, left + limit)
    return [*_pieces(start, left, limit), (left, right), *_pieces(right, end, limit)]


def _blocks(bounds: Sequence[int], limit: int) -> list[Range]:
    """Consecutive blocks of whole sentences, each as long as the limit allows."""
    blocks: list[Range] = []
    for start, end in pairwise(bounds):
        if blocks and end - blocks[-1][0] <= limit:
            blocks[-1] = (blocks[-1][0], end)
        else:
            blocks.append((start, end))
    return blocks
