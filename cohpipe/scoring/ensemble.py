"""The stored models of a run, applied to pooled features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import rescaling
from cohpipe.features.sources import Loaded, apply_in_batches
from cohpipe.heads.base import Head
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.grades import stretches
from cohpipe.runs.models import OF_THE_ENCODER, fitting_head, stored_model
from cohpipe.runs.run import Run
from cohpipe.scoring.prediction import Prediction
from cohpipe.store.formats import Record


@dataclass(frozen=True)
class Choice:
    """Which of a run's models score a text."""

    group: str
    models: tuple[tuple[int, int], ...]  # (fold, seed)


def head_of(run: Run, named: str | None) -> type[Head]:
    """A user's head is imported only because the caller names it, never because a run does."""
    record = run.record
    if record.head in HEADS:
        return HEADS[record.head]
    if named is None:
        raise CohpipeError(
            f"{run.folder} was trained with the head {record.head}, which is code from outside "
            f"cohpipe. If you trust that code, name it yourself: --head {record.head}"
        )
    return fitting_head(run, named)


def table_of(records: Sequence[Record], inputs: Sequence[str], device: str) -> Loaded:
    documents = [{k: torch.from_numpy(each[k]).to(device) for k in inputs} for each in records]
    return Loaded.of(documents, [len(each["sentence_spans"]) for each in records])


class Ensemble:
    def __init__(self, run: Run, head: type[Head], choice: Choice, device: str) -> None:
        record = self._record = run.record
        self._group, self._device = choice.group, device
        self.models = []
        self.tuned: dict[str, torch.Tensor] = {}  # a fine-tuned model's encoder layers
        for fold, seed in choice.models:
            weights = run.weights(choice.group, fold, seed)
            self.tuned = {k: v for k, v in weights.items() if k.startswith(OF_THE_ENCODER)}
            self.models.append(stored_model(head, record, weights).to(device))
        if record.task == "regression":
            self._rescaling = _rescaling(run, choice)
            self._stretches = stretches(run, choice.group, choice.models)

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        """The mean over the models. Ids and flags are left for the caller."""

        def forward(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
            return torch.stack([model.readable(model(inputs)) for model in self.models])

        table = table_of(records, self.models[0].inputs, self._device)
        outputs = apply_in_batches(forward, table, np.arange(len(records))).double().numpy()
        return [self._prediction(each) for each in outputs.swapaxes(0, 1)]

    def _prediction(self, outputs: NDArray[np.float64]) -> Prediction:
        """From [models, outputs]."""
        classes = self._record.classes if self._record.task == "classification" else ()
        scores = outputs @ np.arange(len(classes)) if classes else outputs[:, 0]
        score, spread = float(scores.mean()), float(scores.std(ddof=1)) if len(scores) > 1 else None
        if classes:
            shares = outputs.mean(0)
            named = dict(zip(classes, shares.tolist(), strict=True))
            name = classes[shares.argmax()]
            return Prediction("", name, score, None, None, named, spread, grade=name)
        if self._record.task == "ranking":
            return Prediction("", score, score, spread=spread)
        scale, (slope, intercept) = self._record.scales[self._group], self._rescaling
        rescaled = min(max(slope * score + intercept, scale.low), scale.high)
        stretched = [stretch(own) for stretch, own in zip(self._stretches, scores, strict=True)]
        rounded, grade = scale.nearest(score), scale.nearest(float(np.mean(stretched)))
        return Prediction("", score, score, rounded, rescaled, spread=spread, grade=grade)


def _rescaling(run: Run, choice: Choice) -> tuple[float, float]:
    """The line that gives these models' validation predictions the labels' mean and spread."""
    table = run.predictions
    rows = np.zeros(len(table["fold"]), dtype=bool)
    for fold, seed in choice.models:
        rows |= (table["fold"] == fold) & (table["seed"] == seed)
    rows &= (table["group"] == choice.group) & (table["part"] == "validation")
    return rescaling(table["label"][rows], table["prediction"][rows])
