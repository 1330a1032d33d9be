"""Spearman's correlation with other variables held constant."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS

from cap_core.stats.correlation import FEWEST_PAIRS
from cap_core.stats.estimates import Estimate


def partial_spearman(x: pd.Series, y: pd.Series, held: pd.DataFrame) -> Estimate:
    """The correlation of ranks once ``held`` is regressed out of both, with Fisher's interval."""
    residuals = [adjusted_ranks(values, held) for values in (x, y)]
    if len(x) < FEWEST_PAIRS or min(part.std() for part in residuals) < 1e-9:
        return Estimate(np.nan, np.nan, np.nan, len(x))
    rho = float(stats.pearsonr(*residuals).statistic)
    margin = stats.norm.ppf(0.975) / np.sqrt(len(x) - 3 - (held.nunique() > 1).sum())
    centre = np.arctanh(rho) if abs(rho) < 1 - 1e-12 else np.nan  # a perfect one has no interval
    return Estimate(rho, np.tanh(centre - margin), np.tanh(centre + margin), len(x))


def adjusted_ranks(values: pd.Series, held: pd.DataFrame) -> pd.Series:
    """The ranks less what ``held`` explains of them. Empty if there are too few values."""
    if len(values) < FEWEST_PAIRS:
        return values.iloc[:0]
    varying = held.loc[values.index, held.nunique() > 1]
    return OLS(values.rank(), varying.rank().assign(constant=1.0)).fit().resid
