"""What a head is trained on: the task's loss of its outputs, once the linear start is added."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.errors import CohpipeError


def losses(task: str, outputs: Tensor, targets: Tensor) -> Tensor:
    """Each example's loss, from outputs [..., examples, 1 or 2, outputs]."""
    if task == "ranking":
        return F.softplus(outputs[..., 1, 0] - outputs[..., 0, 0])
    if task == "regression":
        return (outputs[..., 0, 0] - targets).square()
    chosen = targets.long().expand(outputs.shape[:-2])[..., None]
    return -outputs[..., 0, :].log_softmax(-1).gather(-1, chosen)[..., 0]


def trait_losses(traits: tuple[int, ...], outputs: Tensor, targets: Tensor) -> Tensor:
    """Each example's mean loss, from outputs [..., examples, outputs] and targets [examples,
    traits]. A missing label, NaN, adds nothing."""
    known, targets = ~targets.isnan(), targets.nan_to_num()
    if set(traits) == {1}:
        return ((outputs - targets).square() * known).mean(-1)
    found = [
        losses("regression" if count == 1 else "classification", own[..., None, :], labels)
        for count, own, labels in zip(
            traits, outputs.split(traits, -1), targets.unbind(-1), strict=True
        )
    ]
    return (torch.stack(found, dim=-1) * known).mean(-1)


def wrong_shape(giver: str, out: Tensor, axes: str, expected: tuple[int, ...]) -> CohpipeError:
    return CohpipeError(
        f"{giver} gave shape {list(out.shape)}. It must give [{axes}], here {list(expected)}."
    )


@dataclass(frozen=True)
class Objective:
    """Call it on a head's outputs [batch, ..., outputs] for their losses [batch, ...].

    In a ranking, each even row is an original and the next row its permutation. Both are given
    the pair's loss.
    """

    task: str  # "regression", "classification" or "ranking"
    targets: Tensor  # a standard score or a class index for each row; in a ranking, for each pair
    start: Tensor  # [batch, outputs], zero without a linear start
    head_weight: float
    traits: tuple[int, ...] = ()  # if several share the head; `targets` is then [batch, traits]

    def __call__(self, out: Tensor) -> Tensor:
        if out.dim() < 2 or (out.shape[0], out.shape[-1]) != self.start.shape:
            raise wrong_shape("The head", out, "batch, outputs", self.start.shape)
        sides = 2 if self.task == "ranking" else 1
        with torch.autocast(out.device.type, enabled=False):
            whole = self.start + self.head_weight * out.float().movedim(0, -2)
            if self.traits:
                return trait_losses(self.traits, whole, self.targets).movedim(-1, 0)
            found = losses(self.task, whole.unflatten(-2, (-1, sides)), self.targets)
        return found.movedim(-1, 0).repeat_interleave(sides, dim=0)
