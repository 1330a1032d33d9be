"""Spearman's correlation with its interval."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Correlation(NamedTuple):
    rho: float
    low: float
    high: float
    p: float
    n: int


def spearman(x: pd.Series, y: pd.Series) -> Correlation:
    """Over the labels that have both values, with Fisher's 95% interval for independent pairs.

    Undefined, as NaN, for under four pairs or where one side is constant.
    """
    from scipy import stats  # slow to import, and reading a stored correlation does not need it

    pairs = pd.concat([x, y], axis=1, join="inner").dropna()
    if len(pairs) < 4 or (pairs.nunique() < 2).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan, len(pairs))
    found = stats.pearsonr(*pairs.rank().to_numpy().T)
    low, high = found.confidence_interval()
    return Correlation(found.statistic, low, high, found.pvalue, len(pairs))
