"""The network at work on passages: each kind's likeliest suspect in each line."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Suspect
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.models.layout import Excerpt
from cohpipe.ready.models.network import Network, by_line
from cohpipe.ready.models.overlap import cues
from cohpipe.ready.models.probe import probed
from cohpipe.ready.models.questions import mention_sites, suspect_sites
from cohpipe.ready.models.windows import EncodedWindow

Suspected = dict[str, list[tuple[Suspect, float]]]  # by kind; with the logit of its whole line


def encoded_window(excerpt: Excerpt, features: NDArray[np.float16]) -> EncodedWindow:
    lengths = [*map(len, excerpt.ids)]
    return EncodedWindow(features, lengths, cues(excerpt.texts, excerpt.starts_paragraph))


def standard_states(network: Network, window: EncodedWindow, width: int) -> NDArray[np.float16]:
    """`width` is that of the encoder's states, with which the features start."""
    some = slice(width)
    states = torch.from_numpy(window.features[:, some]).float()
    return ((states - network.windows.mean[some]) / network.windows.spread[some]).half().numpy()


def suspected(network: Network, evidence: Evidence, subwords: Tensor, lines: Tensor) -> Suspected:
    suspects = {name: list(FAULT_KINDS[name].suspects(evidence)) for name in network.kinds}
    sites = {n: suspect_sites(FAULT_KINDS[n], evidence, own) for n, own in suspects.items()}
    found: Suspected = {name: [] for name in network.kinds}
    for name, logits in network(subwords, lines, mention_sites(evidence), sites).items():
        owners = sites[name].lines[:, 0]
        whole = by_line(logits, torch.from_numpy(owners), len(lines))
        if FAULT_KINDS[name].probed:
            whole += network.judge(name).doubts(torch.from_numpy(probed(evidence, suspects[name])))
        ranked = np.lexsort((-logits.numpy(), owners))
        likeliest = ranked[np.unique(owners[ranked], return_index=True)[1]]
        found[name] = [(suspects[name][at], float(whole[owners[at]])) for at in likeliest]
    return found
