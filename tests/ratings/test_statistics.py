from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cap_core import CapError
from cap_core.composition import people_tests
from cap_core.ratings.dataset import Dataset, phrase_frame, rating_frame
from cap_core.stats import agreement
from cap_core.stats.correlation import spearman


def long(grid):
    table = pd.DataFrame(grid, dtype=float).rename(index="r{}".format)
    return table.rename_axis(index="rater", columns="item").stack().rename("rating").reset_index()


def simulated(noises, n=200):
    generator = np.random.default_rng(0)
    truth = generator.normal(size=n)
    return np.array(
        [np.digitize(truth + generator.normal(0, s, n), [-0.5, 0.5]) + 1 for s in noises]
    )


@given(
    st.lists(
        st.lists(st.sampled_from([np.nan, -0.5, 1, 2, 7]), min_size=6, max_size=6),
        min_size=2,
        max_size=5,
    )
)
def test_alpha_is_the_krippendorff_packages(grid):
    grid = np.array(grid)
    paired = grid[:, (~np.isnan(grid)).sum(0) > 1]
    if len(np.unique(paired[~np.isnan(paired)])) < 2:
        assert np.isnan(agreement.alpha(long(grid)))
    else:
        expected = krippendorff.alpha(grid, level_of_measurement="ordinal")
        assert agreement.alpha(long(grid)) == pytest.approx(expected, abs=1e-9)


def test_the_interval_is_near_scipys_bootstrap_of_the_package():
    grid = simulated([0.5] * 3, 80)
    expected = stats.bootstrap(
        (np.arange(80),),
        lambda items: krippendorff.alpha(grid[:, items], level_of_measurement="ordinal"),
        n_resamples=999,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert agreement.alpha_with_interval(long(grid))[1:] == pytest.approx(expected, abs=0.02)


def test_each_rater_is_set_against_the_others_who_count():
    grid = simulated([0.3, 0.3, 0.3, 9])
    found = agreement.against_the_rest(long(grid), excluded={"r3"})["rho"]
    assert found["r0"] == pytest.approx(stats.spearmanr(grid[0], grid[1:3].mean(0)).statistic)
    assert found["r3"] == pytest.approx(stats.spearmanr(grid[3], grid[:3].mean(0)).statistic)


def test_a_rater_who_left_early_does_not_swing_the_ceiling():
    grid = simulated([0.4] * 4).astype(float)
    grid[3] = np.where(np.arange(200) < 6, 4 - grid[3], np.nan)
    assert agreement.ceiling(long(grid)) == pytest.approx(
        agreement.ceiling(long(grid[:3])), abs=0.02
    )


@pytest.mark.parametrize("n_careless", [3, 40])
def test_the_pilot_finds_the_careful_raters(n_careless):
    grid = simulated([3] * n_careless + [0.2] * 3, 60)
    best = agreement.agreeing_groups(long(grid), 3).iloc[0]
    assert best["raters"] == [f"r{n_careless + n}" for n in range(3)]
    assert best["alpha"] == pytest.approx(
        krippendorff.alpha(grid[-3:], level_of_measurement="ordinal")
    )
    with pytest.raises(CapError, match="share 10 phrases"):
        agreement.agreeing_groups(long(grid[:4, :5]), 3)


def test_the_papers_tests_worked_out_by_hand():
    texts = ["a b", "c d", "e f", "g h", "i j", "k l"]
    idioms = ["a b", "A b", "a b", None, "g h", "g h"]
    phrases = phrase_frame(
        [(t, t[0], t[2], i, n) for n, (t, i) in enumerate(zip(texts, idioms, strict=True))]
    )
    answers = [(1, 3, 1), (3, 1, 3), (1, 2, 2), (2, None, None), (3, 1, 2), (3, None, None)]
    ratings = rating_frame([(n, "r", a, False, b, c) for n, (a, b, c) in enumerate(answers)])
    dataset = Dataset("d", phrases, ratings, closer={"g h": "left", "e f": "left", "a b": "right"})
    cosines = {
        "aff": [0.2, 0.9, 0.1, 0.5, 0.6, 0.4],
        "w1": [0.9, 0.9, 0, 0.9, 0, 0],
        "w2": [0.5] * 6,
    }
    scores = pd.DataFrame(cosines).rename_axis(index="item", columns="probe").stack()
    scores = scores.rename("cosine").reset_index().assign(representation="avg", layer=1)

    table = people_tests.compare(dataset, scores, ["aff", "w1"])
    row = table.iloc[0]
    expected = stats.spearmanr(cosines["aff"], ratings["rating"])
    orders = [stats.spearmanr(o, ratings["rating"])[0] for o in permutations(cosines["aff"])]
    exact = 2 * np.mean(np.array(orders) >= expected.statistic - 1e-9)
    assert (row["spearman"], row["p"]) == pytest.approx((expected.statistic, exact))
    assert row["p_holm"] == pytest.approx(2 * exact)
    # Rated: items 0, 1 and 4, of which the model misses 1. Published: item 3. Item 2 is a tie.
    assert (row["subphrase"], row["subphrase_n"], row["subphrase_n_published"]) == (3 / 4, 4, 1)
    # People put the idiom lower in three pairs, and the model in the first two of them.
    assert (row["idiomaticity"], row["idiomaticity_n"]) == (pytest.approx(2 / 3), 3)
    assert row["frequency_spearman"] == pytest.approx(stats.spearmanr(cosines["aff"], range(6))[0])
    assert np.isnan(row["length_spearman"])


def test_a_perfect_correlation_of_four_pairs_is_not_certain():
    found = spearman(pd.Series([1, 2, 3, 4]), pd.Series([2, 4, 6, 9]))
    assert (found.rho, found.p) == pytest.approx((1, 2 / 24))  # 2 of the 24 orders are as extreme
    assert pd.isna([found.low, found.high]).all()
