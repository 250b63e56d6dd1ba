"""Centres and discourse segments (Jeon and Strube, EMNLP 2020)."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.features.pooling import Ranges

FORWARD_CENTRES = 3


def forward_centres(
    attention: NDArray[np.float32], wordlike: NDArray[np.bool_], sentences: Ranges
) -> NDArray[np.int64]:
    """Each sentence's subwords with the most self-attention, best first: [sentences, 3].

    Punctuation counts only in a sentence that has nothing else. A sentence with fewer than three
    repeats its preferred centre.
    """
    centres = np.empty((len(sentences), FORWARD_CENTRES), dtype=np.int64)
    for row, (start, end) in enumerate(sentences):
        allowed = start + np.flatnonzero(wordlike[start:end])
        allowed = allowed if len(allowed) else np.arange(start, end)
        best = allowed[np.argsort(-attention[allowed], kind="stable")[:FORWARD_CENTRES]]
        centres[row] = best[0]
        centres[row, : len(best)] = best
    return centres


@dataclass
class _Segment:
    first: int
    last: int
    total: NDArray[np.float32]  # the sum of its backward centres, which points as their mean does
    last_child: int = -1


def segment_edges(centres: Tensor, sentences: Tensor, threshold: float) -> NDArray[np.int32]:
    """For each sentence, up to two earlier ones that it is joined to, or -1: [sentences, 2].

    Column 0 is the sentence before it in its segment or, for a segment's first sentence, the first
    of its elder sibling. Column 1 is the first sentence of that segment's parent. Roots are
    siblings. `centres` is [sentences, 3, width]; the first sentence's backward centre is its
    preferred one.
    """
    with torch.no_grad():
        nearest = F.cosine_similarity(centres[:-1], sentences[1:, None], dim=-1).argmax(-1)
        backward = torch.cat([centres[:1, 0], centres[:-1][torch.arange(len(nearest)), nearest]])
        agrees = (F.cosine_similarity(backward, centres[:, 0], dim=-1) >= threshold).tolist()
    edges = np.full((len(sentences), 2), -1, dtype=np.int32)
    stack: list[_Segment] = []
    last_root = -1
    for index, centre in enumerate(backward.cpu().numpy()):
        while stack and _cosine(centre, stack[-1].total) < threshold:
            stack.pop()
        if stack and agrees[index]:
            edges[index, 0], stack[-1].last = stack[-1].last, index
            stack[-1].total = stack[-1].total + centre
            continue
        if stack:
            edges[index] = stack[-1].last_child, stack[-1].first
            stack[-1].last_child = index
        else:
            edges[index, 0], last_root = last_root, index
        stack.append(_Segment(index, index, centre))
    return edges


def _cosine(a: NDArray[np.float32], b: NDArray[np.float32]) -> float:
    return float(a @ b) / max(float(a @ a) ** 0.5 * float(b @ b) ** 0.5, 1e-12)
