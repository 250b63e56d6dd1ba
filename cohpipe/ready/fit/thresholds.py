"""Setting each kind's chances and threshold, on held-out examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from cohpipe.ready.calibration import Calibration, chances
from cohpipe.ready.faults.base import Kind
from cohpipe.ready.fit.drafts import Draft
from cohpipe.ready.fit.examples import truths
from cohpipe.ready.models.evidence import Evidence, Floats
from cohpipe.ready.suspecting import Suspected

ASKED_SHARE = 0.04  # of sound lines, about which a further model is asked
FEWEST_ASKED = 20  # faults and sound lines, each, that it takes to weigh its answers


def calibrate(
    kind: Kind, held: Sequence[tuple[Draft, Evidence, Suspected]], further: Mapping[str, Any]
) -> Calibration:
    rows, truth, sound, sound_lines = [], [], [], 0
    for draft, evidence, suspected in held:
        own, intact = suspected[kind.name], draft.is_sound
        known = truths(kind, draft, evidence, [suspect for suspect, _ in own])
        marked = {mark.line for mark in draft.marks if mark.kind == kind.name and mark.chance == 1}
        sound_lines += intact * len(draft.lines)
        for (suspect, logit), chance in zip(own, known, strict=True):
            chance = 1.0 if suspect.line in marked else chance
            # What a reader passed over may be a fault all the same.
            if chance == 1 or (chance == 0 and not draft.text.marks):
                rows.append((evidence.passage, suspect, logit))
                truth.append(chance == 1)
                sound.append(intact and kind.weight(evidence.passage, suspect) == 1)
    logits, faults = np.array([logit for *_, logit in rows], np.float32)[:, None], np.array(truth)
    if faults.all() or not faults.any():  # nothing to learn from, so nothing is reported
        return Calibration((0, -20), 1)
    # As if the kind's usual share of all lines had the fault. Not every line has a suspect.
    lines = sum(len(draft.lines) for draft, _, _ in held)
    suspicion = sum(len(suspected[kind.name]) for *_, suspected in held) / lines
    prior = min(kind.usual_share / suspicion, 0.5)
    weights = np.where(faults, prior / faults.mean(), (1 - prior) / (1 - faults.mean()))
    calibration = Calibration([kind.softening * w for w in _line(logits, faults, weights)], 1)
    likely = chances(logits, calibration.line)
    if kind.consults in further:
        least = _passed_by(logits[sound, 0], ASKED_SHARE * sound_lines)
        asked = np.flatnonzero(logits[:, 0] >= least)
        if min(faults[asked].sum(), (~faults[asked]).sum()) >= FEWEST_ASKED:
            said = kind.ask(further[kind.consults], [rows[at][:2] for at in asked])
            signs = np.c_[logits[asked], said]
            line = _line(signs, faults[asked], weights[asked])
            calibration = replace(calibration, asked_from=least, asked_line=line)
            likely[asked] = chances(signs, line) * kind.allowed(said)
    # A chance that the kind raises is no error of the network, so it sets no threshold.
    corrected = np.array([kind.corrected(*row[:2], p) for row, p in zip(rows, likely, strict=True)])
    likely = np.where(corrected > likely, 0, corrected)
    threshold = _passed_by(likely[sound], kind.false_share * sound_lines)
    return replace(calibration, threshold=max(threshold, kind.least_chance))


def _passed_by(values: Floats, count: float) -> float:
    """The value that no more than so many of these exceed."""
    return float(np.sort(values)[-min(int(count) + 1, len(values))]) if len(values) else 0.0


def _line(signs: Floats, faults: Any, weights: Any) -> tuple[float, ...]:
    fitted = LogisticRegression(C=10, max_iter=500).fit(signs, faults, sample_weight=weights)
    return tuple(np.append(fitted.coef_, fitted.intercept_).tolist())
