"""Rounding trained weights for storage, as coarsely as leaves their outputs nearly the same.

Models are tested after this, so a run's figures are those of the models that it stores.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.runs.packing import CHANGE, LARGE, Rounded, Stored, values_of
from cohpipe.training.members import Members

FINENESS = (32, 128, 512)  # about 7, 9 and 11 bits for a weight
CHANGE_COARSER = 8  # what tuning adds is small beside the weights that it is added to
MOST_MOVED = 0.005  # in deviations of the label, or in logits


def round_members(
    members: Members,
    states: Sequence[Mapping[str, Tensor]],
    untuned: Mapping[str, Tensor],
    validation: NDArray[np.int64],
) -> tuple[list[Stored], Tensor]:
    """Put each state into its member, rounded. Gives them, and the outputs for `validation`.

    `untuned` are the encoder's parameters before training.
    """
    trained = {name for name, each in members.model.named_parameters() if each.requires_grad}
    for member, state in enumerate(states):
        members.load(member, state)
    exact = members.outputs(validation)
    stored: dict[int, Stored] = {}
    unsettled = list(range(members.count))
    for fineness in (*FINENESS, 0):
        for member in unsettled:
            stored[member] = _rounded(states[member], trained, untuned, fineness)
            values = values_of(stored[member])
            tuned = {name: each + values.pop(CHANGE + name) for name, each in untuned.items()}
            members.load(member, values | tuned)
        outputs = members.outputs(validation)
        moved = (outputs - exact).abs().flatten(1).amax(1)
        if not (unsettled := [each for each in unsettled if not moved[each] <= MOST_MOVED]):
            break
    return list(stored.values()), outputs


def _rounded(
    state: Mapping[str, Tensor], trained: set[str], untuned: Mapping[str, Tensor], fineness: int
) -> Stored:
    """Only large trained matrices are rounded, and with a fineness of 0 none."""

    def stored(values: Tensor, fineness: int) -> Tensor | Rounded:
        large = values.dim() > 1 and values.numel() >= LARGE and values.dtype == torch.float32
        usable = fineness and large and values.isfinite().all()
        return Rounded.of(values, fineness) if usable else values

    own = {k: stored(v, fineness * (k in trained)) for k, v in state.items() if k not in untuned}
    return own | {
        CHANGE + name: stored(state[name] - before, fineness // CHANGE_COARSER)
        for name, before in untuned.items()
    }
