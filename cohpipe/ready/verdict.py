"""From the chance of each fault in each line to the four parts and the score."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cohpipe.inputs import PARTS
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Kind, Suspect
from cohpipe.ready.models.evidence import Floats
from cohpipe.ready.passage import Passage

LEAST_DOUBT = 0.001
USUAL_LOG_ODDS = 3.0  # of sound prose; stands in for a part that cannot be judged


@dataclass(frozen=True)
class Verdict:
    """Each array is [lines, kinds], and speaks of the kind's likeliest suspect in the line."""

    kinds: tuple[str, ...]
    chances: Floats  # NaN where the kind cannot be judged
    faulty: NDArray[np.bool_]  # whether it is reported
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    others: NDArray[np.int32]

    @classmethod
    def blank(cls, kinds: tuple[str, ...], lines: int) -> "Verdict":
        chances = np.full((lines, len(kinds)), np.nan, np.float32)
        starts, ends, others = np.full((3, *chances.shape), -1, np.int32)
        return cls(kinds, chances, np.zeros(chances.shape, bool), starts, ends, others)

    @property
    def record(self) -> dict[str, NDArray[np.generic]]:
        return {name: array for name, array in vars(self).items() if name != "kinds"}

    @property
    def line_parts(self) -> Floats:
        """[lines, parts]: the chance that the line has none of the part's faults."""
        kinds, columns = [FAULT_KINDS[name] for name in self.kinds], []
        costs = self.chances * np.array([kind.cost for kind in kinds], np.float32)
        for part in PARTS:
            own = costs[:, [kind.part == part for kind in kinds]]
            columns.append(np.where(np.isnan(own).all(1), np.nan, np.nanprod(1 - own, axis=1)))
        return np.stack(columns, axis=1)

    @property
    def parts(self) -> dict[str, float | None]:
        """Each part's mean over the lines in which it can be judged."""
        judged = (column[~np.isnan(column)] for column in self.line_parts.T)
        means = (float(each.mean(dtype=np.float64)) if len(each) else None for each in judged)
        return dict(zip(PARTS, means, strict=True))

    @property
    def log_odds(self) -> list[float]:
        """Each part as its lines' mean log-odds. Unlike the mean chance, it still tells good
        texts from better ones, which a trained head needs."""
        clipped = self.line_parts.astype(np.float64).clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        judged = (column[~np.isnan(column)] for column in np.log(clipped / (1 - clipped)).T)
        return [float(each.mean()) if len(each) else USUAL_LOG_ODDS for each in judged]

    @property
    def score(self) -> float | None:
        """None if nothing but fluency was judged."""
        judged = {name: part for name, part in self.parts.items() if part is not None}
        return math.prod(judged.values()) if judged.keys() - {"fluency"} else None

    def sentence_parts(self, passage: Passage, sentences: int) -> Floats:
        """[sentences, parts]: the least of each sentence's lines; NaN for a heading."""
        parts = np.full((sentences, len(PARTS)), np.nan, np.float32)
        np.fmin.at(parts, [line.sentence for line in passage.lines], self.line_parts)
        return parts

    def only_fluency(self) -> "Verdict":
        kept = np.array([FAULT_KINDS[name].part == "fluency" for name in self.kinds])
        return replace(
            self, chances=np.where(kept, self.chances, np.nan), faulty=self.faulty & kept
        )

    def faults(self) -> list[tuple[Kind, Suspect, float]]:
        """Each with its chance. A line has one at most: the first in `kinds`."""
        lines = np.flatnonzero(self.faulty.any(1)).tolist()
        return [
            (
                FAULT_KINDS[self.kinds[at[1]]],
                Suspect(at[0], (int(self.starts[at]), int(self.ends[at])), int(self.others[at])),
                float(self.chances[at]),
            )
            for at in zip(lines, self.faulty[lines].argmax(1).tolist(), strict=True)
        ]
