"""From the chance of each fault in each sentence to the four parts and the score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.inputs import PARTS

# Each kind of fault, and the part that it lowers. Of a sentence's faults the first is reported.
KINDS = {
    "repeat": "repetition",
    "hard-to-read": "fluency",
    "reference": "order",
    "off-topic": "topic",
    "order": "order",
}
LEAST_DOUBT = 0.001
USUAL_LOG_ODDS = 3.0  # of sound prose; stands in for a part that cannot be judged

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Verdict:
    """One row for each sentence of a text."""

    chances: Floats  # [sentences, kinds]; NaN where the kind cannot be judged
    faulty: NDArray[np.bool_]  # [sentences, kinds]: whether the chance passes its threshold
    others: NDArray[np.int32]  # [sentences, 2]: the one it echoes, the one it should precede, or -1

    @property
    def sentence_parts(self) -> Floats:
        """[sentences, parts]: the chance that the sentence has none of the part's faults."""
        columns = []
        for part in PARTS:
            own = self.chances[:, [each == part for each in KINDS.values()]]
            columns.append(np.where(np.isnan(own).all(1), np.nan, np.nanprod(1 - own, axis=1)))
        return np.stack(columns, axis=1)

    @property
    def parts(self) -> dict[str, float | None]:
        """Each part's mean over the sentences in which it can be judged."""
        judged = (column[~np.isnan(column)] for column in self.sentence_parts.T)
        means = (float(each.mean(dtype=np.float64)) if len(each) else None for each in judged)
        return dict(zip(PARTS, means, strict=True))

    @property
    def log_odds(self) -> list[float]:
        """Each part as its sentences' mean log-odds. Unlike the mean chance, it still tells
        good texts from better ones, which a trained head needs."""
        clipped = self.sentence_parts.astype(np.float64).clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        judged = (column[~np.isnan(column)] for column in np.log(clipped / (1 - clipped)).T)
        return [float(each.mean()) if len(each) else USUAL_LOG_ODDS for each in judged]

    @property
    def score(self) -> float | None:
        """None if fewer than two sentences were judged, as coherence lies between sentences."""
        if (~np.isnan(self.chances)).any(1).sum() < 2:
            return None
        return math.prod(part for part in self.parts.values() if part is not None)

    def placed(self, places: Sequence[int], sentences: int) -> "Verdict":
        """The verdict on a text of so many sentences, of which these were the ones judged."""
        chances = np.full((sentences, len(KINDS)), np.nan, dtype=np.float32)
        faulty, others = np.zeros(chances.shape, bool), np.full((sentences, 2), -1, dtype=np.int32)
        chances[places], faulty[places] = self.chances, self.faulty
        others[places] = np.array([*places, -1])[self.others]
        return Verdict(chances, faulty, others)

    def of_first_alone(self) -> "Verdict":
        """Only what can be said of the first sentence with no other beside it."""
        kept = np.zeros(self.chances.shape, bool)
        kept[0] = [part == "fluency" for part in KINDS.values()]
        return Verdict(np.where(kept, self.chances, np.nan), self.faulty & kept, self.others)

    def faults(self) -> list[tuple[int, str]]:
        """(sentence, kind), one at most for each sentence: a garbled one seems off-topic too."""
        found = np.flatnonzero(self.faulty.any(1)).tolist()
        return [(at, list(KINDS)[int(self.faulty[at].argmax())]) for at in found]
