"""What each mention can point back to."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.ready.models.mentions import SIGNS
from cohpipe.ready.models.questions import Sites
from cohpipe.ready.models.windows import DROPOUT, WIDTH, span_vectors

LATEST = 32  # the mentions that each one looks back on, beside the last with the same head
KEY_WIDTH, DISTANCES = 32, 6
AT_ONCE = 4096  # rows, which bounds the memory for a text of any length


class Antecedents(nn.Module):
    """Mention ranking with an empty antecedent (Lee et al., 2017), over a bounded set.

    s(i, j) = query(i) . key(j) + bias(lines between), and s(i, nothing) = 0. No antecedent is
    labelled: they are learnt from the faults that their lack causes.
    """

    def __init__(self) -> None:
        super().__init__()
        self.mention = nn.Linear(4 * WIDTH, WIDTH)
        self.signs = nn.Linear(SIGNS, WIDTH)
        self.roles = nn.Linear(WIDTH, 3 * KEY_WIDTH)
        self.bias = nn.Parameter(torch.zeros(DISTANCES + 1))  # the last is for the same head
        self.out = nn.Linear(2 * KEY_WIDTH + 3, WIDTH)

    def forward(self, subwords: Tensor, sites: Sites) -> Tensor:
        """[mentions, WIDTH]."""
        if not len(sites):
            return subwords.new_zeros(0, WIDTH)
        parts = [slice(at, at + AT_ONCE) for at in range(0, len(sites), AT_ONCE)]
        own = torch.cat([self.mention(span_vectors(subwords, sites.subwords[p])) for p in parts])
        own = F.gelu(own + self.signs(torch.from_numpy(sites.signs)))
        roles = self.roles(F.dropout(own, DROPOUT, self.training))
        return own + torch.cat([self._look_back(roles, sites, part) for part in parts])

    def _look_back(self, roles: Tensor, sites: Sites, part: slice) -> Tensor:
        rows, lines = np.arange(len(sites))[part], sites.lines[:, 0]
        others = np.c_[rows[:, None] - np.arange(1, LATEST + 1), sites.mentions[part, 0]]
        absent = torch.from_numpy(others < sites.mentions[part, 1, None])  # [mentions, others]
        distances = (lines[part, None] - lines[others.clip(0)]).clip(0, DISTANCES - 1)
        distances[:, -1] = DISTANCES
        query = roles[part, :KEY_WIDTH]
        keys, values = F.embedding(torch.from_numpy(others.clip(0)), roles[:, KEY_WIDTH:]).chunk(
            2, -1
        )
        scores = (keys @ query[..., None])[..., 0] / KEY_WIDTH**0.5 + self.bias[distances]
        shares = F.pad(scores.masked_fill(absent, -torch.inf), (0, 1)).softmax(-1)
        found = (shares[:, None, :-1] @ values)[:, 0]
        rivals = shares[:, :-1].topk(2).values  # two alike are an ambiguity
        return F.gelu(self.out(torch.cat([found, found * query, rivals, shares[:, -1:]], dim=1)))
