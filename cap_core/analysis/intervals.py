"""The two intervals that a layer curve needs.

Written out, because importing scipy.stats would double the wait for the app's first chart. The
tests compare them with SciPy's and statsmodels'.
"""

import pandas as pd
from scipy.special import ndtri, stdtrit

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
