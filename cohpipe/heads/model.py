"""A head with what is fitted in closed form around it: scalers and the linear start."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch, Head
from cohpipe.heads.objective import Objective, wrong_shape
from cohpipe.heads.own_inputs import OwnInput
from cohpipe.inputs import INPUTS, counts_of, width_of
from cohpipe.settings.protocol import Protocol


def start_inputs(head: type[Head], protocol: Protocol) -> tuple[str, ...]:
    """What the linear start reads; nothing if the protocol has none."""
    if not protocol.linear_start:
        return ()
    with_length = protocol.start_length and head.start == "document"
    return tuple(dict.fromkeys([head.start, *head.start_extras, *["length"] * with_length]))


def model_inputs(head: type[Head], protocol: Protocol) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys([*head.inputs, *counts_of(head.inputs), *start_inputs(head, protocol)])
    )


def own_inputs(head: type[Head], inputs: Iterable[str]) -> dict[str, OwnInput]:
    """Those of the inputs that the head computes itself."""
    return {name: getattr(head, name) for name in inputs if not INPUTS[name].step}


class Model(nn.Module):
    """start(inputs) + head_weight * head(standardised inputs), in standard units of the label.

    Several traits share a head: `traits` has each one's number of its outputs. The model gives
    them all or, with `trait`, that one's.
    """

    label_mean: Tensor
    label_sd: Tensor
    start_mean: Tensor
    start_weight: Tensor
    start_bias: Tensor

    def __init__(
        self,
        head: type[Head],
        width: int,
        outputs: int,
        protocol: Protocol,
        word_width: int = 0,
        traits: tuple[int, ...] = (),
        trait: int | None = None,
        unordered: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        more = {"word_width": word_width} if "words" in head.inputs else {}
        self.head, self.traits = head(width, sum(traits) or outputs, protocol, **more), traits
        self.head.traits, self.head.unordered = traits or (outputs,), unordered
        self._first = sum(traits[: trait or 0])
        self.inputs = model_inputs(head, protocol)
        self.start_inputs = start_inputs(head, protocol)
        self._outputs = outputs
        self._head_weight = protocol.head_weight if self.start_inputs else 1.0
        scalings = ("always", "by protocol") if protocol.standardise else ("always",)
        self.scaled = [name for name in head.inputs if INPUTS[name].scaled in scalings]
        widths = {name: width_of(name, width, word_width) for name in self.inputs}
        widths |= {name: own.width for name, own in own_inputs(head, self.inputs).items()}
        self.widths = widths
        for name in self.scaled:
            self.register_buffer(f"{name}_gain", torch.ones(widths[name]))
            self.register_buffer(f"{name}_shift", torch.zeros(widths[name]))
        features = sum(widths[name] for name in self.start_inputs)
        self.register_buffer("start_mean", torch.zeros(features))
        self.register_buffer("start_weight", torch.zeros(features, outputs))
        self.register_buffer("start_bias", torch.zeros(outputs))
        self.register_buffer("label_mean", torch.zeros((), dtype=torch.float64))
        self.register_buffer("label_sd", torch.ones((), dtype=torch.float64))

    def batch(self, tensors: Mapping[str, Tensor]) -> Batch:
        """What the head sees of the cached inputs."""
        shown = {name: value for name, value in tensors.items() if name.endswith("_mask")}
        for name in (*self.head.inputs, *counts_of(self.head.inputs)):
            value = tensors[name].float() if tensors[name].is_floating_point() else tensors[name]
            if name in self.scaled:
                value = getattr(self, f"{name}_shift").addcmul(value, getattr(self, f"{name}_gain"))
            shown[name] = value
        return Batch(shown)

    def forward(self, tensors: Mapping[str, Tensor], task: str | None = None) -> Tensor:
        """The outputs or, given a task and `targets` among the tensors, each row's loss."""
        batch, start, name = self.batch(tensors), self._start(tensors), type(self.head).__name__
        if task is not None:
            objective = Objective(task, tensors["targets"], start, self._head_weight, self.traits)
            loss = self.head.training_loss(batch, objective)
            if loss.shape != start.shape[:1]:
                raise wrong_shape(f"{name}.training_loss", loss, "batch", start.shape[:1])
            return loss
        out: Tensor = self.head(batch).float()
        if out.shape != (expected := (len(start), sum(self.head.traits))):
            raise wrong_shape(f"{name}.forward", out, "batch, outputs", expected)
        return start + self._head_weight * out[:, self._first : self._first + self._outputs]

    def _start(self, tensors: Mapping[str, Tensor]) -> Tensor:
        if not self.start_inputs:
            return self.start_bias.expand(len(tensors[self.inputs[0]]), -1)  # zeros
        features = torch.cat([tensors[name] for name in self.start_inputs], dim=-1)
        with torch.autocast(features.device.type, enabled=False):
            return (features - self.start_mean) @ self.start_weight + self.start_bias

    def readable(self, out: Tensor) -> Tensor:
        """Raw outputs as scores in the labels' units, or as class probabilities."""
        out = out.double()  # float32 cannot tell 1e9 from 1e9 + 5
        return out * self.label_sd + self.label_mean if self._outputs == 1 else out.softmax(-1)
