import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from cap_core.composition import phrase_types


@pytest.fixture(scope="module")
def scored():
    """Error falls with length, and PPs are the longer phrases. Rule has no effect of its own."""
    generator = np.random.default_rng(0)
    n = 3000
    sentence = generator.integers(0, 200, n)
    is_pp = generator.random(n) < 0.5
    length = np.where(is_pp, generator.integers(3, 9, n), generator.integers(2, 6, n))
    phrases = pd.DataFrame(
        {
            "file": "f",
            "sentence": sentence,
            "start": 1,
            "end": 1 + length,
            "rule": np.where(is_pp, "PP → IN NP", "NP → DT NN"),
            "parent": np.where(is_pp, "PP", "NP"),
            "entity": None,
        }
    )
    errors = generator.uniform(0.5, 1, 200)[sentence] * generator.uniform(0.8, 1, n) / length
    return phrase_types.with_errors(phrase_types.with_groupings(phrases), errors.astype(np.float32))


def test_intervals_are_those_of_statsmodels_clustered_by_sentence(scored):
    for rule, row in phrase_types.group_means(scored, "rule", "error").iterrows():
        own = scored[scored["rule"] == rule]
        fit = sm.OLS(own["error"], np.ones(len(own))).fit(
            cov_type="cluster", cov_kwds={"groups": own["sentence"].to_numpy()}, use_t=True
        )
        assert list(row) == pytest.approx([len(own), fit.params.iloc[0], *fit.conf_int().iloc[0]])


def test_one_sentence_gives_no_interval(scored):
    means = phrase_types.group_means(scored[scored["sentence"] == 0], "rule", "error")
    assert means["mean"].notna().all()
    assert means[["ci_low", "ci_high"]].isna().all(axis=None)


def test_adjusting_removes_a_difference_that_is_only_length(scored):
    noun, preposition = phrase_types.group_means(scored, "parent", "error")["mean"]
    assert noun > 1.4 * preposition
    adjusted = phrase_types.group_means(scored, "parent", "adjusted")["mean"]
    assert list(adjusted) == pytest.approx([1, 1], abs=0.02)


def test_length_correlation_is_spearmans(scored):
    rho, low, high = phrase_types.length_correlation(scored)
    assert rho == pytest.approx(stats.spearmanr(scored["n_words"], 1 - scored["error"]).statistic)
    assert 0.8 < low < rho < high
    assert np.isnan(phrase_types.length_correlation(scored[scored["n_words"] == 2])).all()


def test_bands_of_length():
    bands = phrase_types.length_band(pd.Series([2, 10, 11, 12, 13, 30, 31, 400]))
    assert list(bands) == ["2", "10", "11–12", "11–12", "13–15", "21–30", "31+", "31+"]


def test_a_percentile_is_among_the_nearest_peers_that_are_enough(scored):
    peers = scored.query("rule == 'NP → DT NN' and n_words == 3")["error"]
    kind = {"rule": "NP → DT NN", "parent": "NP", "length": "3"}
    found = phrase_types.rank_among_peers(scored, 0.2, **kind)
    assert (found.n_peers, found.peers) == (len(peers), ("rule", "length"))
    assert found.percentile == pytest.approx((peers > 0.2).mean())
    assert phrase_types.rank_among_peers(scored, 0, **kind | {"rule": "new"}).peers == (
        "parent",
        "length",
    )
    last = phrase_types.rank_among_peers(scored, 1, **kind | {"length": "31+"})
    assert (last.percentile, last.n_peers) == (1 / (len(scored) + 1), len(scored))
