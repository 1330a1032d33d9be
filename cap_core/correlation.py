"""Spearman's correlation with its interval."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

_FEW = 7


class Correlation(NamedTuple):
    rho: float
    low: float
    high: float
    p: float
    n: int


def spearman(x: pd.Series, y: pd.Series) -> Correlation:
    """Over the labels that have both values, with Fisher's 95% interval for independent pairs.

    Undefined, as NaN, for under four pairs or where one side is constant. A perfect correlation
    has no interval. For a few pairs, p is exact: the usual approximation would reach 0.
    """
    from scipy import stats  # slow to import, and reading a stored correlation does not need it

    pairs = pd.concat([x, y], axis=1, join="inner").dropna()
    if len(pairs) < 4 or (pairs.nunique() < 2).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan, len(pairs))
    exact = stats.PermutationMethod(math.factorial(_FEW)) if len(pairs) <= _FEW else None
    found = stats.pearsonr(*pairs.rank().to_numpy().T, method=exact)
    perfect = np.isclose(abs(found.statistic), 1, rtol=0, atol=1e-12)
    low, high = (np.nan, np.nan) if perfect else found.confidence_interval()
    return Correlation(found.statistic, low, high, found.pvalue, len(pairs))
