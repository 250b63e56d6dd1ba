"""Scorer files of the current format, with random weights, for the small random BERT."""

from pathlib import Path

import torch

from cohpipe.pretrained import Pretrained
from cohpipe.ready.calibration import Calibration
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.models.network import Network
from cohpipe.ready.weights import Fitted, Weights

FEATURES = 32 + 2 * 4 * 6  # the state, and six regions for each head of two layers
ALWAYS = Calibration((0.0, 0.0), 0.25)  # each suspect has a chance of a half, and is reported
SOMETIMES = Calibration((1.0, 0.0), 0.05)  # the network's own chance, which is about that


def random_weights(bert, kinds=None):
    """`kinds` has a calibration for each kind that the file is to find."""
    kinds = kinds or dict.fromkeys(FAULT_KINDS, SOMETIMES)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = Network(FEATURES, [FAULT_KINDS[name] for name in kinds])
    fitted = Fitted(bert, Pretrained(bert).commit(), (2,), False, FEATURES, "nothing", 0)
    return Weights(fitted, {k: v.numpy() for k, v in network.state_dict().items()}, kinds)


def saved(weights, path="own.safetensors"):
    Path(path).write_bytes(weights.to_bytes())
    return str(path)
