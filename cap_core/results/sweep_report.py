"""A sweep as DataFrames."""

import pandas as pd

from cap_core.results.folder import ResultFolder
from cap_core.results.sweep_manifest import SweepManifest
from cap_core.results.sweep_summary import summarise

SLICES = ("target_in_prompt",)


def report_sweep(result: ResultFolder[SweepManifest], by: str | None) -> pd.DataFrame:
    manifest = result.manifest
    items, pooled = result.read("items"), result.read("pooled")
    if by is None:
        table = summarise(manifest, items, pooled)
    else:
        table = pd.concat(
            summarise(manifest, items[items[by] == value], pooled).assign(**{by: value})
            for value in (False, True)
        )
    table.insert(0, "task", manifest.settings.source)
    return table


def item_rows(result: ResultFolder[SweepManifest]) -> pd.DataFrame:
    items, pooled = result.read("items"), result.read("pooled")
    shared = items.columns.intersection(pooled.columns).drop("item")
    items = items.rename(columns={name: f"clean_{name}" for name in shared})
    nullable = dict.fromkeys(pooled.select_dtypes("int32"), "Int32") | {"correct": "boolean"}
    return items.merge(pooled.astype(nullable), "left", on="item")
