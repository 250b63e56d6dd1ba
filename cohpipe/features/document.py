"""One document from subword states to the heads' inputs.

The offline stage, fine-tuning and scoring all call `pool_document`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.features import centering, entities, foci, pooling
from cohpipe.features.pooling import Ranges
from cohpipe.settings.recipe import Recipe


@dataclass(frozen=True)
class Placement:
    """Where a document's sentences and noun phrases lie, in characters and in subwords."""

    words: int
    sentence_spans: NDArray[np.int32]  # [sentences, 2]
    sentence_ranges: Ranges
    offsets: NDArray[np.int32]  # [subwords, 2]
    wordlike: NDArray[np.bool_]  # [subwords], false for punctuation
    phrase_spans: NDArray[np.int32]  # [phrases, 2], only those that may become a focus
    phrase_ranges: Ranges
    phrase_owners: NDArray[np.int64]  # [phrases], ascending
    mentions: Sequence[tuple[str, int, int]]  # (entity, sentence, role) of every noun phrase

    def reordered(self, order: Sequence[int]) -> "Placement":
        """The placement once the sentences stand in this order. Spans still point into the text."""
        place = np.argsort(order)
        ranges = self.sentence_ranges[list(order)]
        ends = np.cumsum(ranges[:, 1] - ranges[:, 0])
        shifts = (ends - ranges[:, 1])[place]
        subwords = pooling.members(ranges)
        phrases = np.argsort(place[self.phrase_owners], kind="stable")
        return Placement(
            words=self.words,
            sentence_spans=self.sentence_spans[list(order)],
            sentence_ranges=ranges + shifts[list(order), None],
            offsets=self.offsets[subwords],
            wordlike=self.wordlike[subwords],
            phrase_spans=self.phrase_spans[phrases],
            phrase_ranges=(self.phrase_ranges + shifts[self.phrase_owners, None])[phrases],
            phrase_owners=place[self.phrase_owners][phrases],
            mentions=[(entity, int(place[at]), role) for entity, at, role in self.mentions],
        )


@dataclass(frozen=True)
class Choices:
    """Which words won, as character spans."""

    sentence_spans: NDArray[np.int32]  # [sentences, 2]
    focus_spans: NDArray[np.int32]  # [links, 4]: the first half's span, then the second's
    focus_cosines: NDArray[np.float32]  # [links]
    carried: NDArray[np.bool_]  # [links], true if either sentence has no candidate of its own
    centre_spans: NDArray[np.int32]  # [sentences, 2], the preferred centre
    top_phrase_spans: NDArray[np.int32]  # [sentences, 2], the most attended noun phrase, or -1


def pool_document(
    states: Tensor, attention: NDArray[np.float32], placement: Placement, recipe: Recipe
) -> tuple[dict[str, Tensor], Choices]:
    """The heads' inputs, each [rows, width] and differentiable in `states` [subwords, width]."""
    count = len(placement.sentence_ranges)
    sentences = pooling.means(states, placement.sentence_ranges)
    centres = centering.forward_centres(attention, placement.wordlike, placement.sentence_ranges)
    ranges, spans, owners = _candidates(placement, centres, recipe)
    candidates = pooling.means(states, ranges)
    winners = foci.choose_foci(candidates, owners, sentences)
    vectors, cosines = foci.focus_vectors(candidates, sentences, winners)
    edges = centering.segment_edges(states[centres], sentences, recipe.centering_threshold)
    grid = entities.entity_grid(placement.mentions)
    inputs = {
        # Summed in float64, so that the order of the sentences leaves no trace in it.
        "document": sentences.double().mean(0, keepdim=True).float(),
        "sentences": pooling.as_stored(sentences),
        "foci": pooling.as_stored(vectors),
        "last_states": states[placement.sentence_ranges[:, 1] - 1],
        "edges": torch.from_numpy(edges),
        "grid": torch.from_numpy(entities.transition_frequencies(grid, count))[None],
        "graph": torch.tensor([[entities.mean_out_degree(grid, count)]]),
        "length": torch.tensor([[placement.words]]).log1p(),
    }
    bare = np.bincount(owners, minlength=count) == 0
    choices = Choices(
        sentence_spans=placement.sentence_spans,
        focus_spans=np.concatenate([spans, placement.sentence_spans])[winners].reshape(-1, 4),
        focus_cosines=cosines.detach().cpu().numpy(),
        carried=bare[:-1] | bare[1:],
        centre_spans=placement.offsets[centres[:, 0]],
        top_phrase_spans=_top_phrases(attention, placement),
    )
    return inputs, choices


def _candidates(
    placement: Placement, centres: NDArray[np.int64], recipe: Recipe
) -> tuple[Ranges, NDArray[np.int32], NDArray[np.int64]]:
    """What may become half of a focus: its subwords, its characters and its sentence."""
    if recipe.foci == "noun-phrase":
        return placement.phrase_ranges, placement.phrase_spans, placement.phrase_owners
    subwords = np.flatnonzero(placement.wordlike) if recipe.foci == "subword" else centres[:, 0]
    owners = np.searchsorted(placement.sentence_ranges[:, 1], subwords, side="right")
    return np.stack([subwords, subwords + 1], axis=1), placement.offsets[subwords], owners


def _top_phrases(attention: NDArray[np.float32], placement: Placement) -> NDArray[np.int32]:
    sums = np.concatenate([[0], np.cumsum(attention, dtype=np.float64)])
    first, last = placement.phrase_ranges.T
    ranked = np.lexsort((-(sums[last] - sums[first]) / (last - first), placement.phrase_owners))
    owners, best = np.unique(placement.phrase_owners[ranked], return_index=True)
    spans = np.full_like(placement.sentence_spans, -1)
    spans[owners] = placement.phrase_spans[ranked[best]]
    return spans
