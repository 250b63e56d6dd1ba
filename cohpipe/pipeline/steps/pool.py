"""pool: the vectors of sentences and foci, and the counts of entities, that most heads read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.encoding.subwords import Subwords
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Step
from cohpipe.pipeline.steps.encode import EncodeStep, halved, subwords_of
from cohpipe.pipeline.steps.parse import parse_counts
from cohpipe.pipeline.steps.split import prose_of, split_counts
from cohpipe.settings.recipe import Recipe
from cohpipe.text.annotations import Parse

if TYPE_CHECKING:
    from cohpipe.encoding.encoder import States
    from cohpipe.features.document import Placement


class PoolStep(Step):
    """Stores what `pool_document` gives: the heads' inputs and the fields of `Choices`."""

    parents = ("parse", "encode")
    settings = ("np_words", "foci", "centering_threshold")
    shown = ("encoder", "layers", "window", "foci", "np_words")
    ordered = True

    def reads(self, recipe: Recipe, ordered: bool) -> tuple[str, ...]:
        """Each order of a text is encoded as it stands, and those states are never stored."""
        encoding = EncodeStep().parents_in(recipe) if ordered else ("split", "encode")
        return ("parse", *encoding)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        from cohpipe.features.document import pool_document

        proses, parses = prose_of(chunk, items), chunk.get("parse", items)
        encoded = (_stored if items[0].order is None else _reordered)(chunk, items)
        for (states, placement), prose, parse in zip(encoded, proses, parses, strict=True):
            inputs, choices = pool_document(
                states.values, states.attention, placement, chunk.recipe
            )
            counts = {
                **split_counts(prose),
                **parse_counts(Parse(**parse)),
                "subwords": len(placement.offsets),
                "cut_for_encoder": states.cut,
            }
            yield {name: value.numpy() for name, value in inputs.items()} | vars(choices), counts


def laid_out(chunk: Chunk, items: Sequence[Item]) -> "list[tuple[Subwords, Placement]]":
    """All that encoding and pooling a text afresh needs."""
    chunk.get("parse", items)  # for all at once
    return [
        (subwords, _placement(chunk, item, subwords.offsets, subwords.lengths))
        for item, subwords in zip(items, subwords_of(chunk, items), strict=True)
    ]


def _stored(chunk: Chunk, items: Sequence[Item]) -> "Iterator[tuple[States, Placement]]":
    import torch

    from cohpipe.encoding.encoder import States

    for item, record in zip(items, chunk.get("encode", items), strict=True):
        values = torch.from_numpy(record["states"]).float()
        states = States(values, record["attention"].astype(np.float32), int(record["cut"][0]))
        yield states, _placement(chunk, item, record["offsets"], record["lengths"])


def _reordered(chunk: Chunk, items: Sequence[Item]) -> "Iterator[tuple[States, Placement]]":
    texts = {item.text: item for item in items}
    laid = dict(zip(texts, laid_out(chunk, [*texts.values()]), strict=True))
    orders = [[laid[item.text][0].sentences[at] for at in item.order or ()] for item in items]
    for item, states in zip(items, chunk.model("encode")(orders), strict=True):
        as_stored = replace(states, values=halved(states, item, chunk.recipe).cpu().float())
        yield as_stored, laid[item.text][1].reordered(item.order or ())


def _placement(chunk: Chunk, item: Item, offsets: NDArray[np.int32], lengths: Any) -> "Placement":
    """Join split, parse and subwords by character offsets.

    `offsets` are the subwords' spans and `lengths` their number in each sentence.
    """
    from cohpipe.features.document import Placement
    from cohpipe.features.pooling import overlapping

    [prose], parse = prose_of(chunk, [item]), Parse(**chunk.get("parse", [item])[0])
    split = prose.split
    ends = np.cumsum(lengths, dtype=np.int64)
    owners = np.searchsorted(split.sentences[:, 1], parse.phrases[:, 0], side="right")
    ranges = overlapping(offsets, parse.phrases)
    usable = (parse.lengths <= chunk.recipe.np_words) & (ranges[:, 1] > ranges[:, 0])
    letters = np.cumsum([False, *map(str.isalnum, prose.text)])[prose.to_prose(offsets)]
    # A bare word-start marker shares its character with the next subword, and is no word.
    marker = np.append(offsets[:-1, 0] == offsets[1:, 0], False)
    # A repeated sentence counts once, so that pasting a text twice earns nothing for its length.
    sizes = np.diff(np.searchsorted(split.words[:, 0], split.sentences)).ravel().tolist()
    counts = dict(zip(prose.sentences, sizes, strict=True))
    return Placement(
        words=sum(counts.values()),
        sentence_spans=split.sentences,
        sentence_ranges=np.stack([ends - lengths, ends], axis=1),
        offsets=offsets,
        wordlike=(letters[:, 1] > letters[:, 0]) & ~marker,
        phrase_spans=parse.phrases[usable],
        phrase_ranges=ranges[usable],
        phrase_owners=owners[usable],
        mentions=list(zip(parse.entities, owners.tolist(), parse.roles.tolist(), strict=True)),
    )
