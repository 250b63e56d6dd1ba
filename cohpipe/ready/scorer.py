"""The ready scorer at work: an encoder, and the network that reads it."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.recent import Recent
from cohpipe.encoding.subwords import Ids
from cohpipe.errors import CohpipeError
from cohpipe.ready.evidence import verdict
from cohpipe.ready.models.network import Network, Window
from cohpipe.ready.models.overlap import cues
from cohpipe.ready.passage import AFTER, BEFORE, WINDOW_SUBWORDS, Passage, windows
from cohpipe.ready.repeats import find_repeats
from cohpipe.ready.verdict import Floats, Verdict
from cohpipe.ready.weights import Weights
from cohpipe.seeding import own_generator
from cohpipe.settings.recipe import Recipe

Piece = tuple[Ids, str, bool]  # a sentence or a piece of one: its subwords, its words, `fresh`


class Judge:
    def __init__(self, weights: Weights, recipe: Recipe, device: str) -> None:
        self._recipe, self._device = recipe, device
        self._encoder: Encoder | None = None
        with own_generator():
            self._network = Network(weights.fitted.features).eval().requires_grad_(False)
        self._network.load_state_dict({k: torch.tensor(v) for k, v in weights.arrays.items()})
        self._recent = Recent[tuple[Piece, ...], Floats](recipe.remembered_windows, np.copy)

    def __call__(self, passages: Sequence[Passage], lent: Encoder | None = None) -> list[Verdict]:
        """`lent` saves loading the encoder a second time, if it is the same one."""
        if lent and lent.recipe == self._recipe and not lent.trainable:
            self._encoder = lent
        encoder = self._encoder = self._encoder or Encoder(self._recipe, self._device)
        limit = min(encoder.limit, WINDOW_SUBWORDS)
        repeats = [find_repeats(self._network, each.sentences) for each in passages]
        originals = [each.only(own.originals) for each, own in zip(passages, repeats, strict=True)]
        cut = [_pieces(passage, encoder, limit) for passage in originals]
        laid = [
            [
                (tuple(pieces[seen.start : seen.stop]), judged.start - seen.start, len(judged))
                for seen, judged in windows([len(ids) for ids, _, _ in pieces], limit)
            ]
            for pieces, _ in cut
        ]
        wanted = (window for own in laid for window, _, _ in own)
        read = self._recent.get(wanted, partial(self._read, encoder))
        found = []
        for passage, (_, counts), own in zip(originals, cut, laid, strict=True):
            rows = np.concatenate([read[window][first:][:count] for window, first, count in own])
            means = np.add.reduceat(rows, np.cumsum([0, *counts[:-1]])) / np.c_[counts]
            found.append(verdict(self._network, means.astype(np.float32), passage))
        return [own.added_to(each) for own, each in zip(repeats, found, strict=True)]

    def _read(
        self, encoder: Encoder, wanted: list[tuple[Piece, ...]]
    ) -> dict[tuple[Piece, ...], Floats]:
        """The network takes one window at a time, so that no result depends on a batch."""
        read = {}
        for at, features in in_context(encoder, [[ids for ids, _, _ in each] for each in wanted]):
            if features.shape[1] != len(self._network.mean) or not np.isfinite(features).all():
                raise CohpipeError(
                    f"The scorer cannot read {encoder.recipe.encoder}, which is not the encoder "
                    "that it was fitted on. Leave out --encoder, or give a copy of that one."
                )
            ids, sentences, fresh = zip(*wanted[at], strict=True)
            window = Window(features, [*map(len, ids)], cues(sentences, fresh))
            read[wanted[at]] = self._network([window])[0].numpy()
        return read


def _pieces(passage: Passage, encoder: Encoder, limit: int) -> tuple[list[Piece], list[int]]:
    """The pieces, and their number in each sentence: one, unless it is too long to be seen with
    its neighbours."""
    longest, pieces, counts = limit // (BEFORE + 1 + AFTER), [], []
    for sentence, fresh in zip(passage.sentences, passage.fresh, strict=True):
        ids = encoder.tokenizer.sentence(sentence)
        counts.append(count := -(-len(ids) // longest))
        for at, after in pairwise(range(count + 1)):
            own = ids[len(ids) * at // count : len(ids) * after // count]
            words = sentence[len(sentence) * at // count : len(sentence) * after // count]
            pieces.append((own, words, fresh and not at))
    return pieces, counts
