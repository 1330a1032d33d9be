"""Clustered intervals, against SciPy's tests and against simulated data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cap_core.stats.clustered import clustered_difference, clustered_mean, clustered_share


@given(st.integers(2, 12), st.integers(1, 5))
def test_equal_clusters_get_the_t_test_of_their_means(n_clusters, size):
    values = np.random.default_rng(size).normal(size=(n_clusters, size))
    found = clustered_mean(pd.Series(values.ravel()), pd.Series(range(values.size)) // size)
    expected = stats.ttest_1samp(values.mean(axis=1), 0)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert (found.p, found.n_clusters) == pytest.approx((expected.pvalue, n_clusters))


def test_uneven_and_incomplete_pairs_get_the_paired_t_test_of_the_complete_ones():
    generator = np.random.default_rng(0)
    items = pd.DataFrame({"pair": generator.integers(15, size=50), "y": generator.normal(size=50)})
    items["first"] = generator.random(50) < 0.4
    cells = items.pivot_table("y", "pair", "first")
    complete = cells.dropna()
    found = clustered_difference(items["y"], items["first"], items["pair"], paired=True)
    assert found.n_clusters == len(complete) < len(cells)
    assert found.p == pytest.approx(stats.ttest_rel(complete[True], complete[False]).pvalue)


def test_independent_items_get_welchs_standard_error_and_the_smaller_groups_freedom():
    values = pd.Series(np.random.default_rng(0).normal(size=25))
    first = pd.Series(values.index < 6)
    welch = stats.ttest_ind(values[first], values[~first], equal_var=False)
    found = clustered_difference(values, first, pd.Series(values.index))
    assert found.p == pytest.approx(2 * stats.t.sf(abs(welch.statistic), 5))


@pytest.mark.parametrize("share", [0.0, 1.0])
def test_a_share_of_0_or_1_has_the_interval_of_its_clusters(share):
    found = clustered_share(pd.Series([share] * 60), pd.Series(range(60)) // 10)
    expected = stats.binomtest(int(6 * share), 6).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("n_pairs", "is_clear"), [(2, False), (4, False), (6, True)])
def test_all_against_none_takes_as_many_pairs_as_the_sign_test_does(n_pairs, is_clear):
    first = pd.Series([True, False] * n_pairs)
    pairs = pd.Series(first.index // 2)
    found = clustered_difference(first, first, pairs, paired=True, shares=True)
    assert (found.p < 0.05) == is_clear == (stats.binomtest(n_pairs, n_pairs).pvalue < 0.05)
    assert found.low < found.value == pytest.approx(found.high)


def test_a_group_that_lies_in_one_cluster_cannot_be_tested():
    values, clusters = pd.Series([1.0, 2, 3, 7, 8, 9]), pd.Series([0, 0, 0, 1, 2, 3])
    found = clustered_difference(values, clusters == 0, clusters)
    assert found.value == pytest.approx(-6) and np.isnan([found.low, found.high, found.p]).all()


@pytest.mark.parametrize("shares", [False, True])
def test_few_clusters_of_very_different_sizes_seldom_show_a_false_difference(shares):
    generator = np.random.default_rng(0)
    clusters = pd.Series(np.repeat(range(9), [30, 4, 2, 20, 3, 3, 8, 1, 5]))
    false = []
    for _ in range(300):
        values = generator.normal(size=9)[clusters] + generator.normal(size=len(clusters))
        values = pd.Series(values > 1 if shares else values)
        false.append(clustered_difference(values, clusters < 3, clusters, shares=shares).p < 0.05)
    assert np.mean(false) < 0.06
