"""The statistics of `score --by`, against SciPy and against simulated systems."""

import numpy as np
import pytest
from scipy import stats

from cohpipe.evaluation.sameness import is_template
from cohpipe.evaluation.systems import Tally, compare_systems
from cohpipe.reports.systems import Standing
from tests.evaluation.systems_simulation import rates

RNG = np.random.default_rng(0)
HARD = RNG.uniform(0.4, 0.8, 30)
A, B, C = (HARD + shift + RNG.normal(0, 0.03, 30) for shift in (0.05, 0.02, 0))
PROMPTS = [f"p{at}" for at in range(30)]


def compared(scores, *, paired=True, words=None, **options):
    """A score of None is an unscored answer, and NaN is no answer."""
    rows = [
        (name, PROMPTS[at % 30] if paired else None, score, words[name][at] if words else 50)
        for name, own in scores.items()
        for at, score in enumerate(own)
        if score is None or not np.isnan(score)
    ]
    tallies = [Tally(s, {"order": s}, n, 4, {"repeat": name == "b"}) for name, _, s, n in rows]
    return compare_systems([r[0] for r in rows], [r[1] for r in rows], tallies, **options)


@pytest.mark.parametrize("paired", [True, False])
def test_two_systems_get_students_intervals_and_test(paired):
    (a, b), [gap] = compared({"b": B, "a": A}, paired=paired)
    test = stats.ttest_rel(A, B) if paired else stats.ttest_ind(A, B, equal_var=False)
    assert (a.name, a.mean) == ("a", pytest.approx(A.mean()))
    assert a.interval == pytest.approx(tuple(stats.ttest_1samp(A, 0).confidence_interval()))
    assert gap.interval == pytest.approx(tuple(test.confidence_interval()))
    assert gap.p == pytest.approx(test.pvalue)
    assert gap.better == ("a" if paired else None)
    assert (a.faults, b.faults) == ({"repeat": 0}, {"repeat": 25})


def test_p_is_corrected_for_every_pair_or_only_for_those_of_the_baseline():
    least = stats.ttest_rel(A, C).pvalue
    every = compared({"a": A, "b": B, "c": C})[1]
    gated = compared({"a": A, "b": B, "c": C}, baseline="a")[1]
    assert min(each.p for each in every) / least == pytest.approx(3)
    assert min(each.p for each in gated) / least == pytest.approx(2)
    assert [(each.a, each.b, each.better) for each in gated] == [("b", "a", "a"), ("c", "a", "a")]


def test_copies_of_the_answers_to_a_prompt_make_nothing_surer():
    [once], [thrice] = (compared({"a": np.tile(A, n), "b": np.tile(B, n)})[1] for n in (1, 3))
    assert thrice.interval == pytest.approx(once.interval)


def test_missing_pairs_are_counted_and_left_out():
    (_, b), [gap] = compared({"a": A, "b": [np.nan] * 4 + [None] + list(B[5:])})
    assert (b.texts, b.missing, b.unscored, gap.pairs, gap.missing) == (26, 4, 1, 25, 5)
    assert gap.difference == pytest.approx((A - B)[5:].mean())


def test_a_system_cannot_win_by_saying_little_where_it_would_do_badly():
    shy = [score if hard > 0.6 else None for score, hard in zip(A, HARD, strict=True)]
    systems, [gap] = compared({"shy": shy, "plain": C})
    assert systems[1].mean > systems[0].mean
    assert (systems[0].name, gap.better) == ("plain", "plain")
    assert "once answers with no score count as 0" in Standing(systems, [gap], None, {}).verdict


@pytest.mark.parametrize("real", [0, 0.1])
def test_a_difference_that_length_explains_is_doubted(real):
    rng = np.random.default_rng(1)
    words = {"a": rng.integers(60, 200, 30), "b": rng.integers(30, 100, 30)}
    scores = {name: 0.15 * np.log(own) + rng.normal(0, 0.01, 30) for name, own in words.items()}
    systems, [gap] = compared({**scores, "a": scores["a"] + real}, words=words)
    assert gap.at_equal_length.difference == pytest.approx(real, abs=0.015)
    assert gap.length_alone == (not real)
    assert ("could be one of length" in Standing(systems, [gap], None, {}).verdict) == (not real)


def test_a_template_is_seen_with_its_subject_filled_in_and_cannot_win():
    subjects = ["bread", "tides", "tax law", "owls", "chess", "rust"]
    stock = "What a good question about {}. There is much to weigh here, so do ask an expert."
    assert is_template([stock.format(each) for each in subjects])
    assert not is_template([f"Good question. {each} " * 2 + f"is {each}." for each in subjects])
    systems, [gap] = compared({"a": A, "b": C}, templates={"a"})
    assert ([each.name for each in systems], gap.better) == (["b", "a"], None)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_intervals_cover_the_truth_when_systems_are_equal(missing):
    means, gaps, misled = rates(700, prompts=30, missing=missing)
    assert 0.93 <= means <= 0.97
    assert 0.93 <= gaps <= 0.97
    assert misled < 0.07
