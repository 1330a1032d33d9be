"""How far raters agree. ``ratings`` has the columns ``item``, ``rater`` and ``rating``."""

from collections.abc import Collection
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from cap_core.base.arrays import Floats
from cap_core.base.errors import CapError
from cap_core.stats.correlation import spearman

_RESAMPLES, _HALVINGS = 999, 200
_MAX_GROUPS = 3000
MIN_SHARED = 10
_FEWEST_PHRASES = 20
NO_INTERVAL = f"an interval needs {_FEWEST_PHRASES} phrases rated twice, and some disagreement"


class _Reliability:
    """Krippendorff's α. His ordinal α is his interval α on the values' mid-ranks.

    In this form it takes time in proportion to the ratings. The ``krippendorff`` package, which
    is the tests' oracle, builds items × values² cells, too many for a slider's scale.
    """

    def __init__(self, ratings: pd.DataFrame, level: str = "ordinal") -> None:
        ratings = ratings.dropna(subset="rating")
        self.items = pd.factorize(ratings["item"])[0]
        self.raters, self.names = pd.factorize(ratings["rater"])
        self._levels, self._values = pd.factorize(ratings["rating"], sort=True)
        self._level = level

    def alpha(self, keep: np.ndarray | slice = slice(None), copies: Floats | None = None) -> float:
        """Over the ratings to ``keep``, with each item counted ``copies`` times."""
        items, levels = self.items[keep], self._levels[keep]
        sizes = np.bincount(items)[items]
        weights = (sizes > 1) * (1.0 if copies is None else copies[items])
        totals = np.bincount(levels, weights)
        if np.count_nonzero(totals) < 2:
            return np.nan
        n = totals.sum()
        if self._level == "nominal":
            cells = items * len(totals) + levels
            unlike = weights @ ((sizes - np.bincount(cells)[cells]) / np.maximum(sizes - 1, 1))
            return float(1 - unlike * (n - 1) / (n**2 - totals @ totals))
        places = (
            totals.cumsum() - totals / 2 if self._level == "ordinal" else self._values.to_numpy()
        )
        ranks = places[levels]
        within = (ranks - np.bincount(items, ranks)[items] / sizes) ** 2
        observed = weights @ (within * sizes / np.maximum(sizes - 1, 1))
        expected = weights @ (ranks - weights @ ranks / n) ** 2 * n / (n - 1)
        return float(1 - observed / expected)


def alpha(ratings: pd.DataFrame, level: str = "ordinal") -> float:
    """NaN where no phrase has two ratings, or all such ratings are the same."""
    return _Reliability(ratings, level).alpha()


def alpha_with_interval(
    ratings: pd.DataFrame, level: str = "ordinal"
) -> tuple[float, float, float]:
    """With a 95% percentile bootstrap over phrases, which is far too narrow for a few."""
    data = _Reliability(ratings, level)
    value = data.alpha()
    if np.isnan(value) or (np.bincount(data.items) > 1).sum() < _FEWEST_PHRASES:
        return value, np.nan, np.nan
    n = int(data.items.max()) + 1
    generator = np.random.default_rng(0)
    draws = (np.bincount(generator.integers(n, size=n), minlength=n) for _ in range(_RESAMPLES))
    low, high = np.nanquantile([data.alpha(copies=d.astype(float)) for d in draws], [0.025, 0.975])
    return (value, float(low), float(high)) if high - low > 1e-9 else (value, np.nan, np.nan)


def split_half(ratings: pd.DataFrame) -> tuple[float, float, float]:
    """How well the items' means would repeat with as many other raters.

    Each item's ratings are halved at random, and the two halves' means are correlated and stepped
    up by Spearman and Brown's formula. This gives the median of the halvings, and the middle 95%.
    """
    ratings = ratings.dropna(subset="rating")
    ratings = ratings[ratings.duplicated("item", keep=False)]
    items, values = pd.factorize(ratings["item"])[0], ratings["rating"].to_numpy()
    if len(sizes := np.bincount(items)) < MIN_SHARED:
        return np.nan, np.nan, np.nan
    generator, found = np.random.default_rng(0), []
    in_order = np.sort(items)
    places = np.arange(len(items)) - (sizes.cumsum() - sizes)[in_order]
    for _ in range(_HALVINGS):
        shuffled = values[np.argsort(items + generator.random(len(items)))]
        halves = 2 * in_order + (places + generator.integers(2, size=len(sizes))[in_order]) % 2
        means: Floats = (np.bincount(halves, shuffled) / np.bincount(halves)).reshape(-1, 2).T
        if means.std(1).all():
            found.append(np.asarray(np.corrcoef(means))[0, 1])
    if not found:
        return np.nan, np.nan, np.nan
    middle, low, high = (2 * r / max(1 + r, 1e-9) for r in np.quantile(found, [0.5, 0.025, 0.975]))
    return float(middle), float(low), float(high)


def against_the_rest(ratings: pd.DataFrame, excluded: Collection[str] = ()) -> pd.DataFrame:
    """By rater, Spearman's ρ with the mean of the others who rated the same phrases."""
    ratings = ratings.dropna(subset="rating")
    counted = ~ratings["rater"].isin(excluded) * 1.0
    own = pd.DataFrame({"n": counted, "sum": counted * ratings["rating"]})
    others = own.groupby(ratings["item"]).transform("sum") - own
    rest = (others["sum"] / others["n"].replace(0, np.nan)).round(9)  # rounding keeps ties tied
    found = {name: spearman(r["rating"], rest[r.index]) for name, r in ratings.groupby("rater")}
    columns = ["rho", "low", "high", "p", "n"]
    return pd.DataFrame(list(found.values()), list(found), columns).drop(columns="p")


def ceiling(ratings: pd.DataFrame) -> tuple[float, float, float]:
    """What a person reaches against the others: the mean over raters, the lowest and highest.

    Raters count by the phrases that they share, and not at all below ``MIN_SHARED``, so that one
    who left early cannot swing it.
    """
    raters = against_the_rest(ratings).astype(float).dropna(subset="rho")
    raters = raters[raters["n"] >= MIN_SHARED]
    if raters.empty:
        return np.nan, np.nan, np.nan
    rho = raters["rho"]
    return float(np.average(rho, weights=raters["n"])), rho.min(), rho.max()


def agreeing_groups(
    ratings: pd.DataFrame, size: int, level: str = "ordinal", top: int = 5
) -> pd.DataFrame:
    """The paper's pilot step: the groups of ``size`` raters with the highest α.

    Each member must share ``MIN_SHARED`` phrases with the others, as a few can agree by luck.
    Where there are too many groups to try, the least agreeing raters are set aside first.
    """
    data = _Reliability(ratings, level)
    if not 2 <= size <= len(data.names):
        raise CapError(f"A group needs 2 raters or more, and {len(data.names)} have given ratings.")
    rho = against_the_rest(ratings)["rho"].astype(float).reindex(data.names).fillna(-1)
    pool = list(np.argsort(-rho.to_numpy(), kind="stable"))
    while comb(len(pool), size) > _MAX_GROUPS:
        pool.pop()
    rows = []
    for group in combinations(sorted(pool), size):
        keep = np.flatnonzero(np.isin(data.raters, group))
        shared = np.bincount(data.items[keep])[data.items[keep]] > 1
        if np.bincount(data.raters[keep], shared)[list(group)].min() >= MIN_SHARED:
            n_phrases = len(np.unique(data.items[keep][shared]))
            rows.append((sorted(data.names[list(group)]), data.alpha(keep), n_phrases))
    table = pd.DataFrame(rows, columns=["raters", "alpha", "n_phrases"]).dropna()
    if table.empty:
        raise CapError(
            f"No {size} raters share {MIN_SHARED} phrases with varied ratings. "
            "In a pilot, give every rater every phrase."
        )
    return table.nlargest(top, "alpha").reset_index(drop=True)
