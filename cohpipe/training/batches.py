"""The order in which a seed meets its training examples, and a batch's cuts by length."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cohpipe.settings.protocol import Protocol


def epoch_batches(
    lengths: NDArray[np.int64], protocol: Protocol, fold: int, seed: int, epoch: int
) -> list[NDArray[np.int64]]:
    """Shuffled batches of example numbers, each sorted by length.

    Every `sort_batches` batches are sorted together, to save padding. Which examples they hold is
    the seed's own draw. The turn of short and long batches is the same for all seeds, so that
    stacked members pad alike.
    """
    order = np.random.default_rng([seed, fold, epoch]).permutation(len(lengths))
    size, pool = protocol.batch_size, protocol.batch_size * protocol.sort_batches
    batches = []
    for start in range(0, len(order), pool):
        some = order[start : start + pool]
        whole = len(some) // size * size  # the short last batch is not left the longest examples
        for part in (some[:whole], some[whole:]):
            ranked = part[np.argsort(lengths[part], kind="stable")]
            batches += [ranked[at : at + size] for at in range(0, len(ranked), size)]
    return [batches[at] for at in np.random.default_rng([fold, epoch]).permutation(len(batches))]


def cut_padding(lengths: Sequence[int], some: slice, worth: float) -> list[slice]:
    """Cut a run of ascending lengths wherever that saves more than `worth` padded positions."""
    run = lengths[some]
    saved, count = max((count * (run[-1] - length), count) for count, length in enumerate(run, 1))
    if saved <= worth:
        return [some]
    halves = slice(some.start, some.start + count), slice(some.start + count, some.stop)
    return [piece for half in halves for piece in cut_padding(lengths, half, worth)]
