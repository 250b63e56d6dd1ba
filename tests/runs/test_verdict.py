import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from cohpipe.reports.summary import run_cautions
from cohpipe.runs.grades import held_out_grades, stretches
from cohpipe.runs.verdict import joint_caution, verdict_of
from tests.support.runs import run_that_predicts, toward

LABELS = np.repeat([1.0, 2, 3, 4, 5], [20, 70, 120, 70, 20])


def noisy(r, seed=0):
    """Calibrated predictions that correlate with the labels at about r."""
    noise = np.random.default_rng(seed).normal(0, LABELS.std(), len(LABELS))
    return lambda labels: 3 + r * (r * (labels - 3) + (1 - r * r) ** 0.5 * noise)


@pytest.mark.parametrize(("share", "factor"), [(1.5, 1), (0.8, 1.25), (0.1, 2), (0, 1)])
def test_the_stretch_comes_from_validation_texts_alone_and_is_bounded(share, factor):
    run = run_that_predicts(LABELS, toward(1, 0.6), validation=toward(3, share))
    [stretch] = stretches(run, "all", [(0, 0)])
    assert (stretch.centre, stretch.factor) == pytest.approx((3, factor))


@pytest.mark.parametrize(
    ("r", "level", "beats"),
    [
        (0.9, "fit to grade with", True),
        (0.55, "only as a second opinion", True),
        (0.27, "not to be used", True),
        (0.01, "not to be used", False),
    ],
)
def test_the_verdict_follows_the_agreement_of_the_grades(r, level, beats):
    run = run_that_predicts(LABELS, noisy(r, seed=1))
    verdict, grades = verdict_of(run), held_out_grades(run).prediction
    kappa = cohen_kappa_score(LABELS, grades, labels=[1, 2, 3, 4, 5], weights="quadratic")
    assert (verdict.level, verdict.beats_constant) == (level, beats)
    assert verdict.agreement == pytest.approx(kappa)
    assert ("does not beat a constant guess" in verdict.caution()) == (not beats)
    assert bool(verdict.caution()) == (r < 0.9)


def test_ranking_well_is_no_use_if_every_score_is_too_high():
    verdict = verdict_of(run_that_predicts(LABELS, lambda labels: labels + 1.2))
    assert verdict.interval[0] > 0.3
    assert not verdict.beats_constant


def test_a_few_right_grades_show_nothing():
    assert "too few texts" in verdict_of(run_that_predicts(LABELS[::20], toward(3, 1))).sentence


def test_classes_are_judged_against_the_commonest():
    labels, classes = np.repeat([0, 1, 2], [240, 40, 20]), ("essay", "letter", "poem")
    lazy = verdict_of(run_that_predicts(labels, np.zeros_like, classes=classes))
    assert (lazy.beats_constant, lazy.agreement) == (False, 0)
    assert "right 80% of the time, and a constant guess 80%" in lazy.evidence
    no_poems = verdict_of(run_that_predicts(labels, lambda own: own % 2, classes=classes))
    assert (no_poems.level, no_poems.agreement) == (
        "only as a second opinion",
        pytest.approx(2 / 3),
    )


def test_a_good_group_does_not_speak_for_a_bad_one():
    run = run_that_predicts(LABELS, [*[toward(3, 1)] * 3, toward(3, 0)], groups=tuple("abcd"))
    verdict = verdict_of(run)
    assert (verdict.level, verdict.caution("a")) == ("fit to grade with", "")
    assert "does not beat a constant guess" in verdict.caution("d")
    assert "worse for 1 of them" in verdict.evidence


@pytest.mark.parametrize("copies", [200, 300])
def test_an_older_run_is_not_judged_on_test_texts_that_it_also_trained_on(copies):
    labels = np.random.default_rng(0).permutation(LABELS)
    run = run_that_predicts(labels, lambda own: np.where(np.arange(300) < copies, own, 3))
    run.documents["key"][600 : 600 + copies] = run.documents["key"][:copies]
    verdict = verdict_of(run)
    assert (verdict.texts, verdict.level) == (300 - copies, "not to be used")
    assert f"copies of {copies} of its test texts" in run_cautions(run, "pearson")[0]


def test_one_caution_names_the_traits_that_it_does_not_hold_for_alike():
    assert joint_caution({"a": "Do not.", "b": "Do not."}) == "Do not."
    assert joint_caution({"a": "Do not.", "b": "", "c": "Do not."}) == "For a, c, do not."
