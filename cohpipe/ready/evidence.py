"""From the network's outputs for a passage to a verdict on it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.models.network import CALIBRATED, Network
from cohpipe.ready.models.overlap import stems
from cohpipe.ready.passage import Passage
from cohpipe.ready.persons import new_pronouns, nobody_yet
from cohpipe.ready.targets import OUTPUTS
from cohpipe.ready.verdict import Floats, Verdict

# The output from which each chance is made. Repeats are found by their words alone.
SOURCES = {
    "hard-to-read": "garbled",
    "reference": "dangling",
    "off-topic": "stray",
    "order": "misplaced",
    "opening": "misplaced",
}
# A text may be an excerpt, or start in the middle of things on purpose. So a first sentence that
# seems to open nothing counts for this share of a fault, and is not reported as one.
OPENING_SHARE = 0.2


def reference_signs(outputs: Floats, sentences: Sequence[str]) -> Floats:
    dangling = outputs[:, OUTPUTS.index("dangling")]
    return np.stack([dangling, np.array(nobody_yet(sentences), dtype=np.float32)], axis=1)


def evidence(network: Network, outputs: Floats, sentences: Sequence[str]) -> Floats:
    """[sentences, calibrated]: uncalibrated logits, and NaN where there is nothing to judge."""
    later, several = np.arange(len(sentences)) > 0, len(sentences) > 1
    judged = {
        "hard-to-read": True,
        "reference": np.array([*map(bool, new_pronouns(sentences))]) & several,
        "off-topic": several,
        "order": later,
        "opening": ~later & several,
    }
    logits = {name: outputs[:, OUTPUTS.index(source)] for name, source in SOURCES.items()}
    logits["reference"] = reference_signs(outputs, sentences) @ network.reference_weights.numpy()
    found = {name: np.where(judged[name], logits[name], np.nan) for name in SOURCES}
    unjudged = np.full(len(sentences), np.nan, dtype=np.float32)
    return np.stack([found.get(name, unjudged) for name in CALIBRATED], axis=1)


def chances(logits: Floats, lines: Floats) -> Floats:
    return np.asarray((1 + np.tanh((logits * lines[:, 0] + lines[:, 1]) / 2)) / 2)


def verdict(network: Network, outputs: Floats, passage: Passage) -> Verdict:
    """On every kind of fault but repeats."""
    calibrated = chances(evidence(network, outputs, passage.sentences), network.lines.numpy())
    found, opening = calibrated[:, :-1], calibrated[0, -1]
    faulty = found > network.thresholds.numpy()
    faulty[new_subjects(passage), CALIBRATED.index("off-topic")] = False
    found[0, CALIBRATED.index("order")] = OPENING_SHARE * opening
    places = better_places(outputs)
    return Verdict(found, faulty, np.stack([np.full_like(places, -1), places], axis=1))


def new_subjects(passage: Passage) -> list[int]:
    """The sentences that start a paragraph, and whose subject one of the next two takes up."""
    own = [stems(each) for each in passage.sentences]
    starts = np.flatnonzero(passage.fresh).tolist()
    return [
        at
        for at, end in pairwise([*starts, len(own)])
        if own[at] & set().union(*own[at + 1 : min(at + 3, end)])
    ]


def better_places(outputs: Floats) -> NDArray[np.int32]:
    """The earliest sentence such that this one more likely than not precedes it and all between."""
    places = np.arange(len(outputs))
    back = np.minimum((outputs[:, OUTPUTS.index("before 1") :] > 0).cumprod(1).sum(1), places)
    return np.where(back > 0, places - back, -1).astype(np.int32)
