"""Which kinds of phrase a probe reconstructs badly. Error is cosine distance."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from cap_core.base.arrays import Floats
from cap_core.composition.probes import NO_SPREAD
from cap_core.stats.correlation import spearman
from cap_core.stats.group_means import clustered_means

GROUPINGS = ("rule", "tagged_rule", "parent", "is_entity", "entity", "length")
LENGTHS = (*map(str, range(2, 11)), "11–12", "13–15", "16–20", "21–30", "31+")
"""Bands of length in words, narrow where error changes fast and wide where phrases are few."""
_LENGTH_EDGES = (*range(1, 11), 12, 15, 20, 30, np.inf)
MIN_PEERS = 20


def with_groupings(phrases: pd.DataFrame) -> pd.DataFrame:
    """A stored table of phrases, with the columns that the analyses group by."""
    n_words = phrases["end"] - phrases["start"]
    return phrases.assign(
        n_words=n_words,
        length=length_band(n_words),
        is_entity=phrases["entity"].notna(),
        cluster=phrases.groupby(["file", "sentence"]).ngroup(),
    )


def length_band(n_words: pd.Series) -> pd.Series:
    return pd.cut(n_words, _LENGTH_EDGES, labels=LENGTHS)


def with_errors(described: pd.DataFrame, distances: Floats) -> pd.DataFrame:
    """Adds ``error``, and ``adjusted``: error as a multiple of the mean for its band of length.

    A ratio, not a difference, because the spread of errors shrinks with their mean.
    """
    error = pd.Series(distances, described.index, float)
    typical = error.groupby(described["length"]).transform("mean")
    return described.assign(error=error, adjusted=error / typical.where(typical > NO_SPREAD))


def group_means(scored: pd.DataFrame, grouping: str, measure: str) -> pd.DataFrame:
    """``n``, ``mean``, ``ci_low`` and ``ci_high`` by group.

    A sentence's phrases contain one another, so the sentence is the interval's cluster.
    """
    table = clustered_means(scored[measure], scored[grouping], scored["cluster"])
    return table.assign(ci_low=table["ci_low"].clip(lower=0))


def relative_to_all(means: pd.Series, everything: pd.Series) -> tuple[float, float, float]:
    """A group's mean and interval, as multiples of the mean of all phrases."""
    mean, low, high = means[["mean", "ci_low", "ci_high"]] / everything.mean()
    return mean, low, high


def length_correlation(scored: pd.DataFrame) -> tuple[float, float, float]:
    """Spearman's ρ between words and cosine, with Fisher's interval for independent phrases."""
    if scored["error"].std() < NO_SPREAD:
        return np.nan, np.nan, np.nan
    return spearman(scored["n_words"], -scored["error"])[:3]


class PeerRank(NamedTuple):
    percentile: float
    """The share of its peers that the probe reconstructs less well, ties counting half.

    Undefined among under ``MIN_PEERS``, and never nearer to 0 or 1 than their number can show.
    """
    n_peers: int
    peers: tuple[str, ...]
    """The columns that the peers share with it."""


def rank_among_peers(scored: pd.DataFrame, error: float, **kind: str) -> PeerRank:
    """Rank an error among phrases of the same rule and length, or wider if those are few."""
    for shared in (("rule", "length"), ("parent", "length"), ("length",), ()):
        peers = scored
        for column in reversed(shared):
            peers = peers[peers[column] == kind[column]]
        if len(peers) >= MIN_PEERS:
            break
    n, below = len(peers), stats.percentileofscore(peers["error"], error, kind="mean") / 100
    percentile = np.clip(1 - below, 1 / (n + 1), n / (n + 1)) if n >= MIN_PEERS else np.nan
    return PeerRank(float(percentile), n, shared)
