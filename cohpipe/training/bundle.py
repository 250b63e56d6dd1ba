"""Training one bundle: some seeds of one fold. It is the unit of work and of resuming."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor

from cohpipe.errors import CohpipeError
from cohpipe.features.sources import Source, slices
from cohpipe.hardware import cores
from cohpipe.heads.model import Model, model_inputs, start_inputs
from cohpipe.heads.registry import find_head
from cohpipe.heads.tree_transformer import QUERY_BLOCK
from cohpipe.inputs import INPUTS
from cohpipe.preprocessing.cached import CachedInputs
from cohpipe.preprocessing.items import Item
from cohpipe.preprocessing.plan import Plan
from cohpipe.progress import log
from cohpipe.runs.record import RunRecord
from cohpipe.runs.run import Run, model_file
from cohpipe.runs.writer import RunWriter
from cohpipe.training.closed_form import BASELINE_INPUTS, ClosedForm
from cohpipe.training.finetuning import load_checkpoint, save_checkpoint, tuned_source
from cohpipe.training.folds import Fold
from cohpipe.training.groups import Group
from cohpipe.training.loop import History, Loop
from cohpipe.training.members import Members

STACKED_PARAMETERS = 2_000_000  # a CPU is kept busy by one larger model, so stacking gains nothing


@dataclass(frozen=True)
class Bundle:
    folder: Path
    record: RunRecord
    plan: Plan
    group: Group
    fold: Fold
    seeds: tuple[int, ...]
    watch_test: bool = False
    start_from: Path | None = None

    @property
    def group_number(self) -> int:
        return self.record.groups.index(self.group.name)

    @property
    def name(self) -> str:
        return f"group{self.group_number}-fold{self.fold.number}-seed{self.seeds[0]}"


def train_bundle(bundle: Bundle, device: str) -> None:
    """Train the bundle and store it in the run. Every executor calls this."""
    writer = RunWriter(bundle.folder, bundle.record)
    if writer.finished or writer.read_bundle(bundle.name):
        return
    with _threads(bundle.record.protocol.threads), torch.random.fork_rng(devices=[]):
        started = time.perf_counter()
        trainer = _Trainer(bundle, device)
        trainer.train()
        content = {**trainer.content, "seconds": time.perf_counter() - started}
        writer.write_bundle(bundle.name, content, trainer.models)


@lru_cache(maxsize=1)
def load_features(
    plan: Plan, items: tuple[Item, ...], inputs: tuple[str, ...], device: str
) -> tuple[Source, dict[str, Tensor]]:
    """A group's inputs, and on the CPU those with one row for each document."""
    whole = [name for name in dict.fromkeys([*inputs, *BASELINE_INPUTS]) if not INPUTS[name].axis]
    wholes = CachedInputs(plan, items, whole).joined("cpu")
    return CachedInputs(plan, items, inputs).source(device), wholes


class _Trainer:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self._bundle, self._device, record = bundle, device, bundle.record
        self._protocol, self._head = record.protocol, find_head(record.head)
        self._inputs = model_inputs(self._head, record.protocol)
        self._source, wholes = load_features(bundle.plan, bundle.group.items, self._inputs, device)
        self._parts = {k: bundle.group.examples.of(v) for k, v in bundle.fold.parts.items()}
        self._closed = ClosedForm(wholes, record.task, record.outputs, self._parts["train"])
        self._key = {"group": bundle.group.name, "fold": bundle.fold.number}
        self.content: dict[str, Any] = {
            "predictions": [],
            "baselines": [],
            "curves": [],
            "models": [],
        }
        self.models: dict[str, bytes] = {}

    def train(self) -> None:
        seeds = self._bundle.seeds
        if seeds[0] == self._protocol.first_seed:
            self._add_baselines()
        first = self._model(seeds[0], {})
        buffers = {} if self._bundle.start_from else self._closed.buffers(first, self._source)
        self.content["parameters"] = sum(each.numel() for each in first.parameters())
        if self._head.stackable and self._stackable():
            try:
                self._fit(seeds, buffers)
            except (RuntimeError, NotImplementedError) as error:
                reason = str(error).splitlines()[0]
                log.info("The head cannot be stacked (%s), so its seeds train singly.", reason)
            else:
                return
        for seed in seeds:
            self._fit((seed,), buffers)

    def _stackable(self) -> bool:
        small = self._device != "cpu" or self.content["parameters"] <= STACKED_PARAMETERS
        return len(self._bundle.seeds) > 1 and small and self._source.sentences.max() <= QUERY_BLOCK

    def _model(self, seed: int, buffers: dict[str, Tensor]) -> Model:
        bundle, record = self._bundle, self._bundle.record
        torch.manual_seed(seed * 1000 + bundle.fold.number)
        model = Model(self._head, record.width, record.outputs, self._protocol, record.word_width)
        model.load_state_dict(buffers, strict=False)
        if bundle.start_from:
            earlier = Run(bundle.start_from)
            own = [s for fold, s in earlier.kept(bundle.group.name) if fold == bundle.fold.number]
            chosen = seed if seed in own else own[0]
            model.load_state_dict(earlier.weights(bundle.group.name, bundle.fold.number, chosen))
        return model

    def _training_inputs(self) -> Iterator[dict[str, Tensor]]:
        """Each training document once, on the CPU; in a ranking, the originals."""
        rows = np.unique(self._parts["train"].rows[:, 0])
        rows = rows[np.argsort(self._source.sentences[rows], kind="stable")]
        lengths = self._source.sentences[rows].tolist()
        for some in slices(lengths, self._protocol.batch_size, self._source.positions):
            inputs = self._source.gather(torch.from_numpy(rows[some]), lengths[some.stop - 1])
            yield {name: value.cpu() for name, value in inputs.items()}

    def _fit(self, seeds: Sequence[int], buffers: dict[str, Tensor]) -> None:
        bundle, protocol = self._bundle, self._protocol
        source, tuned = self._source, None
        if bundle.record.kind == "finetune":
            source, tuned = tuned_source(
                bundle.plan, bundle.group.items, self._inputs, protocol, self._device
            )
            self.content["parameters"] += sum(each.numel() for each in tuned.values())
        models = [self._model(seed, buffers) for seed in seeds]
        for model in models if not bundle.start_from else ():
            with torch.no_grad():
                model.head.see_training(map(model.batch, self._training_inputs()))
        members = Members(models, source, bundle.record.task, protocol, self._device, tuned)
        writer = RunWriter(bundle.folder, bundle.record)
        histories = (
            [History() for _ in seeds]
            if tuned is None
            else [load_checkpoint(writer, bundle.name, members)]
        )
        place = f'{bundle.folder}: group "{bundle.group.name}", fold {bundle.fold.number}'

        def after_epoch() -> None:
            if tuned is not None:
                save_checkpoint(writer, bundle.name, members, histories[0])
                epochs = histories[0].epochs
                log.info("%s, epoch %d: validation %.3f", place, len(epochs), epochs[-1].validation)

        loop = Loop(members, seeds, bundle.fold.number, bundle.group.target, protocol, place)
        watched = self._parts["test"] if bundle.watch_test else None
        loop.fit(self._parts["train"], self._parts["validation"], watched, histories, after_epoch)
        self._add_results(loop, histories)

    def _rows(self, part: str, predicted: Any, **more: object) -> list[dict[str, object]]:
        examples = self._parts[part]
        columns = zip(examples.documents.tolist(), examples.labels, predicted, strict=True)
        return [
            {**self._key, **more, "part": part, "document": at, "label": label, "prediction": value}
            for at, label, value in columns
        ]

    def _add_baselines(self) -> None:
        start = start_inputs(self._head, self._protocol)
        for part in ("validation", "test"):
            for name, predicted in self._closed.baselines(start, self._parts[part]).items():
                self.content["baselines"] += self._rows(part, predicted, baseline=name)

    def _add_results(self, loop: Loop, histories: Sequence[History]) -> None:
        predicted = {part: loop.predict(self._parts[part]) for part in ("validation", "test")}
        for member, (seed, history) in enumerate(zip(loop.seeds, histories, strict=True)):
            for part, results in predicted.items():
                values, readable = results[member]
                if not readable.isfinite().all():
                    raise CohpipeError(
                        f"{loop.place}, seed {seed}: the head gave NaN for a {part} document. "
                        "Check that it copes with one sentence and with padding."
                    )
                rows = self._rows(part, values, seed=seed)
                classes = self._bundle.record.task == "classification"
                for row, shares in zip(rows, readable.tolist(), strict=True):
                    row["probabilities"] = shares if classes else None
                self.content["predictions"] += rows
            self.content["curves"] += [
                {
                    **self._key,
                    "seed": seed,
                    "epoch": at + 1,
                    **asdict(each),
                    "chosen": at == history.best,
                }
                for at, each in enumerate(history.epochs)
            ]
            if self._protocol.keep == "all" or seed == self._protocol.first_seed:
                model = (self._bundle.group_number, self._bundle.fold.number, seed)
                self.content["models"].append(model)
                self.models[model_file(*model)] = save(
                    {name: value.contiguous() for name, value in history.state.items()}
                )


@contextmanager
def _threads(most: int) -> Iterator[None]:
    """Sums are rounded differently by different numbers of threads, so workers must not set it."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(most, cores()))
    try:
        yield
    finally:
        torch.set_num_threads(before)
