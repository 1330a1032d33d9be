"""Shares and means, with 95% intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

_UPPER = 0.975
_NORMAL_UPPER = 1.959963984540054
"""That quantile of the normal distribution, spelled out because SciPy is slow to import."""
Share = TypeVar("Share", float, pd.Series)


class Estimate(NamedTuple):
    """NaN is undefined."""

    value: float
    low: float
    high: float
    n: int


UNDEFINED = Estimate(np.nan, np.nan, np.nan, 0)


def share_of(outcomes: pd.Series) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's interval."""
    share = float(outcomes.mean())
    return Estimate(share, *wilson(share, len(outcomes)), len(outcomes))


def mean_of(values: pd.Series) -> Estimate:
    """With Student's interval, which equal values do not have."""
    from statsmodels.stats.weightstats import DescrStatsW

    values = values.astype(float)
    if values.nunique() < 2:
        return Estimate(values.mean(), np.nan, np.nan, len(values))
    low, high = DescrStatsW(values).tconfint_mean()
    return Estimate(values.mean(), low, high, len(values))


def holm(p: pd.Series) -> pd.Series:
    """statsmodels' own runs the garbage collector on each call, which stalls a page."""
    known = p.dropna().astype(float).sort_values()
    return (known * np.arange(len(known), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def named(name: str, estimate: Sequence[Any]) -> dict[str, Any]:
    """As columns. ``estimate`` starts with the value and the two ends of its interval."""
    return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), estimate[:3], strict=True))


def from_columns(row: pd.Series, name: str, n: str) -> Estimate:
    """The reverse of ``named``. The count is in the column ``n``."""
    return Estimate(row[name], row[f"{name}_ci_low"], row[f"{name}_ci_high"], int(row[n]))


def wilson(share: Share, n: Any) -> tuple[Share, Share]:
    """``n`` is one count, or one for each share. The share of nothing is NaN."""
    pull = _NORMAL_UPPER**2 / np.maximum(n, 1)
    centre, margin = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    # Rounding can put a bound a hair on the wrong side of a share of 0 or 1.
    return np.clip(low, 0, share), np.clip(high, share, 1)


def student_margin(standard_error: pd.Series, n: pd.Series) -> pd.Series:
    """Undefined for equal values, whose interval would have no width."""
    from scipy.special import stdtrit

    return standard_error.where(standard_error > 1e-12) * stdtrit(n - 1, _UPPER)
