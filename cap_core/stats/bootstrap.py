"""Intervals by resampling, for measures that have no formula for one."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

_RESAMPLES = 2000


def clustered_interval(
    table: pd.DataFrame | pd.Series, measure: Callable[[Any], Any]
) -> tuple[float, float]:
    """The percentile bootstrap's 95% interval of a measure, which is given the rows as an array.

    Rows with the same label in the index are not independent, so they are drawn together.
    """
    values, clusters = table.to_numpy(), list(table.groupby(level=0).indices.values())

    def of_draw(drawn: Any) -> float:
        return float(measure(values[np.concatenate([clusters[at] for at in drawn])]))

    every = [np.arange(len(clusters))]
    found = stats.bootstrap(every, of_draw, n_resamples=_RESAMPLES, method="percentile", rng=0)
    return found.confidence_interval.low, found.confidence_interval.high
