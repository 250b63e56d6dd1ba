"""What a model learns from, and how its outputs are read."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.evaluation.metrics import Target


@dataclass(frozen=True)
class Examples:
    """A document with its labels or, in a ranking, an original with one of its permutations."""

    documents: NDArray[np.int64]  # positions in the corpus
    units: NDArray[np.int64]  # equal for examples that folds keep together
    rows: NDArray[np.int64]  # [examples, 1 or 2], rows of the group's features
    labels: NDArray[np.float64]  # [examples, traits]: a score, a class index, 1 in a ranking, NaN

    def __len__(self) -> int:
        return len(self.documents)

    def of(self, documents: tuple[int, ...]) -> "Examples":
        chosen = np.isin(self.documents, documents)
        return Examples(*(column[chosen] for column in vars(self).values()))

    def labelled(self, trait: int) -> NDArray[np.int64]:
        """The numbers of the examples that have this trait's label."""
        return np.flatnonzero(~np.isnan(self.labels[:, trait]))


@dataclass(frozen=True)
class Readout:
    """One trait among a model's outputs. A model works in standard units of its labels."""

    trait: int
    target: Target
    columns: slice
    mean: float = 0.0
    sd: float = 1.0

    def standard(self, examples: Examples) -> Tensor:
        return torch.from_numpy((examples.labels[:, self.trait] - self.mean) / self.sd)

    def predictions(self, own: Tensor) -> NDArray[np.float64]:
        """A score, a class index, or the original's lead, from [examples, 1 or 2, columns]."""
        values = own.double().numpy()
        if self.target.task == "ranking":
            return np.asarray(values[:, 0, 0] - values[:, 1, 0])
        if self.target.task == "regression":
            return np.asarray(values[:, 0, 0] * self.sd + self.mean)
        return np.asarray(values[:, 0].argmax(-1), dtype=np.float64)


def output_count(target: Target) -> int:
    return target.classes if target.task == "classification" else 1
