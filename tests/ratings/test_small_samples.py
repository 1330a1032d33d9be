"""A few ratings must not give a confident number."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from cap_core.composition import people_tests
from cap_core.composition.phrase_types import rank_among_peers
from cap_core.ratings.dataset import Dataset, phrase_frame, rating_frame
from cap_core.stats import agreement
from cap_core.stats.correlation import spearman
from cap_core.stats.estimates import mean_of
from cap_core.stats.paired import paired_difference


def compared(idiom_scores, match_scores):
    """People rate each idiom below its match."""
    n = len(idiom_scores)
    rows = [
        (f"{kind} {i}", kind, str(i), f"idiom {i}", i) for kind in ("idiom", "m") for i in range(n)
    ]
    ratings = [(item, "r", 1 if item < n else 3, False, 1, 2) for item in range(2 * n)]
    scores = pd.DataFrame({"item": range(2 * n), "cosine": [*idiom_scores, *match_scores]})
    scores = scores.merge(pd.DataFrame({"probe": ["aff", "w1", "w2"]}), "cross")
    dataset = Dataset("d", phrase_frame(rows), rating_frame(ratings))
    return people_tests.compare(
        dataset, scores.assign(representation="cls", layer=0), ["aff"]
    ).iloc[0]


@pytest.mark.parametrize(("n", "misses"), [(1, 0), (3, 0), (3, 3), (40, 0), (40, 1)])
def test_agreement_from_few_pairs_has_wilsons_interval(n, misses):
    row = compared([0.9] * misses + [0.1] * (n - misses), [0.5] * n)
    expected = proportion_confint(n - misses, n, method="wilson")
    assert (row["idiomaticity_ci_low"], row["idiomaticity_ci_high"]) == pytest.approx(expected)


def test_scores_that_differ_by_rounding_alone_are_not_compared():
    row = compared(1 - 1e-14 * np.arange(12, 24), 1 - 1e-14 * np.arange(12))
    assert row[["spearman", "subphrase", "idiomaticity"]].isna().all()


@pytest.mark.parametrize(
    ("n", "misses", "has_one"), [(3, 0, 0), (19, 4, 0), (60, 0, 0), (20, 4, 1)]
)
def test_alpha_has_an_interval_only_where_a_bootstrap_can_give_one(n, misses, has_one):
    rows = [(i, r, (i + (r == "b" and i < misses)) % 3) for i in range(n) for r in "ab"]
    rows += [(100 + i, "a", i % 3) for i in range(30)]  # rated once, so no evidence
    ratings = pd.DataFrame(rows, columns=["item", "rater", "rating"])
    value, low, high = agreement.alpha_with_interval(ratings)
    assert value > 0
    assert low < value < high if has_one else np.isnan([low, high]).all()


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 4)), min_size=4, max_size=13))
def test_a_correlation_is_never_certain(pairs):
    found = spearman(*(pd.Series(side) for side in zip(*pairs, strict=True)))
    assert not found.p <= 0
    assert np.isnan(found.low) or (found.n >= 10 and found.low < found.rho < found.high)


def test_p_is_never_zero_and_equal_values_have_no_interval():
    assert spearman(pd.Series(range(400)), pd.Series(range(400))).p > 0
    assert paired_difference(pd.Series([1.0] * 4000), pd.Series([0.0] * 4000))[1] > 0
    assert np.isnan(mean_of(pd.Series([0.5] * 3)).low)


@pytest.mark.parametrize(("n", "expected"), [(6, np.nan), (24, 0.96)])
def test_a_percentile_is_no_finer_than_its_peers_can_show(n, expected):
    kind = {"rule": "r", "parent": "p", "length": "2"}
    peers = pd.DataFrame({"error": np.linspace(0.1, 0.2, n), **kind})
    assert rank_among_peers(peers, 0, **kind).percentile == pytest.approx(expected, nan_ok=True)


def test_a_study_without_raters_has_none_of_chips_results(chip, cli, stored_home):
    cli("study", "create", "unrated", "--phrases", "chip")
    status, out, err = cli("chip", "--study", "unrated", "--probes", "aff", "--json")
    assert status == 0, err
    assert "Nobody has rated unrated" in err
    found = [(row["subphrase"], row["subphrase_n"]) for row in json.loads(out)["scores"]]
    assert found == [(None, 0)] * 2


def test_chip_prints_no_p_of_zero(chip, cli):
    out = cli("chip", "--probes", "aff")[1]
    assert "p < 0.0001" in out
    assert "0.0000" not in out
