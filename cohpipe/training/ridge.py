"""Ridge regression in closed form: the baselines, and the start of a compact head."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.evaluation.metrics import Target
from cohpipe.heads.objective import losses

PENALTIES = torch.logspace(-1, 6, 22, dtype=torch.float64)
LARGEST_UNIT = 512  # a larger one is left out piece by piece
TEMPERATURES = torch.logspace(-1, 1.5, 26, dtype=torch.float64)


@dataclass(frozen=True)
class RidgeFit:
    mean: Tensor  # [features]
    weight: Tensor  # [features, outputs]
    bias: Tensor  # [outputs]

    def __call__(self, features: Tensor) -> Tensor:
        return (features.double() - self.mean) @ self.weight + self.bias


def spread(values: Tensor) -> Tensor:
    """Each column's deviation, with a floor so that a nearly constant one is not blown up."""
    deviation = values.std(0, correction=0)
    return deviation.clamp_min(0.1 * deviation.mean()).clamp_min(1e-4)


def ridge(
    x: Tensor, ys: Sequence[Tensor], units: Tensor, *, centred: bool, penalties: Tensor = PENALTIES
) -> list[tuple[Tensor, Tensor]]:
    """For each y, the weights with the least error on units left out one by one, and those errors.

    Examples of one unit are alike, so leaving out single examples would favour too weak a penalty.
    With the hat matrix H, a unit's errors are (I - H[unit, unit])^-1 times its residuals.
    """
    y, widths = torch.cat(list(ys), dim=1), [each.shape[1] for each in ys]
    values, vectors = torch.linalg.eigh(x.T @ x)
    rotated, blocks = x @ vectors, _blocks(units)
    projected, intercept = rotated.T @ y, centred / len(x)
    tried = []
    for penalty in penalties:
        shrink = 1 / (values.clamp_min(0) + penalty)
        solution = shrink[:, None] * projected
        errors = y - rotated @ solution
        for rows in blocks:  # [units, size]
            own = rotated[rows]
            rest = torch.eye(rows.shape[1], dtype=x.dtype) * (1 + 1e-9) - intercept
            errors[rows] = torch.linalg.solve(rest - (own * shrink) @ own.mT, errors[rows])
        tried.append(
            zip((vectors @ solution).split(widths, 1), errors.split(widths, 1), strict=True)
        )
    return [
        min(own, key=lambda each: float(each[1].square().sum())) for own in zip(*tried, strict=True)
    ]


def fit_linear(
    features: Tensor, traits: Sequence[tuple[Target, Tensor]], units: Tensor, gain: Tensor
) -> list[RidgeFit]:
    """A model for each trait's labels, from `features` [examples, 1 or 2, features]. A larger
    `gain` means a smaller penalty.

    A classification regresses on one-hot labels, and a ranking an original's lead over its
    permutation on 1. Either result is then scaled into logits, by its held-out predictions.
    """
    x = features.double()
    mean, scale = x.flatten(0, 1).mean(0), gain / spread(x.flatten(0, 1))
    if traits[0][0].task == "ranking":
        [(_, ones)] = traits
        [(weight, errors)] = ridge(
            (x[:, 0] - x[:, 1]) * scale, [ones[:, None]], units, centred=False
        )
        heat = _heat("ranking", torch.stack([1 - errors, torch.zeros_like(errors)], dim=1), ones)
        return [RidgeFit(mean, heat * weight * scale[:, None], x.new_zeros(1))]
    ys = [
        own[:, None]
        if target.task == "regression"
        else F.one_hot(own.long(), target.classes).double()
        for target, own in traits
    ]
    fits = ridge((x[:, 0] - mean) * scale, [y - y.mean(0) for y in ys], units, centred=True)
    found = []
    for (target, own), y, (weight, errors) in zip(traits, ys, fits, strict=True):
        heat = (
            1.0 if target.task == "regression" else _heat(target.task, (y - errors)[:, None], own)
        )
        found.append(RidgeFit(mean, heat * weight * scale[:, None], heat * y.mean(0)))
    return found


def _heat(task: str, held_out: Tensor, targets: Tensor) -> float:
    """The factor on these outputs that gives the least loss."""
    tried = losses(task, TEMPERATURES[:, None, None, None] * held_out, targets)
    return float(TEMPERATURES[tried.mean(1).argmin()])


def _blocks(units: Tensor) -> list[Tensor]:
    """The examples of each unit, stacked by the units' size."""
    by_size: dict[int, list[Tensor]] = {}
    largest = max(1, min(LARGEST_UNIT, len(units) // 2))  # something must be left to fit on
    for unit in units.argsort(stable=True).split(units.unique(return_counts=True)[1].tolist()):
        for rows in unit.split(largest):
            by_size.setdefault(len(rows), []).append(rows)
    return [torch.stack(same) for same in by_size.values()]
