"""Joining a document's split, parse and subwords by character offsets."""

import numpy as np
from numpy.typing import NDArray

from cohpipe.features.document import Layout
from cohpipe.features.pooling import overlapping
from cohpipe.preprocessing.annotations import Parse, Split


def lay_out(
    text: str,
    split: Split,
    parse: Parse,
    offsets: NDArray[np.int32],
    lengths: NDArray[np.int32],
    np_words: int,
) -> Layout:
    """`offsets` are the subwords' spans and `lengths` their number in each sentence."""
    ends = np.cumsum(lengths, dtype=np.int64)
    owners = np.searchsorted(split.sentences[:, 1], parse.phrases[:, 0], side="right")
    ranges = overlapping(offsets, parse.phrases)
    usable = (parse.lengths <= np_words) & (ranges[:, 1] > ranges[:, 0])
    letters = np.cumsum([False, *map(str.isalnum, text)])
    # A bare word-start marker shares its character with the next subword, and is no word.
    marker = np.append(offsets[:-1, 0] == offsets[1:, 0], False)
    # A repeated sentence counts once, so that pasting a text twice earns nothing for its length.
    sizes = np.diff(np.searchsorted(split.words[:, 0], split.sentences)).ravel().tolist()
    counts = {text[a:b]: size for (a, b), size in zip(split.sentences.tolist(), sizes, strict=True)}
    return Layout(
        words=sum(counts.values()),
        sentence_spans=split.sentences,
        sentence_ranges=np.stack([ends - lengths, ends], axis=1),
        offsets=offsets,
        wordlike=(letters[offsets[:, 1]] > letters[offsets[:, 0]]) & ~marker,
        phrase_spans=parse.phrases[usable],
        phrase_ranges=ranges[usable],
        phrase_owners=owners[usable],
        mentions=list(zip(parse.entities, owners.tolist(), parse.roles.tolist(), strict=True)),
    )
