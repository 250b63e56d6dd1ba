"""Models of one shape, trained at once as one stacked model."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.func import functional_call, stack_module_state, vmap

from cohpipe.errors import CohpipeError
from cohpipe.features.sources import Loaded, Source, apply_in_batches, slices
from cohpipe.heads.model import Model
from cohpipe.inputs import INPUTS
from cohpipe.progress import log
from cohpipe.settings.protocol import Protocol
from cohpipe.training.cuda_graphs import Graphs, padded_length


class Members:
    """Every tensor has the members as its first axis, so none can affect another.

    `tuned` are an encoder's parameters, which one member alone can train along with its own.
    """

    def __init__(
        self,
        models: Sequence[Model],
        source: Source,
        task: str,
        protocol: Protocol,
        device: str,
        tuned: Mapping[str, Tensor] | None = None,
    ) -> None:
        self.count, self.source, self.model = len(models), source, deepcopy(models[0]).to(device)
        self._task, self._protocol, self._device = task, protocol, torch.device(device)
        self._weights, self._buffers = stack_module_state([model.to(device) for model in models])
        self._tuned = dict(tuned or {})
        self._pieces = protocol.accumulate if tuned is not None else 1
        self._piece_cost = math.inf
        ragged = any(INPUTS[name].axis for name in self.model.inputs)
        if self._device.type == "cpu" and tuned is None and ragged:
            # What one more pass costs, in positions: adding up the gradients, and Python's own
            # time, which counts for more beside a small model.
            self._piece_cost = 64 + 1e8 / sum(each.numel() for each in self._weights.values())
        self._graphs = None
        if self._device.type == "cuda" and isinstance(source, Loaded) and self.model.head.stackable:
            self._graphs = Graphs(self._whole_step)
        groups = [{"params": list(self._weights.values())}, {"params": list(self._tuned.values())}]
        self.optimizer = torch.optim.AdamW(
            groups,
            lr=protocol.learning_rate,
            eps=protocol.adam_eps,
            weight_decay=protocol.weight_decay,
            fused=True,
            capturable=self._graphs is not None,
        )

    def step(self, rows: NDArray[np.int64], targets: Tensor) -> Tensor:
        """One update from rows [members, batch, 1 or 2], shortest first. Gives each one's loss."""
        lengths = self.source.sentences[rows].max((0, 2)).tolist()
        on_device = torch.from_numpy(rows).to(self._device), targets.to(self._device)
        self.model.train()
        while True:
            most = math.ceil(len(lengths) / self._pieces)
            pieces = [
                piece
                for some in slices(lengths, most, self.source.positions // rows.shape[2])
                for piece in cut_padding(lengths, some, self._piece_cost / rows.shape[2])
            ]
            try:
                if self._graphs is not None and len(pieces) == 1:
                    return self._graphs(*on_device, padded_length(lengths[-1]))
                return self._step(*on_device, [(some, lengths[some.stop - 1]) for some in pieces])
            except RuntimeError as error:
                # The CPU's allocator has no error class of its own.
                if not (isinstance(error, torch.OutOfMemoryError) or "CPUAllocator" in str(error)):
                    raise
                if most == 1:
                    raise CohpipeError(
                        "The device has no memory for one document's gradients. Lower --set width, "
                        "or use --device cpu, --set bundle_seeds=1 or, in fine-tuning, "
                        "--set checkpointing=true."
                    ) from None
                self._pieces *= 2
                log.warning("Out of memory; accumulating over %d parts of a batch.", self._pieces)

    def outputs(self, rows: NDArray[np.int64]) -> Tensor:
        """In float32 and without dropout: [members, examples, 1 or 2, outputs]."""
        self.model.eval()
        distinct, places = np.unique(rows, return_inverse=True)

        def forward(inputs: dict[str, Tensor]) -> Tensor:
            return self._forward({k: v.expand(self.count, *v.shape) for k, v in inputs.items()})

        return apply_in_batches(forward, self.source, distinct)[:, torch.from_numpy(places)]

    def state(self, member: int) -> dict[str, Tensor]:
        """A copy of one member's tensors, with those of the encoder that it tunes."""
        return {name: value.detach().cpu().clone() for name, value in self._views(member).items()}

    @torch.no_grad()
    def load(self, member: int, state: Mapping[str, Tensor]) -> None:
        for name, value in self._views(member).items():
            value.copy_(state[name])

    def _views(self, member: int) -> dict[str, Tensor]:
        own = {name: value[member] for name, value in {**self._weights, **self._buffers}.items()}
        return {**own, **self._tuned}

    def _forward(self, inputs: dict[str, Tensor], task: str | None = None) -> Tensor:
        def one(weights: dict[str, Tensor], own: dict[str, Tensor]) -> Tensor:
            return torch.as_tensor(functional_call(self.model, weights, (own, task)))

        state = {**self._weights, **self._buffers}
        if self.count > 1:
            return torch.as_tensor(vmap(one, randomness="different")(state, inputs))
        return one(*({k: v.squeeze(0) for k, v in each.items()} for each in (state, inputs)))[None]

    def _whole_step(self, rows: Tensor, targets: Tensor, longest: int) -> Tensor:
        return self._step(rows, targets, [(slice(None), longest)])

    def _step(self, rows: Tensor, targets: Tensor, pieces: list[tuple[slice, int]]) -> Tensor:
        self.optimizer.zero_grad()
        total = torch.zeros(self.count, device=self._device)
        halved = self._protocol.train_precision == "bfloat16"
        for some, longest in pieces:
            inputs = self.source.gather(rows[:, some].flatten(1), longest)
            inputs["targets"] = targets[:, some]
            with torch.autocast(self._device.type, torch.bfloat16, halved, cache_enabled=False):
                loss = self._forward(inputs, self._task).sum(1) / rows[0].numel()
            loss.sum().backward()
            total += loss.detach()
        self._clip()
        self.optimizer.step()
        return total

    def _clip(self) -> None:
        """Each member's gradient by its own norm."""
        every = [*self._weights.values(), *self._tuned.values()]
        gradients = [each.grad for each in every if each.grad is not None]
        norms = [torch.linalg.vector_norm(g.reshape(self.count, -1), dim=1) for g in gradients]
        total = torch.linalg.vector_norm(torch.stack(norms), dim=0)
        factor = (self._protocol.clip / (total + 1e-6)).clamp_max(1)
        if self.count == 1:
            # The fused optimiser divides by this as it reads, which saves a pass over the memory.
            self.optimizer.grad_scale = 1 / factor[0]  # type: ignore[attr-defined]
            return
        for gradient in gradients:
            gradient.mul_(factor.view(-1, *[1] * (gradient.dim() - 1)))


def cut_padding(lengths: Sequence[int], some: slice, worth: float) -> list[slice]:
    """Cut a run of ascending lengths wherever that saves more than `worth` padded positions."""
    run = lengths[some]
    saved, count = max((count * (run[-1] - length), count) for count, length in enumerate(run, 1))
    if saved <= worth:
        return [some]
    halves = slice(some.start, some.start + count), slice(some.start + count, some.stop)
    return [piece for half in halves for piece in cut_padding(lengths, half, worth)]
