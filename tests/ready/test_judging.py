"""From logits to chances, reports, parts, the score and a move. Values are worked out by hand."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from cohpipe.ready.calibration import Calibration
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Kind, Suspect
from cohpipe.ready.fit.drafts import Draft, Text
from cohpipe.ready.fit.thresholds import calibrate
from cohpipe.ready.judging import verdicts
from cohpipe.ready.models.network import by_line
from cohpipe.ready.moves import proposed_move
from cohpipe.ready.verdict import Verdict
from tests.ready.passages import RUN_ON, passage_of, plain

NAN = math.nan
THREE = plain("The mill stood still.", "Rain fell on the roof.", "Nobody came that day.")
AS_IT_IS = Calibration((1, 0), 0.6)


def logit(chance):
    return math.log(chance / (1 - chance))


class Stub(Kind):
    name, part, consults = "stub", "topic", "oracle"
    usual_share, false_share, of_context = 0.1, 0.01, False
    suspects = message = plant = None

    def weight(self, passage, suspect):
        return 0.5 if suspect.line == 2 else 1.0

    def ask(self, model, suspects):
        return np.array([[model(suspect.line)] for _, suspect in suspects], np.float32)


@pytest.fixture
def stub(monkeypatch):
    monkeypatch.setitem(FAULT_KINDS, "stub", Stub())


def suspected(*chances):
    return [(Suspect(at, (at, 4)), logit(p)) for at, p in enumerate(chances) if p]


def test_parts_are_means_over_what_was_judged_and_the_score_is_their_product():
    verdict = Verdict.blank(("repeat", "hard-to-read", "reference", "off-topic", "order"), 2)
    verdict.chances[:] = [[NAN, 0.0, NAN, 0.2, 0.1], [0.5, 0.2, 0.5, 0.0, 0.2]]
    verdict.faulty[:] = verdict.chances > 0.4
    expected = {"order": (0.9 + 0.5 * 0.8) / 2, "topic": 0.9, "repetition": 0.5, "fluency": 0.9}
    assert verdict.parts == pytest.approx(expected)
    assert verdict.score == pytest.approx(0.65 * 0.9 * 0.5 * 0.9)
    assert [(kind.name, fault.line, p) for kind, fault, p in verdict.faults()] == [
        ("repeat", 1, 0.5)
    ]
    assert verdict.log_odds[::2] == pytest.approx([math.log(9 * 0.4 / 0.6) / 2, 0], abs=1e-6)
    alone = verdict.only_fluency()
    assert (alone.score, alone.faults()) == (None, [])
    assert alone.parts == {**dict.fromkeys(expected), "fluency": pytest.approx(0.9)}


@pytest.mark.parametrize("name", FAULT_KINDS)
def test_each_kind_lowers_the_score_and_its_own_part_alone(name):
    verdict = Verdict.blank(tuple(FAULT_KINDS), 4)
    verdict.chances[:] = 0
    verdict.chances[1, verdict.kinds.index(name)] = 0.5
    lowered = {part: value for part, value in verdict.parts.items() if value < 1}
    assert lowered == {FAULT_KINDS[name].part: 0.9375 if name == "unintroduced" else 0.875}
    assert verdict.score < 1


def test_a_sentence_is_as_weak_as_its_weakest_clause_and_a_heading_has_no_parts():
    verdict = Verdict.blank(("order",), 5)
    verdict.chances[:, 0] = [0.1, 0.5, 0.2, 0.0, 0.25]
    parts = verdict.sentence_parts(passage_of(f"# A walk\n\n{RUN_ON.capitalize()} We left."), 3)
    assert parts[:, 0] == pytest.approx([NAN, 0.5, 0.75], nan_ok=True)
    assert np.isnan(parts[:, 1:]).all()


def test_the_odds_of_a_line_are_those_of_its_suspects_together():
    found = by_line(torch.tensor([2.0, 3.0, 0.5]).log(), torch.tensor([0, 0, 2]), 3)
    assert found.exp().tolist() == pytest.approx([5, 0, 0.5])


def test_a_fault_is_reported_over_its_threshold_and_at_full_weight_only(stub):
    found = [{"stub": suspected(0.5, 0.8, 0.9)}, {"stub": suspected(0, 0, 0)}, {"stub": []}]
    passages = [THREE, THREE, plain("Alone.")]
    faulty, sound, alone = verdicts(passages, found, {"stub": AS_IT_IS}, {})
    assert faulty.chances[:, 0] == pytest.approx([0.5, 0.8, 0.45])
    assert [fault for _, fault, _ in faulty.faults()] == [Suspect(1, (1, 4))]
    assert (sound.score, alone.score) == (1, None)


@pytest.mark.parametrize(("lines", "excused"), [(1, 0.72), (4, 1), (10, 2)])
def test_excuses_take_off_one_line_at_most_or_a_fifth_of_them(stub, monkeypatch, lines, excused):
    monkeypatch.setattr(Stub, "weight", lambda *_: 0.1)
    passage, found = plain(*["Rain fell."] * lines), {"stub": suspected(*[0.8] * lines)}
    [verdict] = verdicts([passage], [found], {"stub": AS_IT_IS}, {})
    assert verdict.chances[:, 0] == pytest.approx([0.8 - excused / lines] * lines, abs=1e-6)
    assert verdict.faults() == []


def test_a_further_model_is_asked_only_about_likely_suspects_and_can_clear_them(stub):
    asked = []
    calibration = replace(AS_IT_IS, asked_from=0.0, asked_line=(1, 2, 0))
    further = {"oracle": lambda line: asked.append(line) or -math.log(4)}
    [verdict] = verdicts([THREE], [{"stub": suspected(0.2, 0.8)}], {"stub": calibration}, further)
    assert asked == [1]
    assert verdict.chances[:, 0] == pytest.approx([0.2, 0.2, 0])  # odds of 4, over 4 squared
    assert verdict.faults() == []


def test_the_more_slips_of_grammar_the_surer_a_fault_of_context_must_be():
    """Slips of 0.1 take the threshold 6 * (0.1 - 0.05) of the way from 0.6 to 1, to 0.72."""
    for slips, reported in ((0.04, [True, True]), (0.1, [False, True]), (0.5, [False, False])):
        found = {"hard-to-read": suspected(*[slips] * 3), "order": suspected(0, 0.7, 0.74)}
        [verdict] = verdicts([THREE], [found], dict.fromkeys(found, AS_IT_IS), {})
        assert verdict.faulty[1:, 1].tolist() == reported


def test_what_surely_does_not_follow_is_no_repeat():
    calibration = replace(AS_IT_IS, asked_from=0.0, asked_line=(1, 0, 0, 0, 0))
    found = {"repeat": [(Suspect(at, (0, 4), 0), logit(0.8)) for at in (1, 2)]}
    further = {"entailment": lambda pairs: np.log([[0.1, 0.5, 0.4], [0.1, 0.015, 0.885]])}
    [verdict] = verdicts([THREE], [found], {"repeat": calibration}, further)
    assert verdict.chances[:, 0] == pytest.approx([0, 0.8, 0.2])


def test_a_sure_repeat_counts_for_no_other_part(stub):
    passage = plain(THREE.texts[0], THREE.texts[0])
    found = {"repeat": [(Suspect(1, (0, 4), 0), 20.0)], "stub": suspected(0.5, 0.001)}
    [verdict] = verdicts([passage], [found], dict.fromkeys(found, AS_IT_IS), {})
    assert (verdict.parts["topic"], verdict.parts["repetition"]) == pytest.approx((0.5, 0.5))


def test_chances_are_those_of_the_usual_share_and_few_sound_lines_are_reported(stub):
    """For unit normals at 0 and 4, the log-likelihood ratio is 4x - 8."""
    kind, generator, held = FAULT_KINDS["stub"], np.random.default_rng(0), []
    text, evidence = Text(THREE.lines[:1], "a"), SimpleNamespace(passage=THREE)
    logits = generator.normal([0, 4], size=(4000, 2))
    for (_, faulty), value in np.ndenumerate(logits):
        draft = Draft(text, range(1), None, None)
        if faulty:
            draft.mark(kind, 0)
        held.append((draft, evidence, {"stub": [(Suspect(0, (0, 3)), value)]}))
    found = calibrate(kind, held, {})
    assert found.line == pytest.approx([4, -8 + logit(0.1)], rel=0.15)
    reported = (np.polyval(found.line, logits) > logit(found.threshold)).mean(0)
    assert reported[0] <= 0.0101
    assert reported[1] > 0.85
    assert calibrate(kind, held[::2], {}).threshold >= 1  # it has seen no fault


def move(text, line):
    passage = passage_of(text)
    verdict = Verdict.blank(("order",), len(passage.lines))
    verdict.chances[line], verdict.faulty[line] = 0.9, True
    found = proposed_move(verdict, passage)
    return found and found[1].texts


def test_a_line_out_of_order_is_tried_one_place_earlier():
    found = move("Beat two eggs. Serve the omelette. Heat a pan. Wash up.", 2)
    assert found == ["Beat two eggs.", "Heat a pan.", "Serve the omelette.", "Wash up."]


@pytest.mark.parametrize(
    "text",
    [
        "Rain fell. Ines came home. She lit the stove. Night came.",
        "Rain fell. Ines came home. Her stove was cold. Night came.",
        "Rain fell. Ines came home. The stove was hers. Night came.",
        "Rain fell. A law was passed. This law was new. Night came.",
        "Rain fell. Anna left town. Ines came home. She lit the stove.",
        "Anna came home. She lit the stove. Ines left town. Night came.",
        "Rain fell. Ines came home.\n\nSnow lay deep. Night came.",
        "Rain fell. Ines came home.\n\n# Winter\n\nSnow lay deep.\n\n# Night\n\nOwls hunt.",
        f"Rain fell. {RUN_ON.capitalize()}",
    ],
)
def test_no_move_strands_a_pronoun_or_leaves_its_paragraph_or_sentence(text):
    assert move(text, 2) is None
