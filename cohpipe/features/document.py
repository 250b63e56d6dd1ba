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
class Layout:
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

    def reordered(self, order: Sequence[int]) -> "Layout":
        """The layout once the sentences stand in this order. Spans still point into the text."""
        place = np.argsort(order)
        ranges = self.sentence_ranges[list(order)]
        ends = np.cumsum(ranges[:, 1] - ranges[:, 0])
        shifts = (ends - ranges[:, 1])[place]
        subwords = pooling.members(ranges)
        phrases = np.argsort(place[self.phrase_owners], kind="stable")
        return Layout(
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
    states: Tensor, attention: NDArray[np.float32], layout: Layout, recipe: Recipe
) -> tuple[dict[str, Tensor], Choices]:
    """The heads' inputs, each [rows, width] and differentiable in `states` [subwords, width]."""
    count = len(layout.sentence_ranges)
    sentences = pooling.means(states, layout.sentence_ranges)
    centres = centering.forward_centres(attention, layout.wordlike, layout.sentence_ranges)
    ranges, spans, owners = _candidates(layout, centres, recipe)
    candidates = pooling.means(states, ranges)
    winners = foci.choose_foci(candidates, owners, sentences)
    vectors, cosines = foci.focus_vectors(candidates, sentences, winners)
    edges = centering.segment_edges(states[centres], sentences, recipe.centering_threshold)
    grid = entities.entity_grid(layout.mentions)
    inputs = {
        # Summed in float64, so that the order of the sentences leaves no trace in it.
        "document": sentences.double().mean(0, keepdim=True).float(),
        "sentences": pooling.as_stored(sentences),
        "foci": pooling.as_stored(vectors),
        "last_states": states[layout.sentence_ranges[:, 1] - 1],
        "edges": torch.from_numpy(edges),
        "grid": torch.from_numpy(entities.transition_frequencies(grid, count))[None],
        "graph": torch.tensor([[entities.mean_out_degree(grid, count)]]),
        "length": torch.tensor([[layout.words]]).log1p(),
    }
    bare = np.bincount(owners, minlength=count) == 0
    choices = Choices(
        sentence_spans=layout.sentence_spans,
        focus_spans=np.concatenate([spans, layout.sentence_spans])[winners].reshape(-1, 4),
        focus_cosines=cosines.detach().cpu().numpy(),
        carried=bare[:-1] | bare[1:],
        centre_spans=layout.offsets[centres[:, 0]],
        top_phrase_spans=_top_phrases(attention, layout),
    )
    return inputs, choices


def _candidates(
    layout: Layout, centres: NDArray[np.int64], recipe: Recipe
) -> tuple[Ranges, NDArray[np.int32], NDArray[np.int64]]:
    """What may become half of a focus: its subwords, its characters and its sentence."""
    if recipe.foci == "noun-phrase":
        return layout.phrase_ranges, layout.phrase_spans, layout.phrase_owners
    subwords = np.flatnonzero(layout.wordlike) if recipe.foci == "subword" else centres[:, 0]
    owners = np.searchsorted(layout.sentence_ranges[:, 1], subwords, side="right")
    return np.stack([subwords, subwords + 1], axis=1), layout.offsets[subwords], owners


def _top_phrases(attention: NDArray[np.float32], layout: Layout) -> NDArray[np.int32]:
    sums = np.concatenate([[0], np.cumsum(attention, dtype=np.float64)])
    first, last = layout.phrase_ranges.T
    ranked = np.lexsort((-(sums[last] - sums[first]) / (last - first), layout.phrase_owners))
    owners, best = np.unique(layout.phrase_owners[ranked], return_index=True)
    spans = np.full_like(layout.sentence_spans, -1)
    spans[owners] = layout.phrase_spans[ranked[best]]
    return spans
