"""The 2022 paper's analyses: frequent foci, pronouns and semantic consistency."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from cohpipe.evaluation.consistency import EXTREME_ABOVE, EXTREME_BELOW, semantic_consistency
from cohpipe.evaluation.focus_words import most_frequent, pronoun_share
from cohpipe.evaluation.metrics import Floats
from cohpipe.reports.analysis.held_out import HeldOut, Mask, Panel, Row

KINDS = PAIR, SUBWORD, SENTENCE = "pair", "subword", "sentence"
ALL = "all"
RANKS = 20


@dataclass(frozen=True)
class Reading:
    """What the report keeps of one document's features."""

    words: Mapping[str, Counter[str]]  # by kind of focus
    similarities: Floats  # of adjacent foci


Readings = Mapping[int, Reading]  # by position in the run


def focus_rows(held: HeldOut, panels: Sequence[Panel], readings: Readings) -> list[Row]:
    """The most frequent foci of the corpus, of each group and of each score."""
    table, groups = held.run.documents, held.run.record.groups
    used = table["sentences"] > 0
    scopes = [("corpus", ALL, ALL, used)]
    if len(groups) > 1:
        scopes += [("group", group, ALL, used & (table["group"] == group)) for group in groups]
    scopes += [("score", p.name, *level) for p in panels for level in p.by_level(held.label)]
    return [
        {"by": by, "group": group, "score": score, "kind": kind, "rank": rank}
        | {"focus": words, "count": count, "share": share}
        for by, group, score, members in scopes
        for kind in KINDS
        for rank, (words, count, share) in enumerate(
            most_frequent(_counts(readings, members, kind), RANKS), 1
        )
    ]


def pronoun_rows(held: HeldOut, panel: Panel, readings: Readings) -> list[Row]:
    return [
        {"group": panel.name, "score": score, "documents": int(members.sum())}
        | {kind: pronoun_share(_counts(readings, members, kind)) for kind in KINDS}
        for score, members in [*panel.by_level(held.label), (ALL, panel.members)]
    ]


def consistency_rows(
    held: HeldOut, panel: Panel, readings: Readings, texts: Sequence[str]
) -> tuple[list[Row], list[Row]]:
    """A row for each score, and the extreme texts from the least consistent up.

    As in an explanation, theta is taken from the texts with the same score in the same group.
    """
    table, rows, extremes = held.run.documents, [], []
    levels = list(panel.by_level(held.label))
    unlabelled = panel.members & (panel.levels.index(held.label) < 0)
    for score, members in [*levels, ("unlabelled" if levels else ALL, unlabelled)]:
        own = [at for at in np.flatnonzero(members).tolist() if len(readings[at].similarities)]
        if not own:
            continue
        groups = table["group"]
        thetas = {
            g: _theta(readings, [at for at in own if groups[at] == g]) for g in {*groups[own]}
        }
        values = np.array(
            [semantic_consistency(readings[at].similarities, thetas[groups[at]]) for at in own]
        )
        extreme = (values < EXTREME_BELOW) | (values > EXTREME_ABOVE)
        rows.append(
            {
                "group": panel.name,
                "score": score,
                "documents": len(own),
                "theta": _theta(readings, own),
                "mean": float(values.mean()),
                "sd": float(values.std(ddof=1)) if len(own) > 1 else nan,
                "extreme_share": float(extreme.mean()),
                "extreme_low": int(np.sum(values < EXTREME_BELOW)),
                "extreme_high": int(np.sum(values > EXTREME_ABOVE)),
            }
        )
        extremes += [
            held.describe(at, texts[at])
            | {"score": score, "sentences": int(table["sentences"][at]), "consistency": value}
            for at, value, is_extreme in zip(own, values.tolist(), extreme, strict=True)
            if is_extreme
        ]
    return rows, sorted(extremes, key=lambda row: (row["consistency"], row["sentences"]))


def _theta(readings: Readings, positions: Sequence[int]) -> float:
    return float(np.concatenate([readings[at].similarities for at in positions]).mean())


def _counts(readings: Readings, members: Mask, kind: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for at in np.flatnonzero(members).tolist():
        counts.update(readings[at].words[kind])
    return counts
