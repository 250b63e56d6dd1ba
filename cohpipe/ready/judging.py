"""From each kind's suspects to verdicts: further models' answers, chances and reports."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cohpipe.ready.calibration import Calibration, chances
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.passage import Passage
from cohpipe.ready.suspecting import Suspected
from cohpipe.ready.verdict import Verdict

# From this chance on, a repeat counts for nothing else. To an encoder, a copy is perfectly fluent
# and in place, so it would raise the other parts.
COPY = 0.9
# Slips of grammar look like faults of order to the network. So the more of them a text has, the
# more of the way from its threshold to certainty such a fault must go to be reported.
USUAL_SLIPS, WARINESS, MOST_WARY = 0.05, 6, 0.85
# Sound texts need a kind's excuses (its `weight`) now and then. Together they take no more than
# this off its chances, in lines or as a share of them, so that no layout hides a bad text.
EXCUSED_LINES, EXCUSED_SHARE = 1.0, 0.2


def verdicts(
    passages: Sequence[Passage],
    found: Sequence[Suspected],
    calibrations: Mapping[str, Calibration],
    further: Mapping[str, Any],
) -> list[Verdict]:
    made = [Verdict.blank(tuple(calibrations), len(each.lines)) for each in passages]
    for column, (name, calibration) in enumerate(calibrations.items()):
        kind = FAULT_KINDS[name]
        rows = [(text, *pair) for text, own in enumerate(found) for pair in own[name]]
        logits = np.array([logit for _, _, logit in rows], np.float32)[:, None]
        likely, asked = chances(logits, calibration.line), calibration.asked(logits[:, 0])
        if len(asked):
            said = kind.ask(
                further[kind.consults], [(passages[rows[n][0]], rows[n][1]) for n in asked]
            )
            likely[asked] = chances(np.c_[logits[asked], said], calibration.asked_line)
            likely[asked] *= kind.allowed(said)
        for verdict in made:  # a line without a suspect is free of the fault
            verdict.chances[:, column] = (
                0 if len(verdict.chances) > 1 or kind.part == "fluency" else np.nan
            )
        wary = np.array([_wariness(each) * (kind.part == "order") for each in made])
        thresholds = calibration.threshold + (1 - calibration.threshold) * wary
        excused = [np.zeros(len(each.lines), np.float32) for each in passages]
        for (text, suspect, _), chance in zip(rows, likely, strict=True):
            verdict, at = made[text], (suspect.line, column)
            weight = kind.weight(passages[text], suspect)
            chance = kind.corrected(passages[text], suspect, chance)
            counted = kind.weight(passages[text].undressed, suspect)
            verdict.chances[at] = counted * chance
            excused[text][suspect.line] = (1 - counted) * chance
            verdict.faulty[at] = weight == 1 and chance > thresholds[text]
            (verdict.starts[at], verdict.ends[at]), verdict.others[at] = suspect.span, suspect.other
        for verdict, own in zip(made, excused, strict=True):
            if own.sum() > (most := max(EXCUSED_LINES, EXCUSED_SHARE * len(own))):
                verdict.chances[:, column] += own * (1 - most / own.sum())
    for verdict in made if "repeat" in calibrations else ():
        repeats = np.array(verdict.kinds) == "repeat"
        copies = np.ix_(verdict.chances[:, repeats][:, 0] > COPY, ~repeats)
        verdict.chances[copies], verdict.faulty[copies] = np.nan, False
    return made


def _wariness(verdict: Verdict) -> float:
    """Fluency comes before the kinds of context, so it has been judged by then."""
    slips = verdict.chances[:, np.array(verdict.kinds) == "hard-to-read"]
    return float(np.clip(WARINESS * (np.nansum(slips) / len(slips) - USUAL_SLIPS), 0, MOST_WARY))
