"""The local focus of each pair of adjacent sentences (Jeon and Strube 2022, section 3)."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

COMPARED_AT_ONCE = 2**24  # cosines, which bounds memory for sentences of any length


def choose_foci(
    candidates: Tensor, owners: NDArray[np.int64], sentences: Tensor
) -> NDArray[np.int64]:
    """For each link, the two most similar candidates, as rows of cat(candidates, sentences).

    `owners` is each candidate's sentence, ascending. A sentence without candidates carries on the
    focus of the sentence before it; a first sentence without any uses its sentence vector. The
    second sentence has no earlier focus to carry on, so it takes the first sentence's candidate
    that is nearest to its own sentence vector.
    """
    with torch.no_grad():
        units = F.normalize(torch.cat([candidates, sentences]).float(), dim=-1).cpu()
    bounds = np.searchsorted(owners, np.arange(len(sentences) + 1)).tolist()
    whole = len(candidates)  # the row of the first sentence's vector
    winners = np.empty((len(sentences) - 1, 2), dtype=np.int64)
    left = (bounds[0], bounds[1]) if bounds[1] else (whole, whole + 1)
    for link in range(len(winners)):
        right = (bounds[link + 1], bounds[link + 2])
        if right[0] == right[1]:
            if link:
                carried = int(winners[link - 1, 1])
            else:
                carried = _closest(units, left, (whole + 1, whole + 2))[0]
            right = (carried, carried + 1)
        winners[link] = _closest(units, left, right)
        left = right
    return winners


def focus_vectors(
    candidates: Tensor, sentences: Tensor, winners: NDArray[np.int64]
) -> tuple[Tensor, Tensor]:
    """The foci [max(sentences - 1, 1), width] and the cosine of each link's two halves."""
    if not len(winners):
        return sentences, sentences.new_zeros(0)
    halves = torch.cat([candidates, sentences])[torch.from_numpy(winners)]  # [links, 2, width]
    return halves.mean(1), F.cosine_similarity(halves[:, 0], halves[:, 1], dim=-1)


def focus_similarities(foci: Tensor) -> Tensor:
    """The cosine of each focus with the next: [foci - 1]."""
    return F.cosine_similarity(foci[:-1].float(), foci[1:].float(), dim=-1)


def _closest(units: Tensor, left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    others = units[right[0] : right[1]]
    rows = max(1, COMPARED_AT_ONCE // len(others))
    best, winner = -np.inf, (left[0], right[0])
    for start in range(left[0], left[1], rows):
        cosines = (units[start : min(start + rows, left[1])] @ others.T).numpy()
        row, column = divmod(int(cosines.argmax()), len(others))
        if cosines[row, column] > best:
            best, winner = cosines[row, column], (start + row, right[0] + column)
    return winner
