"""Everything that a fold fits without gradients: scalers, the linear start and the baselines."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.features.sources import Source, slices
from cohpipe.heads.model import Model
from cohpipe.inputs import INPUTS, counts_of
from cohpipe.training.examples import Examples, predictions
from cohpipe.training.ridge import Linear, fit_linear, spread

BASELINE_INPUTS = ("document", "length")
SCALER_DOCUMENTS = 512
WORD_SCALER_DOCUMENTS = 64  # a document has twenty times as many words as sentences
RIDGE_EXAMPLES = 50_000
EXTRA_GAIN = 10.0  # a few columns among hundreds would otherwise be shrunk away with the rest


class ClosedForm:
    """`wholes` has the inputs with one row for each document. Only training labels are read."""

    def __init__(
        self,
        wholes: dict[str, Tensor],
        task: str,
        outputs: int,
        train: Examples,
    ) -> None:
        self._wholes, self._task, self._outputs = wholes, task, outputs
        self._train = train
        self._fitted: dict[tuple[str, ...], Linear] = {}
        regression = task == "regression"
        self.label_mean = float(train.labels.mean()) if regression else 0.0
        self.label_sd = (float(train.labels.std()) or 1.0) if regression else 1.0

    def buffers(self, model: Model, source: Source) -> dict[str, Tensor]:
        """The values of the model's buffers, which all of a fold's seeds share."""
        buffers = {
            "label_mean": torch.tensor(self.label_mean),
            "label_sd": torch.tensor(self.label_sd),
        }
        if model.start_inputs:
            start = vars(self._linear(model.start_inputs))
            buffers.update({f"start_{name}": value.float() for name, value in start.items()})
        for name, values in self._sample(source, model.scaled).items():
            buffers[f"{name}_gain"] = 1 / spread(values)
            buffers[f"{name}_shift"] = -values.mean(0) / spread(values)
        return buffers

    def baselines(
        self, start: tuple[str, ...], examples: Examples
    ) -> dict[str, NDArray[np.float64]]:
        """Each baseline's predictions, and those of the linear start alone if there is one."""
        labels = self._train.labels
        if self._task == "classification":
            constant = float(np.bincount(labels.astype(np.int64)).argmax())
        else:
            constant = self.label_mean
        found = {"constant": np.full(len(examples), constant)}
        for name, inputs in {"length": ("length",), "ridge": ("document",), "start": start}.items():
            if inputs:
                out = self._linear(inputs)(self._features(inputs, examples.rows))
                found[name] = predictions(self._task, out * self.label_sd + self.label_mean)
        return found

    def _features(self, inputs: Sequence[str], rows: NDArray[np.int64]) -> Tensor:
        return torch.cat([self._wholes[name][torch.from_numpy(rows)] for name in inputs], dim=-1)

    def _linear(self, inputs: tuple[str, ...]) -> Linear:
        if inputs not in self._fitted:
            some = _evenly(len(self._train), RIDGE_EXAMPLES)
            train = self._features(inputs, self._train.rows[some])
            gain = torch.full(train.shape[-1:], EXTRA_GAIN, dtype=torch.float64)
            gain[: self._wholes[inputs[0]].shape[-1]] = 1
            targets = torch.from_numpy((self._train.labels[some] - self.label_mean) / self.label_sd)
            units = torch.from_numpy(self._train.units[some])
            self._fitted[inputs] = fit_linear(
                self._task, self._outputs, train, targets, units, gain
            )
        return self._fitted[inputs]

    def _sample(self, source: Source, inputs: Sequence[str]) -> dict[str, Tensor]:
        """The real positions of some training documents: [positions, width] for each input."""
        rows = np.unique(self._train.rows)
        masks = {name: axis.mask for name in inputs if (axis := INPUTS[name].axis)}
        sample = {name: [self._wholes[name][rows]] for name in inputs if name not in masks}
        if masks:
            most = WORD_SCALER_DOCUMENTS if counts_of(inputs) else SCALER_DOCUMENTS
            rows = rows[_evenly(len(rows), most)]
            rows = rows[np.argsort(source.sentences[rows], kind="stable")]
            for some in slices(source.sentences[rows].tolist(), 64, source.positions):
                longest = int(source.sentences[rows[some]].max())
                batch = source.gather(torch.from_numpy(rows[some]), longest)
                for name, mask in masks.items():
                    sample.setdefault(name, []).append(batch[name][batch[mask]].cpu())
        return {name: torch.cat(parts).float() for name, parts in sample.items()}


def _evenly(count: int, most: int) -> NDArray[np.int64]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
