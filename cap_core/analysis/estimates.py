"""Means and paired differences over items, with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit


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
    from statsmodels.stats.weightstats import DescrStatsW

    values = values.astype(float)
    if values.nunique() < 2:
        return Estimate(values.mean(), np.nan, np.nan, len(values))
    low, high = DescrStatsW(values).tconfint_mean()
    return Estimate(values.mean(), low, high, len(values))


def holm(p: pd.Series) -> pd.Series:
    from statsmodels.stats.multitest import multipletests

    known = p.dropna()
    adjusted = multipletests(known, method="holm")[1] if len(known) else []
    return pd.Series(adjusted, known.index, float).reindex(p.index)


def named(name: str, estimate: Sequence[float]) -> dict[str, float]:
    """As columns. ``estimate`` starts with the value and the two ends of its interval."""
    return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), estimate[:3], strict=True))


_UPPER = 0.975


def wilson(share: pd.Series, n: int) -> tuple[pd.Series, pd.Series]:
    if n == 0:
        return share, share
    pull = ndtri(_UPPER) ** 2 / n
    centre, margin = share + pull / 2, (pull * (share * (1 - share) + pull / 4)) ** 0.5
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    # Rounding can put a bound a hair on the wrong side of a share of 0 or 1.
    return low.clip(0, share), high.clip(share, 1)


def student_margin(standard_error: pd.Series, n: pd.Series) -> pd.Series:
    """Undefined for equal values, whose interval would have no width."""
    return standard_error.where(standard_error > 1e-12) * stdtrit(n - 1, _UPPER)
