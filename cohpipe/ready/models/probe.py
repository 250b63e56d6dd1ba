"""A linear reading of the encoder's states, for what only readers' marks teach.

Such marks are few and disagree. The network learns them by heart, where a strongly shrunk line
through the states carries over to other texts.
"""

from collections.abc import Sequence

import numpy as np

from cohpipe.ready.faults.base import Suspect
from cohpipe.ready.models.evidence import Evidence, Floats

SCALES = np.array([[2.0], [1.3]], np.float32)  # which give both halves a spread of about 1


def probed(evidence: Evidence, suspects: Sequence[Suspect]) -> Floats:
    """[lines, 2, width]: the mean state of each line, and that of its suspects together."""
    states, ends = evidence.states, np.cumsum([0, *map(len, evidence.offsets)])
    lines = [each.line for each in suspects]
    found = np.zeros((len(ends) - 1, 2, states.shape[1]), np.float32)
    for at in range(len(found)):
        found[at, 0] = states[ends[at] : ends[at + 1]].mean(0, np.float32)
    ranges = evidence.subwords(lines, [each.span for each in suspects]).tolist()
    for at, (first, last) in zip(lines, ranges, strict=True):
        found[at, 1] += states[first : last + 1].mean(0, np.float32)
    counts = np.bincount(np.array(lines, np.int64), minlength=len(found))
    found[:, 1] /= np.sqrt(np.maximum(counts, 1))[:, None]
    return found * SCALES
