"""Means and paired differences over items, with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from cap_core.analysis.intervals import wilson


class Estimate(NamedTuple):
    """NaN is undefined."""

    value: float
    low: float
    high: float
    n: int


UNDEFINED = Estimate(np.nan, np.nan, np.nan, 0)


def share_of(outcomes: pd.Series) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's interval."""
    share = pd.Series([outcomes.mean()], dtype=float)
    low, high = wilson(share, len(outcomes))
    return Estimate(share[0], low[0], high[0], len(outcomes))


def mean_of(values: pd.Series) -> Estimate:
    """With Student's interval, which equal values do not have."""
    values = values.astype(float)
    if values.nunique() < 2:
        return Estimate(values.mean(), np.nan, np.nan, len(values))
    low, high = DescrStatsW(values).tconfint_mean()
    return Estimate(values.mean(), low, high, len(values))


def paired_difference(first: pd.Series, second: pd.Series) -> tuple[Estimate, float]:
    """The mean of first − second over the items that both have, for values from 0 to 1, and p.

    The test is the exact sign test, which for 0s and 1s is McNemar's. The interval is Agresti and
    Min's (2005): Wald's after adding half an item to each of the four kinds of pair, so that it
    keeps a width where no item differs.
    """
    differences = (first - second).dropna()
    if differences.empty:
        return UNDEFINED, np.nan
    weights = [*np.ones(len(differences)), 0.5, 0.5, 1]
    padded = DescrStatsW([*differences, 1, -1, 0], weights)
    margin = stats.norm.ppf(0.975) * np.sqrt(padded.var / padded.nobs)
    low, high = np.clip([padded.mean - margin, padded.mean + margin], -1, 1)
    mean, up, down = differences.mean(), (differences > 1e-9).sum(), (differences < -1e-9).sum()
    p = max(float(stats.binomtest(up, up + down).pvalue), 1e-300) if up + down else 1.0
    return Estimate(mean, min(low, mean), max(high, mean), len(differences)), p


def holm(p: pd.Series) -> pd.Series:
    known = p.dropna()
    adjusted = multipletests(known, method="holm")[1] if len(known) else []
    return pd.Series(adjusted, known.index, float).reindex(p.index)


def named(name: str, estimate: Sequence[float]) -> dict[str, float]:
    """As columns. ``estimate`` starts with the value and the two ends of its interval."""
    return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), estimate[:3], strict=True))
