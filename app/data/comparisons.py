"""Paired tests and measures of information. Apart from the curves, as scipy.stats loads slowly."""

import pandas as pd

from cap_core.pooling.analysis import information
from cap_core.pooling.analysis.analysis import Analysis, analyse_curve
from cap_core.pooling.analysis.controls import SweepCurve
from cap_core.stats.estimates import Estimate

from .cache import cached
from .sweeps import StoredSweep


@cached(128, "Pairing the items…")
def analysis(
    curve: SweepCurve,
    controls: dict[str, SweepCurve],
    by: str | None = None,
    paired_by: str | None = None,
    is_against: bool = False,
) -> Analysis:
    found = analyse_curve(curve, controls, by, paired_by, is_against)
    _ = found.rows, found.findings  # worked out now, while the spinner shows
    return found


@cached(64, "Summarising the measures…")
def lens(sweep: StoredSweep) -> pd.DataFrame:
    return information.lens_summary(sweep)


@cached(64, "Summarising the measures…")
def redundancy(sweep: StoredSweep) -> pd.DataFrame:
    return information.redundancy_summary(sweep)


@cached(128, "Summarising the measures…")
def late_gain(sweep: StoredSweep, from_zero: bool) -> Estimate:
    return information.late_gain(sweep, from_zero)


@cached(128, "Summarising the measures…")
def overall_safety(sweep: StoredSweep, level: str) -> Estimate:
    return information.overall_safety(sweep, level)
