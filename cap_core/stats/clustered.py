"""Means and differences of items that are not independent, with 95% intervals.

Items that share a pair, a template or a sentence form a *cluster*, and each column of ``clusters``
labels the items in one such way. Every estimate is a least-squares fit of the groups' means, with
statsmodels' cluster-robust variance. That variance is too small where clusters are few, so:

- Residuals are enlarged by their cluster's leverage, which is Bell and McCaffrey's (2002) CR2.
- Student's distribution has one degree of freedom fewer than the smaller group has clusters.
  Clusters of unequal size count as fewer, by Kish's formula.
- Columns that cross add their variances (Cameron, Gelbach and Miller, 2011), and the interval is
  never narrower than that of any one column.

With clusters of equal size in one column, a mean gets the t-test of the clusters' means, and a
paired difference gets the paired t-test. Values and clusters are matched by their index.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import WLS
from statsmodels.stats.sandwich_covariance import cov_cluster

from cap_core.base.arrays import Floats, Indices
from cap_core.stats.estimates import Estimate, wilson

Clusters: TypeAlias = pd.Series | pd.DataFrame
"""The first column is the main unit, such as the pair. No label may be missing."""

_FEW_VALUES = 4
"""Shares that take no more values than this can all agree by chance."""


class Effect(NamedTuple):
    """An estimate, and the two-sided test of whether it is 0. NaN is undefined."""

    value: float
    low: float
    high: float
    n: int
    p: float
    n_clusters: int
    """In the column that has the fewest."""

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high, self.n)


class _Variance(NamedTuple):
    size: float
    degrees_of_freedom: float


class _Fit:
    """The mean of one group, or that of the group numbered 0 less that of the group numbered 1."""

    def __init__(self, values: Floats, groups: Indices, weights: Floats) -> None:
        self.groups = groups
        self.weights = weights / np.bincount(groups, weights)[groups]
        self.design = np.eye(groups.max() + 1)[groups]
        self.contrast = np.array([1.0, -1.0])[: self.design.shape[1]]
        self.fitted = WLS(values, self.design, self.weights).fit()
        self.value = float(self.contrast @ self.fitted.params)

    def shares_of_groups(self, labels: Indices) -> Floats:
        """How much of each group's weight each cluster has, with a row for each cluster."""
        shares = np.zeros((labels.max() + 1, len(self.contrast)))
        np.add.at(shares, (labels, self.groups), self.weights)
        return shares

    def effective_clusters(self, labels: Indices) -> Floats:
        """For each group."""
        concentration: Floats = (self.shares_of_groups(labels) ** 2).sum(axis=0)
        return 1 / concentration

    def variance(self, labels: Indices) -> _Variance:
        """NaN if a group lies in a single cluster."""
        leverage = self.shares_of_groups(labels)[labels, self.groups]
        if leverage.max() > 1 - 1e-9:
            return _Variance(np.nan, np.nan)
        residuals = self.fitted.resid / np.sqrt(1 - leverage)
        scores = self.design * (self.weights * residuals)[:, None]
        sandwich = (scores, self.fitted.normalized_cov_params)
        covariance = cov_cluster(sandwich, labels, use_correction=False)
        size = max(float(self.contrast @ covariance @ self.contrast), 0)
        return _Variance(size, max(self.effective_clusters(labels).min() - 1, 1))


def clustered_mean(values: pd.Series, clusters: Clusters, shares: bool = False) -> Effect:
    """The mean over items. For a paired comparison of two measures, give their difference.

    ``shares`` says that the values are differences of shares, which keep an interval even where
    they are all equal.
    """
    values = values.dropna().astype(float)
    if values.empty:
        return Effect(np.nan, np.nan, np.nan, 0, np.nan, 0)
    fit = _fit_mean(values)
    # One unit that differs each way, much as in Agresti and Min's interval.
    padding = 2 if shares and values.round(9).nunique() <= _FEW_VALUES else 0
    effect = _test(fit, _labels(clusters, values.index, fit), padding)
    return _within(effect, 1) if shares and values.abs().max() <= 1 else effect


def clustered_share(outcomes: pd.Series, clusters: Clusters) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's interval at the effective number of items.

    That number is Korn and Graubard's (1998). Where the outcomes are all equal, nothing shows how
    alike a cluster's items are, so each cluster counts as one item.
    """
    outcomes = outcomes.dropna().astype(float)
    share, n = float(outcomes.mean()), len(outcomes)
    if n < 2:
        return Estimate(share, *wilson(share, n), n)
    fit = _fit_mean(outcomes)
    columns = _labels(clusters, outcomes.index, fit)
    if outcomes.nunique() == 1:
        effective = min(fit.effective_clusters(labels)[0] for labels in columns)
    else:
        margin = np.nanmax([*map(_margin, _variances(fit, columns)), 1e-12])
        effective = n * min((_margin(fit.variance(np.arange(n))) / margin) ** 2, 1)
    if columns[0].max() == 0:
        effective = 1
    return Estimate(share, *wilson(share, effective), n)


def clustered_difference(
    values: pd.Series,
    in_first: pd.Series,
    clusters: Clusters,
    paired: bool = False,
    shares: bool = False,
) -> Effect:
    """The mean of the items that are ``in_first``, less the mean of the others.

    If ``paired``, the first column of ``clusters`` names the pairs, and the groups are compared
    within each. A pair may have any number of items, and every pair counts equally. One that lacks
    a group is left out, since a difference between pairs is what the pairing was meant to remove.
    ``shares`` is as for ``clustered_mean``.
    """
    items = pd.DataFrame({"value": values.dropna().astype(float), "weight": 1.0})
    items["group"] = (~in_first.loc[items.index].astype(bool)).astype(int)
    few_values = items["value"].round(9).nunique() <= _FEW_VALUES
    bound = 1 if items["value"].between(0, 1).all() else 2
    if paired:
        items = _within_pairs(items.assign(pair=pd.DataFrame(clusters).iloc[:, 0]))
    if items["group"].nunique() < 2:
        return Effect(np.nan, np.nan, np.nan, 0, np.nan, 0)
    fit = _Fit(*(items[column].to_numpy() for column in ("value", "group", "weight")))
    effect = _test(fit, _labels(clusters, items.index, fit), padding=int(shares and few_values))
    return _within(effect, bound) if shares else effect


def _fit_mean(values: pd.Series) -> _Fit:
    return _Fit(values.to_numpy(), np.zeros(len(values), dtype=int), np.ones(len(values)))


def _within_pairs(items: pd.DataFrame) -> pd.DataFrame:
    """The complete pairs, less each one's own level, and weighted so that all count equally."""
    items = items[items.groupby("pair")["group"].transform("nunique") == 2]
    weight = 1 / items.groupby(["pair", "group"])["value"].transform("size")
    level = (items["value"] * weight).groupby(items["pair"]).transform("sum") / 2
    return items.assign(value=items["value"] - level, weight=weight)


def _labels(clusters: Clusters, items: pd.Index, fit: _Fit) -> list[Indices]:
    """Each column as numbers. One that is constant in every group says nothing, and is dropped."""
    table = pd.DataFrame(clusters).loc[items]
    main, *others = (pd.factorize(column)[0] for _, column in table.items())
    return [main, *(each for each in others if fit.effective_clusters(each).max() > 1 + 1e-9)]


def _variances(fit: _Fit, columns: list[Indices]) -> list[_Variance]:
    """That of each column alone, and then that of all together, by Satterthwaite's formula."""
    main, *others = columns
    alone = [fit.variance(labels) for labels in columns]
    parts = alone[:1]
    for labels, own in zip(others, alone[1:], strict=True):
        in_both = fit.variance(pd.factorize(main * (labels.max() + 1) + labels)[0])
        parts.append(own._replace(size=max(own.size - in_both.size, 0)))
    total = sum(part.size for part in parts)
    if not total > 0:
        return alone
    spread = sum(part.size**2 / part.degrees_of_freedom for part in parts)
    return [*alone, _Variance(total, min(total**2 / spread, alone[0].degrees_of_freedom))]


def _margin(variance: _Variance) -> float:
    return float(np.sqrt(variance.size) * stats.t.ppf(0.975, variance.degrees_of_freedom))


def _test(fit: _Fit, columns: list[Indices], padding: int) -> Effect:
    """``padding`` is how many more units of each group are imagined to differ by a whole point."""
    variances = _variances(fit, columns)
    added = padding * float((1 / fit.effective_clusters(columns[0]) ** 2).sum())
    variances[0] = variances[0]._replace(size=variances[0].size + added)
    sizes, degrees = np.array(variances).T
    n, n_clusters = len(fit.groups), min(int(labels.max()) + 1 for labels in columns)
    if not sizes.max() > 1e-20:  # undefined, or all values are equal
        return Effect(fit.value, np.nan, np.nan, n, np.nan, n_clusters)
    errors = np.sqrt(sizes).clip(min=1e-10)
    margin = float((errors * stats.t.ppf(0.975, degrees)).max())
    p = max(float(2 * stats.t.sf(abs(fit.value) / errors, degrees).max()), 1e-300)
    return Effect(fit.value, fit.value - margin, fit.value + margin, n, p, n_clusters)


def _within(effect: Effect, bound: float) -> Effect:
    low, high = np.clip([effect.low, effect.high], -bound, bound)
    return effect._replace(low=float(low), high=float(high))
