"""A passage's windows, as the encoder and the network are given them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.subwords import Ids
from cohpipe.ready.passage import WINDOW_SUBWORDS, Passage, windows


@dataclass(frozen=True)
class Excerpt:
    """The lines of one window. All that the network makes of a window depends on this alone."""

    ids: tuple[Ids, ...]
    texts: tuple[str, ...]
    starts_paragraph: tuple[bool, ...]


@dataclass(frozen=True)
class Layout:
    excerpts: list[Excerpt]
    offsets: list[NDArray[np.int32]]  # for each line, its subwords' spans
    # With the excerpts laid end to end, where each subword and each line is judged.
    subwords: NDArray[np.int64]
    lines: NDArray[np.int64]


def lay_out(passage: Passage, encoder: Encoder) -> Layout:
    """A line too long for any window, which takes words of monstrous length, keeps its start."""
    limit, texts = min(encoder.limit, WINDOW_SUBWORDS), passage.texts
    cut = [encoder.tokenizer(text, np.array([[0, len(text)]], np.int32)) for text in texts]
    ids = [each.sentences[0][:limit] for each in cut]
    starts = [line.starts_paragraph for line in passage.lines]
    excerpts, judged, lengths = [], list[bool](), list[int]()
    for seen, own in windows([*map(len, ids)], limit):
        rows = slice(seen.start, seen.stop)
        excerpts.append(Excerpt(tuple(ids[rows]), tuple(texts[rows]), tuple(starts[rows])))
        judged += [at in own for at in seen]
        lengths += map(len, ids[rows])
    subwords = np.flatnonzero(np.repeat(judged, lengths))
    return Layout(
        excerpts, [each.offsets[:limit] for each in cut], subwords, np.flatnonzero(judged)
    )
