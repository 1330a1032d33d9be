"""Paired tests and measures of information. Apart from the curves, as scipy.stats loads slowly."""

import pandas as pd

from cap_core.pooling.analysis import controls, information
from cap_core.pooling.analysis.findings import Finding
from cap_core.pooling.analysis.findings import findings as say_findings
from cap_core.stats.estimates import Estimate

from .cache import cached
from .sweeps import StoredSweep


@cached(128, "Pairing the items…")
def compare(
    curve: controls.SweepCurve, others: list[tuple[str, controls.SweepCurve]], split: str | None
) -> pd.DataFrame:
    return controls.compare(curve, dict(others), split)


@cached(128, "Pairing the items…")
def findings(
    curve: controls.SweepCurve, others: list[tuple[str, controls.SweepCurve]]
) -> list[Finding]:
    return say_findings(curve, dict(others), compare(curve, others, None))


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
