"""The ready scorer's own network: a shared trunk, and a small judge for each kind of fault."""

from collections.abc import Iterable, Mapping
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.ready.faults.base import Kind
from cohpipe.ready.models.antecedents import AT_ONCE, Antecedents
from cohpipe.ready.models.questions import Sites
from cohpipe.ready.models.windows import DROPOUT, WIDTH, WindowReader, span_vectors

HIDDEN = 64
SIGN_GAIN = 4  # signs vary little, and would else be learnt last
_WIDTHS = {"words": 4, "line": 1, "other line": 2, "mention": 1, "mentions": 1}  # times WIDTH


class Judge(nn.Module):
    probe: Tensor
    probe_bias: Tensor

    def __init__(self, kind: Kind, features: int) -> None:
        super().__init__()
        if kind.probed:
            self.register_buffer("probe", torch.zeros(2, features))
            self.register_buffer("probe_bias", torch.zeros(()))
        self.views = kind.views
        self.hidden = nn.Linear(WIDTH * sum(_WIDTHS[view] for view in kind.views), HIDDEN)
        self.signs = nn.Linear(kind.sign_count + 1, HIDDEN, bias=False)
        self.out = nn.Linear(HIDDEN, 1)

    def forward(
        self, sites: Sites, subwords: Tensor, lines: Tensor, mentions: Tensor, pooled: Tensor
    ) -> Tensor:
        own, other = torch.from_numpy(sites.lines).unbind(1)
        views = {
            "words": lambda: span_vectors(subwords, sites.subwords),
            "line": lambda: F.embedding(own, lines),
            "other line": lambda: torch.cat([lines[other], lines[other] * lines[own]], dim=1),
            "mention": lambda: mentions[sites.mentions[:, 0]],
            "mentions": lambda: pooled[own],
        }
        seen = torch.cat([views[view]() for view in self.views], dim=1)
        signs = F.pad(torch.from_numpy(sites.signs), (0, 1)) * SIGN_GAIN
        hidden = F.gelu(self.hidden(seen) + self.signs(signs))
        logits: Tensor = self.out(F.dropout(hidden, DROPOUT, self.training))
        return logits[:, 0] - 3  # most suspects are innocent

    def doubts(self, probed: Tensor) -> Tensor:
        """[lines]: what the probe adds to each logit."""
        return ((probed * self.probe[:, : probed.shape[2]]).sum((1, 2)) + self.probe_bias).relu()


class Network(nn.Module):
    def __init__(self, features: int, kinds: Iterable[Kind]) -> None:
        super().__init__()
        self.windows, self.antecedents = WindowReader(features), Antecedents()
        self.kinds = nn.ModuleDict({kind.name: Judge(kind, features) for kind in kinds})

    def judge(self, kind: str) -> Judge:
        return cast(Judge, self.kinds[kind])

    def forward(
        self, subwords: Tensor, lines: Tensor, mentions: Sites, suspects: Mapping[str, Sites]
    ) -> dict[str, Tensor]:
        """By kind, each suspect's logit. `subwords` and `lines` are `windows`' for a passage."""
        followed = self.antecedents(subwords, mentions)
        owners = torch.from_numpy(mentions.lines[:, :1]).expand(-1, WIDTH)
        pooled = torch.zeros_like(lines).scatter_reduce(0, owners, followed, "amax")
        return {
            name: torch.cat(
                [
                    self.kinds[name](sites[at : at + AT_ONCE], subwords, lines, followed, pooled)
                    for at in range(0, len(sites), AT_ONCE)
                ]
            )
            for name, sites in suspects.items()
            if len(sites)
        }


def by_line(logits: Tensor, owners: Tensor, lines: int) -> Tensor:
    """[lines]: the logit that one of a line's suspects is at fault; -inf where it has none."""
    peaks = logits.new_full((lines,), -torch.inf).scatter_reduce(0, owners, logits.detach(), "amax")
    sums = logits.new_zeros(lines).index_add(0, owners, (logits - peaks[owners]).exp())
    return sums.clamp_min(1e-30).log() + peaks
