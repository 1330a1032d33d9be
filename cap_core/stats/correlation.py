"""Spearman's correlation with its interval, and how a p-value is written."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

FEWEST_PAIRS = 10
"""Below this, Fisher's interval can exclude 0 where the exact test finds nothing."""


class Correlation(NamedTuple):
    rho: float
    low: float
    high: float
    p: float
    n: int


def spearman(x: pd.Series, y: pd.Series) -> Correlation:
    """Over the labels that have both values, with Fisher's 95% interval for independent pairs.

    Undefined, as NaN, for under four pairs or where one side is constant. Under ``FEWEST_PAIRS``
    there is no interval, and p comes from permutations. A perfect correlation has no interval.
    """
    from scipy import stats  # slow to import, and reading a stored correlation does not need it

    pairs = pd.concat([x, y], axis=1, join="inner").dropna()
    if len(pairs) < 4 or (pairs.nunique() < 2).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan, len(pairs))
    few = len(pairs) < FEWEST_PAIRS
    method = stats.PermutationMethod(math.factorial(7), rng=0) if few else None
    found = stats.pearsonr(*pairs.rank().to_numpy().T, method=method)
    perfect = np.isclose(abs(found.statistic), 1, rtol=0, atol=1e-12)
    low, high = (np.nan, np.nan) if perfect or few else found.confidence_interval()
    rarest = 2 / math.factorial(min(len(pairs), 170))  # the approximation can reach 0
    return Correlation(found.statistic, low, high, max(found.pvalue, rarest), len(pairs))


def spell_p(p: float) -> str:
    return "undefined" if math.isnan(p) else "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"
