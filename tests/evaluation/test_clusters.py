"""Runs trained with --fold-by, whose documents come in clusters."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from cohpipe.evaluation.outcomes import joined, summarise
from cohpipe.evaluation.significance import cautions, compare_pair, interval
from tests.evaluation.simulation import TARGET, cluster_coverage, clustered_run

pytestmark = pytest.mark.filterwarnings("error")


def run_of(clusters, size, folds=5):
    return clustered_run(clusters, size, np.random.default_rng(1), folds)


def test_intervals_cover_95_times_in_100_only_if_they_take_whole_clusters():
    assert 0.92 <= cluster_coverage(20, 10, "rmse", trials=150, resamples=300) <= 0.99
    assert cluster_coverage(20, 10, "rmse", trials=60, resamples=100, by_text=True) < 0.85


def test_the_interval_of_a_share_is_students_over_the_clusters_shares():
    run = run_of(8, 25, folds=1)
    run = replace(run, label=np.clip(np.rint(run.label), 1, 5))
    right = np.clip(np.rint(run.prediction), 1, 5) == run.label
    expected = stats.ttest_1samp(right.reshape(8, 25).mean(axis=1), 0).confidence_interval()
    assert interval(run, "accuracy", resamples=40_000) == pytest.approx(tuple(expected), abs=0.004)


@pytest.mark.parametrize("clusters", [20, 1001])
def test_a_cluster_that_spans_groups_counts_once(clusters):
    run = run_of(clusters, 2)
    copy = replace(run, group=run.group + "b", document=run.document + len(run.document))
    both = replace(joined([run, copy]), targets={"": TARGET, "b": TARGET})
    assert interval(both, "rmse", resamples=200) == pytest.approx(
        interval(run, "rmse", resamples=200)
    )


def test_one_cluster_has_no_interval_and_equal_runs_no_difference():
    assert interval(run_of(1, 30), "rmse") is None
    assert compare_pair(run_of(6, 5), run_of(6, 5), "rmse").interval == (0, 0)


def test_too_few_clusters_are_named():
    [note] = cautions(run_of(19, 10, folds=1), "pearson")
    assert "19 clusters" in note
    many = run_of(40, 10, folds=1)
    assert cautions(many, "pearson") == []
    [note] = cautions(replace(many, unit=np.maximum(many.unit, 20)), "pearson")
    assert "20 clusters of --fold-by, so uneven that they count as 3" in note


def test_a_fold_that_is_scored_too_low_shows_in_the_pooled_figure():
    run = replace(run_of(3, 50, folds=3), clustered=False)
    level = replace(run, prediction=run.label)
    assert cautions(level, "pearson") == []
    low = replace(run, prediction=run.label - 2 * (run.fold == 1))
    pooled = stats.pearsonr(low.label, low.prediction).statistic
    assert summarise(low.pooled())["pearson"]["mean"] == pytest.approx(pooled)
    assert f"1.000 within folds but {pooled:.3f}" in cautions(low, "pearson")[0]
