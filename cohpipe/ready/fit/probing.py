"""Fitting the probes on the texts that readers marked."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import Ridge

from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit.lessons import Example
from cohpipe.ready.models.network import Network
from cohpipe.ready.models.probe import probed

SHRINKAGE = 15_000
GAIN = 50  # logits, for a line that readers would surely mark
ABOVE_USUAL = 1.1  # times the share of lines that they mark, from which the probe speaks
MOST_LINES = 30_000  # which bounds the memory


def fit_probes(network: Network, examples: Sequence[Example], width: int) -> None:
    """A probe adds to a line's logit where readers are likelier to mark it than they usually are.

    They disagree on a fault's kind, so any mark counts. As many lines of sound prose keep the
    probe quiet in other genres.
    """
    theirs = [each for each in examples if each.draft.text.marks and not each.draft.text.planted]
    if not (read := _some(theirs, MOST_LINES)):
        return
    marked = [each.draft.is_marked(at) for each in read for at in range(len(each.draft.lines))]
    sound = _some([each for each in examples if each.draft.is_sound], len(marked))
    for name, kind in FAULT_KINDS.items():
        if kind.probed:
            evidence = (each.evidence(network, width) for each in (*read, *sound))
            rows = np.concatenate([probed(each, list(kind.suspects(each))) for each in evidence])
            wanted = np.pad(marked, (0, len(rows) - len(marked)))
            line = Ridge(SHRINKAGE).fit(rows.reshape(len(rows), -1), wanted)
            judge = network.judge(name)
            judge.probe[:, :width] = torch.from_numpy(GAIN * line.coef_.reshape(2, width))
            judge.probe_bias.fill_(GAIN * (line.intercept_ - ABOVE_USUAL * np.mean(marked)))


def _some(examples: Sequence[Example], lines: int) -> Sequence[Example]:
    """About so many lines, from all through the examples."""
    return examples[:: 1 + sum(len(each.draft.lines) for each in examples) // lines]
