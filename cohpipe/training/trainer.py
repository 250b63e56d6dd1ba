"""Training one bundle."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from typing import cast

import numpy as np
import torch
from torch import Tensor

from cohpipe.errors import CohpipeError
from cohpipe.features.sources import Source, slices
from cohpipe.hardware import cores
from cohpipe.heads.base import Head
from cohpipe.heads.model import Model, model_inputs, start_inputs
from cohpipe.heads.registry import find_head
from cohpipe.heads.tree_transformer import QUERY_BLOCK
from cohpipe.inputs import INPUTS
from cohpipe.pipeline.cached import CachedInputs
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.plan import Plan
from cohpipe.progress import log, size
from cohpipe.runs.models import put_weights
from cohpipe.runs.norms import Norms
from cohpipe.runs.record import RunRecord
from cohpipe.runs.run import Run
from cohpipe.seeding import own_generator
from cohpipe.training.bundle import HELD_OUT, Bundle, Results
from cohpipe.training.closed_form import BASELINE_INPUTS, ClosedForm
from cohpipe.training.finetuning import load_checkpoint, save_checkpoint, tuned_source
from cohpipe.training.loop import History, Loop
from cohpipe.training.members import Members
from cohpipe.training.rounding import round_members

STACKED_PARAMETERS = 2_000_000  # a CPU is kept busy by one larger model, so stacking gains nothing
BYTES_FOR_A_PARAMETER = 24  # itself, its gradient, Adam's two moments, and two copies


def train_bundle(bundle: Bundle, device: str) -> None:
    """Train the bundle and store it in the run. Every executor calls this."""
    if bundle.done:
        return
    with own_generator(), _threads(bundle.writers[0].record.protocol.threads):
        _Trainer(bundle, device).train()


def check_size(record: RunRecord, memory: int | None) -> None:
    """Refuse settings whose model cannot be built, or trained in that many bytes."""
    try:
        with own_generator(), torch.device("meta"):  # shapes without storage
            count = sum(each.numel() for each in _new_model(record).parameters())
    except (RuntimeError, TypeError) as error:
        if "overflow" not in str(error).lower():
            return  # a user's head may need real values while it is built
        raise CohpipeError(
            f"These settings make the head {record.head} larger than any memory. Lower its sizes."
        ) from None
    if memory is not None and count * BYTES_FOR_A_PARAMETER > memory:
        raise CohpipeError(
            f"These settings give the head {record.head} {count:,} parameters, which need "
            f"{size(count * BYTES_FOR_A_PARAMETER)} to train, and {size(memory)} are free. Lower "
            f"its sizes, such as --set width (it is {record.protocol.width or record.width}) and "
            f"--set depth (it is {record.protocol.depth})."
        )


def _new_model(record: RunRecord) -> Model:
    """With the outputs of all the traits that are trained together."""
    outputs = sum(record.traits) or record.outputs
    return Model(
        find_head(record.head),
        record.width,
        outputs,
        record.protocol,
        record.word_width,
        record.traits,
        unordered=record.unordered,
    )


@lru_cache(maxsize=1)
def load_features(
    plan: Plan,
    items: tuple[Item, ...],
    inputs: tuple[str, ...],
    device: str,
    head: type[Head] = Head,
) -> tuple[Source, dict[str, Tensor]]:
    """A group's inputs, and on the CPU those with one row for each document."""
    whole = [name for name in dict.fromkeys([*inputs, *BASELINE_INPUTS]) if not INPUTS[name].axis]
    wholes = CachedInputs(plan, items, whole, head).joined("cpu")
    return CachedInputs(plan, items, inputs, head).source(device), wholes


class _Trainer:
    def __init__(self, bundle: Bundle, device: str) -> None:
        started, record = time.perf_counter(), bundle.writers[0].record
        self._bundle, self._device, self._record, self._started = bundle, device, record, started
        self._protocol, self._head = record.protocol, find_head(record.head)
        self._inputs = model_inputs(self._head, record.protocol)
        self._source, self._wholes = load_features(
            bundle.plan, bundle.group.items, self._inputs, device, cast(type, self._head)
        )
        self._parts = {k: bundle.group.examples.of(v) for k, v in bundle.fold.parts.items()}
        start = start_inputs(self._head, record.protocol)
        self._closed = ClosedForm(self._wholes, bundle.group.targets, start, self._parts["train"])
        self._parameters = 0
        # For each trait that the group has, in the order of the bundle's writers.
        self._results = [
            Results(bundle, *pair)
            for pair in zip(bundle.writers, self._closed.readouts, strict=True)
        ]

    def train(self) -> None:
        seeds = self._bundle.seeds
        if seeds[0] == self._protocol.first_seed:
            for results, part in product(self._results, HELD_OUT):
                baselines = self._closed.baselines(results.readout, self._parts[part])
                results.add_baselines(part, baselines)
            # A tuned encoder would read new texts otherwise than the cache has these.
            if self._bundle.fold.number == 0 and self._record.kind != "finetune":
                self._add_norms()
        first = self._model(seeds[0], {})
        buffers = self._closed.buffers(first, self._source)
        self._parameters = sum(each.numel() for each in first.parameters())
        if not (self._head.stackable and self._stackable() and self._fit_stacked(buffers)):
            for seed in seeds:
                self._fit((seed,), buffers)
        for results in self._results:
            results.write(self._parameters, time.perf_counter() - self._started)

    def _add_norms(self) -> None:
        group = self._bundle.group
        originals = np.unique(group.examples.rows[:, 0])
        vectors, lengths = (
            self._wholes[k][originals].double().numpy() for k in ("document", "length")
        )
        cached = CachedInputs(
            self._bundle.plan, [group.items[at] for at in originals], ["sentences"]
        )
        if norms := Norms.of(vectors, lengths[:, 0], lambda at: cached[at]["sentences"].numpy()):
            for results in self._results:
                results.add_norms(norms)

    def _fit_stacked(self, buffers: dict[str, Tensor]) -> bool:
        try:
            self._fit(self._bundle.seeds, buffers)
        except RuntimeError as error:
            reason = str(error).splitlines()[0]
            log.info("The head cannot be stacked (%s), so its seeds train singly.", reason)
            return False
        return True

    def _stackable(self) -> bool:
        small = self._device != "cpu" or self._parameters <= STACKED_PARAMETERS
        return len(self._bundle.seeds) > 1 and small and self._source.sentences.max() <= QUERY_BLOCK

    def _model(self, seed: int, buffers: dict[str, Tensor]) -> Model:
        bundle = self._bundle
        torch.manual_seed(seed * 1000 + bundle.fold.number)
        model = _new_model(self._record)
        model.load_state_dict(buffers, strict=False)
        if bundle.start_from:
            earlier = Run(bundle.start_from)
            own = [s for fold, s in earlier.kept(bundle.group.name) if fold == bundle.fold.number]
            chosen = seed if seed in own else own[0]
            put_weights(model, earlier.weights(bundle.group.name, bundle.fold.number, chosen))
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
        if self._record.kind == "finetune":
            source, tuned = tuned_source(
                bundle.plan,
                bundle.lower,
                bundle.group.items,
                self._inputs,
                protocol,
                self._device,
                self._head,
            )
            self._parameters += sum(each.numel() for each in tuned.values())
        untuned = {name: each.detach().cpu().clone() for name, each in (tuned or {}).items()}
        models = [self._model(seed, buffers) for seed in seeds]
        for model in models if not bundle.start_from else ():
            with torch.no_grad():
                model.head.see_training(map(model.batch, self._training_inputs()))
        members = Members(models, source, self._record.task, protocol, self._device, tuned)
        writer, readouts = bundle.writers[0], self._closed.readouts
        histories = [[History() for _ in seeds] for _ in readouts]
        if tuned is not None:
            histories = [[load_checkpoint(writer, bundle.name, members)]]

        def after_epoch() -> None:
            if tuned is not None:
                save_checkpoint(writer, bundle.name, members, histories[0][0])
                epochs = histories[0][0].epochs
                log.info(
                    "%s, epoch %d: validation %.3f",
                    bundle.place,
                    len(epochs),
                    epochs[-1].validation,
                )

        loop = Loop(members, seeds, bundle.fold.number, readouts, protocol, bundle.place)
        watched = self._parts["test"] if bundle.watch_test else None
        loop.fit(self._parts["train"], self._parts["validation"], watched, histories, after_epoch)
        for results, own in zip(self._results, histories, strict=True):
            best, rows = [each.state for each in own], self._parts["validation"].rows
            states, validated = round_members(members, best, untuned, rows)
            outputs = {"validation": validated, "test": members.outputs(self._parts["test"].rows)}
            alone = self._closed.trait_buffers(results.readout)
            for member, (seed, history) in enumerate(zip(seeds, own, strict=True)):
                its = {part: each[member] for part, each in outputs.items()}
                results.add_model(seed, its, history, {**states[member], **alone})


@contextmanager
def _threads(most: int) -> Iterator[None]:
    """Sums are rounded differently by different numbers of threads, so workers must not set it."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(most, cores()))
    try:
        yield
    finally:
        torch.set_num_threads(before)
