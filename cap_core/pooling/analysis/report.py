"""A stored sweep as a summary table, or as a row for each item and setting."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.pooling.analysis.groups import in_order, own_columns, unused_name
from cap_core.pooling.analysis.information import lens_summary, redundancy_summary
from cap_core.pooling.analysis.left_out import why_left_out
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.summary import summarise
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import entry_of
from cap_core.results.folder import ResultFolder
from cap_core.results.tables import SCHEMAS

_MOST_SLICES = 200


def report_sweep(result: ResultFolder[SweepManifest], by: str | None) -> pd.DataFrame:
    """Empty if the result has nothing to slice by."""
    manifest, sweep = result.manifest, Sweep(entry_of(result))
    if manifest.site_note:
        note(f"{manifest.site_note} The column unpooled_blocks puts all sites on one axis.")
    if by == "left_out":
        if not manifest.lists_left_out and manifest.counts.left_out:
            warn(f"{result.path.name} only counts the items left out. {why_left_out(result)[0]}")
        unlisted = SCHEMAS["left_out"].empty_table().to_pandas()
        parts = [result.read("left_out") if manifest.lists_left_out else unlisted]
    elif by in ("information", "redundancy"):
        summary = lens_summary if by == "information" else redundancy_summary
        parts = [summary(sweep)] if manifest.settings.information else []
    else:
        parts = _summaries(sweep, by)
    table = pd.concat(parts or [pd.DataFrame()])
    table.insert(0, "task", manifest.settings.source)
    return table.assign(variant="; ".join(manifest.settings.departures()))


def _summaries(sweep: Sweep, by: str | None) -> list[pd.DataFrame]:
    """That of all the items, or one for each value of ``by``."""
    if by is None:
        return [summarise(sweep.manifest, sweep.items, sweep.pooled)]
    slices: Mapping[Any, pd.DataFrame]
    if by == "tag":
        slices = {tag: sweep.items_with(None, tag) for tag in sweep.tags}
    elif by == "target_in_prompt":
        slices = {value: sweep.items_with(value) for value in (False, True)}
    else:
        slices = _by_own_column(sweep, by)
    if len(slices) > 1 and not sweep.manifest.settings.task:
        note(
            "These rows describe each group, and do not show that the groups differ. To test that "
            "against the controls, run controls with the same --by."
        )
    parts = []
    for value, items in slices.items():
        part = summarise(sweep.manifest, items, sweep.pooled)
        part[unused_name(by, [*part, "model", "task", "variant", "result"])] = value
        parts.append(part)
    return parts


def _by_own_column(sweep: Sweep, name: str) -> dict[str, pd.DataFrame]:
    cells = own_columns(sweep.manifest, sweep.items)[name]
    if (n_values := cells.nunique()) > _MOST_SLICES:
        raise CapError(
            f"The column {name} has {n_values:,} values, and a report takes {_MOST_SLICES}. Group "
            "them in a new column, or take every item's rows from cap_core.read_result."
        )
    return {value: sweep.items[cells.to_numpy() == value] for value in in_order(cells)}


def item_rows(result: ResultFolder[SweepManifest]) -> pd.DataFrame:
    read: Callable[[str], pd.DataFrame] = result.read
    if not result.is_resumable and result.missing_shards():
        read = result.read_unfinished
        warn(
            f"{result.path} is unfinished, and shards differ in prompt length, so these items are "
            f"no fair sample. {result.how_to_finish()}"
        )
    items, pooled = read("items"), read("pooled")
    shared = items.columns.intersection(pooled.columns).drop("item")
    items = items.rename(columns={name: f"clean_{name}" for name in shared})
    nullable = dict.fromkeys(pooled.select_dtypes("int32"), "Int32") | {"correct": "boolean"}
    rows = items.merge(pooled.astype(nullable), "left", on="item")
    if result.manifest.settings.information:
        rows = rows.merge(read("redundancy"), "left", on=["item", "level", "layer"])
        rows = rows.merge(read("lens"), "left", on=["item", "layer"])
    extras = rows.pop("extras")
    for place, name in enumerate(result.manifest.extras):
        rows[unused_name(name, rows.columns)] = extras.str[place]
    return rows
