"""Differences between two shares that were measured on the same, independent items."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.weightstats import DescrStatsW

from cap_core.stats.estimates import UNDEFINED, Estimate, mean_of


def paired_difference(
    first: pd.Series, second: pd.Series, drawn: bool = False
) -> tuple[Estimate, float]:
    """The mean of first − second over the items that both have, for values from 0 to 1, and p.

    The test is the exact sign test, which for 0s and 1s is McNemar's. The interval is Agresti and
    Min's (2005): Wald's after adding half an item to each of the four kinds of pair, so that it
    keeps a width where no item differs.

    A mean over several ``drawn`` spans lies below a single outcome more often than above it, or
    the reverse, even with no effect. The sign test would be wrong then, so p is the interval's.
    """
    differences = (first - second).dropna()
    if differences.empty:
        return UNDEFINED, np.nan
    weights = [*np.ones(len(differences)), 0.5, 0.5, 1]
    padded = DescrStatsW([*differences, 1, -1, 0], weights)
    error = np.sqrt(padded.var / padded.nobs)
    margin = stats.norm.ppf(0.975) * error
    low, high = np.clip([padded.mean - margin, padded.mean + margin], -1, 1)
    if drawn:
        p = 2 * stats.norm.sf(abs(padded.mean) / error)
    else:
        up, down = (differences > 1e-9).sum(), (differences < -1e-9).sum()
        p = stats.binomtest(up, up + down).pvalue if up + down else 1.0
    mean = differences.mean()
    return Estimate(mean, min(low, mean), max(high, mean), len(differences)), max(float(p), 1e-300)


def mean_gap(gaps: pd.Series) -> Estimate:
    """The mean of items' differences of shares, such as their means over layers.

    The interval is Student's, or Agresti and Min's if the gaps take as few values as those of
    single outcomes do.
    """
    gaps = gaps.round(12)
    return mean_of(gaps) if gaps.nunique() > 3 else paired_difference(gaps, 0 * gaps)[0]
