import tracemalloc
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.bootstrap import resampled_scores
from cohpipe.evaluation.metrics import Target, from_sums, measure, metric_names, row_terms
from cohpipe.evaluation.outcomes import Outcomes, seed_scores
from cohpipe.evaluation.significance import Difference, compare_pair, holm, interval, one_sample_p
from tests.evaluation.simulation import (
    TARGET,
    coverage,
    disjoint_folds,
    overlapping_folds,
    simulated_run,
)

pytestmark = pytest.mark.filterwarnings("error")

COLUMNS = [field.name for field in fields(Outcomes) if field.name not in ("targets", "clustered")]


def two_runs(documents=200, folds=5, seeds=(3, 3), noises=(0.6, 0.6)):
    rng = np.random.default_rng(1)
    labels = rng.integers(1, 6, documents).astype(float)
    tested = disjoint_folds(documents, rng, folds)
    return [
        simulated_run(labels, tested, count, rng, noise=noise)
        for count, noise in zip(seeds, noises, strict=True)
    ]


def rows_of(run, rows):
    return replace(run, **{name: getattr(run, name)[rows] for name in COLUMNS})


def repeated(run, times):
    return rows_of(run, np.repeat(np.arange(len(run.seed)), times))


@given(
    st.sampled_from([TARGET, Target("classification", classes=5, ordered=True), Target("ranking")]),
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), min_size=1),
)
def test_weighted_sums_give_the_metric_of_the_repeated_rows(target, rows):
    labels, predictions, weights = np.array(rows, dtype=float).T
    if target.task != "classification":
        predictions = predictions * 1.3 - 1.3
    counts = weights.astype(int)
    expected = measure(target, labels.repeat(counts), predictions.repeat(counts))
    for metric in metric_names(target):
        terms = row_terms(target, metric, labels, predictions)
        value = np.nan if terms is None else from_sums(metric, terms.T @ weights[:, None])[0]
        assert value == pytest.approx(expected[metric], abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("metric", metric_names(TARGET))
def test_the_bootstrap_resamples_the_statistic_that_tables_report(metric):
    run, _ = two_runs()
    group = np.where(run.document < 50, "small", "big").astype(object)
    constant = np.where(run.fold == 0, 3.0, run.prediction)
    run = replace(run, group=group, prediction=constant, targets={"small": TARGET, "big": TARGET})
    [table] = resampled_scores([run], metric, 3, np.random.default_rng(0))
    assert table[:, 0] == pytest.approx(seed_scores(run)[metric])


def test_with_one_seed_the_interval_is_scipys_paired_bootstrap():
    a, b = two_runs(folds=1, seeds=(1, 1), noises=(0.5, 0.7))

    def gap(labels, first, second, axis):
        r_a, r_b = (stats.pearsonr(labels, side, axis=axis).statistic for side in (first, second))
        return r_a - r_b

    np.random.seed(0)  # the keyword for SciPy's generator differs between its versions
    data = (a.label, a.prediction, b.prediction)
    expected = stats.bootstrap(data, gap, paired=True, method="percentile").confidence_interval
    result = compare_pair(a, b, "pearson", resamples=10_000)
    assert result.difference == pytest.approx(gap(*data, axis=0))
    assert result.interval == pytest.approx(tuple(expected), abs=0.003)
    assert result.p_seeds is None


def test_one_runs_interval_is_near_the_binomial_one():
    run, _ = two_runs(documents=1000, folds=1, seeds=(1, 1))
    right = round(1000 * seed_scores(run)["accuracy"][0])
    expected = stats.binomtest(right, 1000).proportion_ci(method="wilson")
    assert interval(run, "accuracy") == pytest.approx(tuple(expected), abs=0.004)


def test_where_only_seeds_differ_the_interval_is_students():
    run, _ = two_runs(seeds=(4, 1))
    offsets = np.array([1.0, 1.2, 1.1, 1.5])
    run = replace(run, prediction=run.label + offsets[run.seed])
    expected = stats.ttest_1samp(offsets, 0).confidence_interval()
    assert interval(run, "rmse", resamples=20_000) == pytest.approx(tuple(expected), abs=0.015)


def test_a_document_counts_once_however_many_folds_or_copies_hold_it():
    run, _ = two_runs(folds=1)
    nine = repeated(run, 9)
    copy = np.arange(len(nine.seed)) % 9
    expected = pytest.approx(interval(run, "qwk"))
    assert interval(replace(nine, fold=copy), "qwk") == expected
    assert interval(replace(nine, document=nine.document * 9 + copy), "qwk") == expected


def test_the_order_of_rows_and_the_numbering_of_units_do_not_matter():
    a, b = two_runs()
    mixed = rows_of(replace(b, unit=-b.unit), np.random.default_rng(0).permutation(len(b.seed)))
    assert compare_pair(a, mixed, "accuracy") == compare_pair(a, b, "accuracy")


def test_the_test_over_seeds_is_scipys():
    a, b = two_runs(seeds=(5, 3))
    expected = stats.ttest_ind(seed_scores(a)["rmse"], seed_scores(b)["rmse"]).pvalue
    assert compare_pair(a, b, "rmse").p_seeds == pytest.approx(expected)


def test_a_real_difference_from_a_one_seed_baseline_is_found():
    result = compare_pair(*two_runs(seeds=(3, 1), noises=(0.4, 0.8)), "pearson")
    assert 0 < result.interval[0] < result.difference < result.interval[1]
    assert result.p_bootstrap == pytest.approx(2 / 2001)


def test_a_difference_in_rmse_is_found_in_any_unit():
    runs = two_runs(noises=(0.4, 0.8))
    tiny = [replace(r, label=r.label * 1e-15, prediction=r.prediction * 1e-15) for r in runs]
    found, expected = (compare_pair(*each, "rmse", resamples=50) for each in (tiny, runs))
    assert found.difference * 1e15 == pytest.approx(expected.difference)
    assert found.p_seeds == pytest.approx(expected.p_seeds)


def test_equal_predictions_do_not_differ():
    run, _ = two_runs(seeds=(1, 1))
    twice = replace(repeated(run, 2), seed=np.arange(400) % 2)
    assert compare_pair(twice, twice, "pearson") == Difference(0, (0, 0), 1, None)


def test_a_constant_baseline_has_no_correlation_to_compare():
    a, b = two_runs()
    constant = replace(b, prediction=np.full(len(b.seed), 3.0))
    assert compare_pair(a, constant, "pearson") == Difference(None, None, None, None)
    assert interval(constant, "pearson") is None
    assert compare_pair(a, constant, "rmse").interval[1] < 0


def test_an_interval_stays_in_the_metrics_range():
    run, _ = two_runs(seeds=(2, 1))
    run = replace(run, prediction=np.where(run.seed == 0, run.label, 3.0))
    assert interval(run, "accuracy") == (0, 1)


def test_mistakes_are_named():
    a, b = two_runs()
    with pytest.raises(CohpipeError, match='Did you mean "pearson"'):
        compare_pair(a, b, "person")
    with pytest.raises(CohpipeError, match="different documents"):
        compare_pair(a, rows_of(b, b.document > 0), "pearson")


@pytest.mark.parametrize(
    ("make_folds", "metric", "seed_effect"),
    [(disjoint_folds, "pearson", 0.1), (overlapping_folds, "accuracy", 0.0)],
)
def test_the_interval_covers_no_difference_about_95_times_in_100(make_folds, metric, seed_effect):
    share = coverage(make_folds, metric, (3, 3), seed_effect, trials=200, resamples=300)
    assert 0.915 <= share <= 0.98


def test_memory_does_not_grow_with_documents_times_resamples():
    run, _ = two_runs(documents=12_100, seeds=(2, 1))
    tracemalloc.start()
    try:
        interval(run, "accuracy")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 12_100 * 2000 * 8 / 3


def test_the_test_against_a_published_figure():
    # t = 2 / (1 / sqrt(3)) with 2 degrees of freedom, where p = 1 - t / sqrt(t^2 + 2)
    assert one_sample_p([1, 2, 3, np.nan], 0) == pytest.approx(1 - (12 / 14) ** 0.5)
    assert one_sample_p([0.5], 0.4) is None
    assert one_sample_p([0.5, 0.5], 0.4) is None


def test_holm_by_hand():
    corrected = holm([0.01, None, 0.04, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, None, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]
    assert holm([]) == []


@given(st.lists(st.floats(0, 1)))
def test_holm_lies_between_no_correction_and_bonferronis(p_values):
    for raw, corrected in zip(p_values, holm(p_values), strict=True):
        assert raw <= corrected <= min(1, raw * len(p_values))
