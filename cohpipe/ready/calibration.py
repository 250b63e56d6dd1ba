"""From a kind's logits to chances, and from those to reports."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohpipe.ready.models.evidence import Floats, Indices


@dataclass(frozen=True)
class Calibration:
    """Each line of weights ends with its intercept."""

    line: Sequence[float]  # of the network's logit
    threshold: float  # the chance above which a fault is reported
    # From this logit on, the kind's further model is asked. None: it never is.
    asked_from: float | None = None
    asked_line: Sequence[float] = ()  # of the logit, then of what that model said

    def asked(self, logits: Floats) -> Indices:
        return np.flatnonzero(logits >= (np.inf if self.asked_from is None else self.asked_from))


def chances(signs: Floats, line: Sequence[float]) -> Floats:
    """The logistic function of a line through [rows, signs]."""
    logits = (signs * np.array(line[:-1], np.float32)).sum(1) + np.float32(line[-1])
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
