"""A bundle: some seeds of one fold. It is the unit of work and of resuming."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.errors import CohpipeError
from cohpipe.heads.registry import find_head
from cohpipe.pipeline.plan import Plan
from cohpipe.runs.models import behaviour, stored_model
from cohpipe.runs.norms import Norms
from cohpipe.runs.packing import Stored, pack, values_of
from cohpipe.runs.run import model_file, norms_file
from cohpipe.runs.writer import RunWriter
from cohpipe.training.examples import Readout
from cohpipe.training.folds import Fold
from cohpipe.training.groups import Group
from cohpipe.training.loop import History

HELD_OUT = ("validation", "test")


@dataclass(frozen=True)
class Bundle:
    name: str
    writers: tuple[RunWriter, ...]  # one for each trait that the group has labels of
    plan: Plan
    group: Group
    fold: Fold
    seeds: tuple[int, ...]
    watch_test: bool = False
    start_from: Path | None = None
    lower: Plan | None = None  # under which the cache has the states of the frozen layers

    @property
    def done(self) -> bool:
        return all(each.finished or each.read_bundle(self.name) for each in self.writers)

    @property
    def place(self) -> str:
        """For messages."""
        return f'{self.writers[0].folder}: group "{self.group.name}", fold {self.fold.number}'


class Results:
    """What a bundle adds to one trait's tables and models."""

    def __init__(self, bundle: Bundle, writer: RunWriter, readout: Readout) -> None:
        self._bundle, self._writer, self.readout = bundle, writer, readout
        self._group = writer.record.groups.index(bundle.group.name)
        self._key = {"group": bundle.group.name, "fold": bundle.fold.number}
        self._content: dict[str, Any] = {
            name: [] for name in ("predictions", "baselines", "curves", "models")
        }
        self._files: dict[str, bytes] = {}

    def add_baselines(self, part: str, baselines: Mapping[str, NDArray[np.float64]]) -> None:
        for name, predicted in baselines.items():
            self._content["baselines"] += self._rows(part, {"baseline": name}, prediction=predicted)

    def add_norms(self, norms: Norms) -> None:
        self._files[norms_file(self._group)] = norms.to_bytes()

    def add_model(
        self, seed: int, outputs: Mapping[str, Tensor], history: History, state: Stored
    ) -> None:
        """`outputs` has every trait's, by part. `state` is that of this trait's model alone."""
        record = self._writer.record
        for part, every in outputs.items():
            own = every[..., self.readout.columns]
            if not own.isfinite().all():
                raise CohpipeError(
                    f"{self._bundle.place}, seed {seed}: the head gave NaN for a {part} document. "
                    "Check that it copes with one sentence and with padding."
                )
            classes = record.task == "classification"
            self._content["predictions"] += self._rows(
                part,
                {"seed": seed},
                prediction=self.readout.predictions(own),
                probabilities=own[:, 0].softmax(-1).tolist() if classes else [None] * len(own),
            )
        self._content["curves"] += [
            {
                **self._key,
                "seed": seed,
                "epoch": at + 1,
                **asdict(each),
                "chosen": at == history.best,
            }
            for at, each in enumerate(history.epochs)
        ]
        if record.protocol.keep == "all" or seed == record.protocol.first_seed:
            model = (self._group, self._bundle.fold.number, seed)
            self._content["models"].append(model)
            self._files |= pack(model_file(*model), state)
            if record.head_source and model == (0, 0, record.protocol.first_seed):
                stored = stored_model(find_head(record.head), record, values_of(state))
                self._content["behaviour"] = behaviour(stored)

    def write(self, parameters: int, seconds: float) -> None:
        content = {**self._content, "parameters": parameters, "seconds": seconds}
        self._writer.write_bundle(self._bundle.name, content, self._files)

    def _rows(self, part: str, key: Mapping[str, object], **columns: Any) -> list[dict[str, Any]]:
        """A row for each of the part's examples that has the trait's label."""
        examples = self._bundle.group.examples.of(self._bundle.fold.parts[part])
        return [
            {
                **self._key,
                **key,
                "part": part,
                "document": int(examples.documents[at]),
                "label": examples.labels[at, self.readout.trait],
                **{name: values[at] for name, values in columns.items()},
            }
            for at in examples.labelled(self.readout.trait)
        ]
