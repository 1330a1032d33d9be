"""A mean over observations that come in clusters of unequal size, with its 95% interval."""

import pandas as pd

from cap_core.stats.estimates import student_margin


def ratio_of_sums(totals: pd.Series, counts: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Σ totals / Σ counts and the two ends of its interval, for each value of their shared index.

    Each row is one cluster: the total of its observations, and how many they are. The standard
    error is the cluster-robust one of a ratio (Cochran, Sampling Techniques, 1977, section 6.4).
    """
    levels = list(range(totals.index.nlevels))
    total_groups, count_groups = totals.groupby(level=levels), counts.groupby(level=levels)
    ratio = total_groups.sum() / count_groups.sum()
    expected = counts * total_groups.transform("sum") / count_groups.transform("sum")
    residuals = (totals - expected).groupby(level=levels)
    margin = student_margin(residuals.sem() / count_groups.mean(), residuals.count())
    return ratio, ratio - margin, ratio + margin
