"""A passage's mentions and suspects, as the arrays that the network is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohpipe.ready.faults.base import Kind, Suspect
from cohpipe.ready.models.evidence import Evidence, Floats, Indices


@dataclass(frozen=True)
class Sites:
    """Some spans of words. Each array has a row for each, and -1 stands for none."""

    subwords: Indices  # [sites, 3]: the first, the last, and the next within the line
    lines: Indices  # [sites, 2]: its own, and another that it concerns
    mentions: Indices  # [sites, 2]: see the two functions below
    signs: Floats

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Indices) -> "Sites":
        return Sites(*(array[rows] for array in vars(self).values()))

    def shifted(self, subwords: int, lines: int, mentions: int) -> "Sites":
        """Its sites in a batch in which so much comes before its passage."""
        pairs = (self.subwords, subwords), (self.lines, lines), (self.mentions, mentions)
        first, second, third = (own + by * (own >= 0) for own, by in pairs)
        return Sites(first, second, third, self.signs)

    @classmethod
    def joined(cls, parts: Sequence["Sites"]) -> "Sites":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


def mention_sites(evidence: Evidence) -> Sites:
    """`mentions` holds the last one with the same head, and the passage's first."""
    entities = evidence.entities
    suspects = [Suspect(each.line, each.span) for each in entities.mentions]
    mentions = np.stack([entities.earlier, np.zeros_like(entities.earlier)], axis=1)
    return Sites(*_located(evidence, suspects), mentions, entities.signs)


def suspect_sites(kind: Kind, evidence: Evidence, suspects: Sequence[Suspect]) -> Sites:
    """`mentions` holds the suspect's own, twice."""
    mentions = np.array([[each.mention] * 2 for each in suspects], np.int64).reshape(-1, 2)
    signs = np.array([each.signs for each in suspects], np.float32)
    return Sites(
        *_located(evidence, suspects), mentions, signs.reshape(len(suspects), kind.sign_count)
    )


def _located(evidence: Evidence, suspects: Sequence[Suspect]) -> tuple[Indices, Indices]:
    lines = np.array([[each.line, each.other] for each in suspects], np.int64).reshape(-1, 2)
    found = evidence.subwords(lines[:, 0].tolist(), [each.span for each in suspects])
    ends = np.cumsum([*map(len, evidence.offsets)])[lines[:, 0]] - 1
    return np.c_[found, np.minimum(found[:, 1] + 1, ends)], lines
