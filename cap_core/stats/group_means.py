"""The means of thousands of groups at once, where observations come in clusters."""

import numpy as np
import pandas as pd

from cap_core.stats.estimates import student_margin


def clustered_means(values: pd.Series, groups: pd.Series, clusters: pd.Series) -> pd.DataFrame:
    """``n``, ``mean``, ``ci_low`` and ``ci_high`` for each group.

    The 95% interval is Student's with cluster-robust errors, and NaN for one cluster or for equal
    values. statsmodels gives the same, and is the tests' oracle, but fits each group on its own.
    """
    grouped = values.groupby(groups, observed=True)
    table = grouped.agg(n="size", mean="mean")
    residuals = values - grouped.transform("mean")
    cluster_sums = residuals.groupby([groups, clusters], observed=True).sum()
    squares = (cluster_sums**2).groupby(level=0, observed=True)
    n_clusters = squares.size().where(squares.size() > 1)
    standard_error = np.sqrt(squares.sum() * n_clusters / (n_clusters - 1)) / table["n"]
    margin = student_margin(standard_error, n_clusters)
    return table.assign(ci_low=table["mean"] - margin, ci_high=table["mean"] + margin)
