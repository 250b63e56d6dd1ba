"""`entity`, with the ready scorer's verdict on each sentence."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cohpipe.heads.base import Batch
from cohpipe.heads.entity import Entity
from cohpipe.heads.layers import DocumentAttention, scorer
from cohpipe.inputs import PARTS
from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol

PARTS_WIDTH = 16
HALF_PRICE_SENTENCES = 10  # a few sentences are weak evidence of a broken thread
_OF_THE_THREAD = [PARTS.index("order"), PARTS.index("topic"), len(PARTS)]  # the last is word ties


class Links(Entity):
    """scorer(concat(what `entity` makes of the text, attention(parts))) + break_cost * thread.

    thread = (order + topic + word ties) * n / (n + 10), for n sentences and in standard units of
    the training texts. Its weight is not learnt: labels that follow grammar would set it to zero.
    """

    inputs = (*Entity.inputs, "parts", "coherence")
    start_extras = ("coherence",)
    order_setting = "break_cost"

    @dataclass(frozen=True)
    class Settings:
        break_cost: float = number(0.1)  # in deviations of the label

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        super().__init__(width, outputs, protocol)
        self.parts = nn.Sequential(nn.Linear(len(PARTS), PARTS_WIDTH), nn.GELU())
        self.attention = DocumentAttention(PARTS_WIDTH)
        self.scorer = scorer(self.summary_width + PARTS_WIDTH, outputs, protocol.dropout)
        # The model scales a head's output down where there is a linear start.
        self._cost = self.settings.break_cost / (
            protocol.head_weight if protocol.linear_start else 1
        )

    def forward(self, batch: Batch) -> Tensor:
        verdicts = self.attention(self.parts(batch.parts), batch.sentence_mask)[0]
        learnt: Tensor = self.scorer(torch.cat([self.summary(batch), verdicts], dim=-1))
        count = batch.sentence_mask.sum(-1, keepdim=True)
        thread = batch.coherence[:, _OF_THE_THREAD].sum(-1, keepdim=True)
        thread = thread * count / (count + HALF_PRICE_SENTENCES)
        # A score rises with the thread, and so does each class against those below it.
        ranks = [
            0.0 if trait in self.unordered else 1.0 if n == 1 else at - (n - 1) / 2
            for trait, n in enumerate(self.traits)
            for at in range(n)
        ]
        return learnt.add(self._cost * thread * thread.new_tensor(ranks))
