"""A sweep as DataFrames."""

import pandas as pd

from cap_core.analysis.information import lens_summary, redundancy_summary
from cap_core.analysis.sweep_summary import summarise
from cap_core.analysis.sweeps import Sweep
from cap_core.results.catalog import entry_of
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import SweepManifest

SLICES = ("target_in_prompt", "tag", "information", "redundancy")


def report_sweep(result: ResultFolder[SweepManifest], by: str | None) -> pd.DataFrame:
    """Empty if the result has nothing to slice by."""
    manifest, sweep = result.manifest, Sweep(entry_of(result))
    if by in ("information", "redundancy"):
        summary = lens_summary if by == "information" else redundancy_summary
        parts = [summary(sweep)] if manifest.settings.information else []
    else:
        slices: dict[object, pd.DataFrame] = {None: sweep.items}
        if by == "tag":
            slices = {tag: sweep.items_with(None, tag) for tag in sweep.tags}
        elif by:
            slices = {value: sweep.items_with(value) for value in (False, True)}
        parts = [
            summarise(manifest, items, sweep.pooled).assign(**{by: value} if by else {})
            for value, items in slices.items()
        ]
    table = pd.concat(parts or [pd.DataFrame()])
    table.insert(0, "task", manifest.settings.source)
    return table.assign(variant="; ".join(manifest.settings.departures()))


def item_rows(result: ResultFolder[SweepManifest]) -> pd.DataFrame:
    items, pooled = result.read("items"), result.read("pooled")
    shared = items.columns.intersection(pooled.columns).drop("item")
    items = items.rename(columns={name: f"clean_{name}" for name in shared})
    nullable = dict.fromkeys(pooled.select_dtypes("int32"), "Int32") | {"correct": "boolean"}
    rows = items.merge(pooled.astype(nullable), "left", on="item")
    if result.manifest.settings.information:
        rows = rows.merge(result.read("redundancy"), "left", on=["item", "level", "layer"])
        rows = rows.merge(result.read("lens"), "left", on=["item", "layer"])
    return rows
