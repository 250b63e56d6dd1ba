"""Repeated sentences, which are found by their words, before the encoder reads the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.evidence import chances
from cohpipe.ready.models.network import CALIBRATED, Network
from cohpipe.ready.models.overlap import echoes
from cohpipe.ready.verdict import Floats, Verdict

# From this chance on, a sentence is a copy, and the text is read without it. To an encoder, a copy
# is perfectly fluent and in place, so it would raise the other parts.
COPY = 0.99

_COLUMN = CALIBRATED.index("repeat")


@dataclass(frozen=True)
class Repeats:
    """One value for each sentence."""

    chances: Floats  # NaN for the first
    faulty: NDArray[np.bool_]
    echoed: NDArray[np.int32]

    @property
    def originals(self) -> list[int]:
        return [at for at, chance in enumerate(self.chances) if at == 0 or chance < COPY]

    def added_to(self, of_originals: Verdict) -> Verdict:
        whole = of_originals.placed(self.originals, len(self.chances))
        whole.chances[:, _COLUMN], whole.faulty[:, _COLUMN] = self.chances, self.faulty
        whole.others[:, 0] = self.echoed
        return whole


def echo_logits(network: Network, sentences: Sequence[str]) -> tuple[Floats, NDArray[np.int32]]:
    """Each sentence's uncalibrated logit of being a repeat, and the sentence that it echoes."""
    likeness, echoed = echoes(sentences)
    logits = likeness @ network.echo_weights.numpy()
    logits[0] = np.nan
    return logits, echoed


def find_repeats(network: Network, sentences: Sequence[str]) -> Repeats:
    logits, echoed = echo_logits(network, sentences)
    found = chances(logits, network.lines.numpy()[[_COLUMN]])
    return Repeats(found, found > network.thresholds.numpy()[_COLUMN], echoed)
