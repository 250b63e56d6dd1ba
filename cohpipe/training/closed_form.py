"""Everything that a fold fits without gradients: scalers, the linear start and the baselines."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.evaluation.metrics import Target
from cohpipe.features.sources import Source, slices
from cohpipe.heads.model import Model
from cohpipe.inputs import INPUTS, counts_of
from cohpipe.training.examples import Examples, Readout, output_count
from cohpipe.training.ridge import RidgeFit, fit_linear, spread

BASELINE_INPUTS = ("document", "length")
SCALER_DOCUMENTS = 512
WORD_SCALER_DOCUMENTS = 64  # a document has twenty times as many words as sentences
RIDGE_EXAMPLES = 50_000
EXTRA_GAIN = 10.0  # a few columns among hundreds would otherwise be shrunk away with the rest


class ClosedForm:
    """`wholes` has the inputs with one row for each document, and `start` names those of the
    linear start. Only training labels are read."""

    def __init__(
        self,
        wholes: dict[str, Tensor],
        targets: Sequence[Target],
        start: tuple[str, ...],
        train: Examples,
    ) -> None:
        self._wholes, self._start, self._train = wholes, start, train
        self._fitted: dict[tuple[str, ...], dict[int, RidgeFit]] = {}
        self.readouts: list[Readout] = []  # of the traits that have labels here
        first = 0
        for trait, target in enumerate(targets):
            columns = slice(first, first + output_count(target))
            first = columns.stop
            if len(labels := train.labels[train.labelled(trait), trait]):
                mean, sd = 0.0, 1.0
                if target.task == "regression":
                    mean, sd = float(labels.mean()), float(np.ptp(labels) and labels.std()) or 1.0
                self.readouts.append(Readout(trait, target, columns, mean, sd))

    def buffers(self, model: Model, source: Source) -> dict[str, Tensor]:
        """The values that a fold's seeds share while they train, with every trait's start."""
        buffers = {}
        if self._start:
            starts = self._linear(self._start)
            mean = starts[self.readouts[0].trait].mean
            weight, bias = torch.zeros_like(model.start_weight), torch.zeros_like(model.start_bias)
            for readout in self.readouts:
                own = starts[readout.trait]
                weight[:, readout.columns], bias[readout.columns] = own.weight, own(mean)
            buffers = {"start_mean": mean.float(), "start_weight": weight, "start_bias": bias}
        for name, values in self._sample(source, model.scaled).items():
            buffers[f"{name}_gain"] = 1 / spread(values)
            buffers[f"{name}_shift"] = -values.mean(0) / spread(values)
        return buffers

    def trait_buffers(self, readout: Readout) -> dict[str, Tensor]:
        """The values with which a trained model gives this trait alone, in its labels' units."""
        outputs = output_count(readout.target)
        start = RidgeFit(torch.zeros(0), torch.zeros(0, outputs), torch.zeros(outputs))
        if self._start:
            start = self._linear(self._start)[readout.trait]
        return {
            "label_mean": torch.tensor(readout.mean, dtype=torch.float64),
            "label_sd": torch.tensor(readout.sd, dtype=torch.float64),
            **{f"start_{name}": value.float() for name, value in vars(start).items()},
        }

    def baselines(self, readout: Readout, examples: Examples) -> dict[str, NDArray[np.float64]]:
        """Each baseline's predictions, and those of the linear start alone if there is one."""
        constant = readout.mean
        if readout.target.task == "classification":
            labels = self._train.labels[self._train.labelled(readout.trait), readout.trait]
            constant = float(np.bincount(labels.astype(np.int64)).argmax())
        found = {"constant": np.full(len(examples), constant)}
        linear = {"length": ("length",), "ridge": ("document",), "start": self._start}
        for name, inputs in linear.items():
            if inputs:
                out = self._linear(inputs)[readout.trait](self._features(inputs, examples.rows))
                found[name] = readout.predictions(out)
        return found

    def _features(self, inputs: Sequence[str], rows: NDArray[np.int64]) -> Tensor:
        return torch.cat([self._wholes[name][torch.from_numpy(rows)] for name in inputs], dim=-1)

    def _linear(self, inputs: tuple[str, ...]) -> dict[int, RidgeFit]:
        """By trait. Those that label the same examples share one factorisation."""
        if inputs not in self._fitted:
            alike: dict[bytes, list[Readout]] = {}
            for readout in self.readouts:
                alike.setdefault(self._train.labelled(readout.trait).tobytes(), []).append(readout)
            self._fitted[inputs] = {
                readout.trait: linear
                for readouts in alike.values()
                for readout, linear in zip(readouts, self._fit(inputs, readouts), strict=True)
            }
        return self._fitted[inputs]

    def _fit(self, inputs: tuple[str, ...], readouts: Sequence[Readout]) -> list[RidgeFit]:
        labelled = self._train.labelled(readouts[0].trait)
        some = labelled[_evenly(len(labelled), RIDGE_EXAMPLES)]
        features = self._features(inputs, self._train.rows[some])
        gain = torch.full(features.shape[-1:], EXTRA_GAIN, dtype=torch.float64)
        gain[: self._wholes[inputs[0]].shape[-1]] = 1
        traits = [(each.target, each.standard(self._train)[some]) for each in readouts]
        return fit_linear(features, traits, torch.from_numpy(self._train.units[some]), gain)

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
        return {name: torch.cat(pieces).float() for name, pieces in sample.items()}


def _evenly(count: int, most: int) -> NDArray[np.int64]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
