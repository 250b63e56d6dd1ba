"""From the network's outputs for a passage to a verdict on it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.network import CALIBRATED, Network
from cohpipe.ready.overlap import echoes
from cohpipe.ready.targets import OUTPUTS
from cohpipe.ready.verdict import KINDS, Floats, Verdict
from cohpipe.ready.wording import new_pronouns

# The output from which each chance is made. Repeats are found by their words alone.
SOURCES = {
    "hard-to-read": "garbled",
    "reference": "dangling",
    "off-topic": "stray",
    "order": "misplaced",
    "opening": "misplaced",
}
_OPENING, _ORDER = CALIBRATED.index("opening"), CALIBRATED.index("order")


def evidence(outputs: Floats, echo: Floats, sentences: Sequence[str]) -> Floats:
    """[sentences, calibrated]: uncalibrated logits, and NaN where there is nothing to judge."""
    later, alone = np.arange(len(sentences)) > 0, len(sentences) == 1
    judged = {
        "repeat": later,
        "hard-to-read": True,
        "reference": np.array(new_pronouns(sentences), dtype=object).astype(bool) & (not alone),
        "off-topic": not alone,
        "order": later,
        "opening": ~later & (not alone),
    }
    logits = {name: outputs[:, OUTPUTS.index(source)] for name, source in SOURCES.items()}
    logits["repeat"] = echo
    return np.stack([np.where(judged[name], logits[name], np.nan) for name in CALIBRATED], axis=1)


def chances(logits: Floats, lines: Floats) -> Floats:
    return np.asarray((1 + np.tanh((logits * lines[:, 0] + lines[:, 1]) / 2)) / 2)


def verdict(network: Network, outputs: Floats, sentences: Sequence[str]) -> Verdict:
    likeness, echoed = echoes(sentences)
    logits = evidence(outputs, likeness @ network.echo_weights.numpy(), sentences)
    found = chances(logits, network.lines.numpy())
    faulty = found > network.thresholds.numpy()
    found[0, _ORDER], faulty[0, _ORDER] = found[0, _OPENING], faulty[0, _OPENING]
    others = np.stack([echoed, better_places(outputs)], axis=1)
    return Verdict(found[:, : len(KINDS)], faulty[:, : len(KINDS)], others)


def better_places(outputs: Floats) -> NDArray[np.int32]:
    """The earliest sentence such that this one more likely than not precedes it and all between."""
    places = np.arange(len(outputs))
    back = np.minimum((outputs[:, OUTPUTS.index("before 1") :] > 0).cumprod(1).sum(1), places)
    return np.where(back > 0, places - back, -1).astype(np.int32)
