"""What a model learns from, and how its outputs are judged."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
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


def losses(task: str, outputs: Tensor, targets: Tensor) -> Tensor:
    """Each example's loss, from outputs [..., examples, 1 or 2, outputs]."""
    if task == "ranking":
        return F.softplus(outputs[..., 1, 0] - outputs[..., 0, 0])
    if task == "regression":
        return (outputs[..., 0, 0] - targets).square()
    chosen = targets.long().expand(outputs.shape[:-2])[..., None]
    return -outputs[..., 0, :].log_softmax(-1).gather(-1, chosen)[..., 0]


def predictions(task: str, readable: Tensor) -> NDArray[np.float64]:
    """A score, a class index, or the original's lead, from [examples, 1 or 2, outputs]."""
    if task == "ranking":
        values = readable[:, 0, 0] - readable[:, 1, 0]
    else:
        values = readable[:, 0, 0] if task == "regression" else readable[:, 0].argmax(-1)
    return np.asarray(values.to(torch.float64).numpy())
