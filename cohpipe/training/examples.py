"""What a model learns from, and how its outputs are judged."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Examples:
    """A document with its label or, in a ranking, an original with one of its permutations."""

    documents: NDArray[np.int64]  # positions in the corpus
    units: NDArray[np.int64]  # equal for examples that folds keep together
    rows: NDArray[np.int64]  # [examples, 1 or 2], rows of the group's features
    labels: NDArray[np.float64]  # a score, a class index, or 1 in a ranking

    def __len__(self) -> int:
        return len(self.documents)

    def of(self, documents: tuple[int, ...]) -> "Examples":
        chosen = np.isin(self.documents, documents)
        return Examples(*(column[chosen] for column in vars(self).values()))


def predictions(task: str, readable: Tensor) -> NDArray[np.float64]:
    """A score, a class index, or the original's lead, from [examples, 1 or 2, outputs]."""
    if task == "ranking":
        values = readable[:, 0, 0] - readable[:, 1, 0]
    else:
        values = readable[:, 0, 0] if task == "regression" else readable[:, 0].argmax(-1)
    return np.asarray(values.to(torch.float64).numpy())
