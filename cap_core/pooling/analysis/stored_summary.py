"""A sweep's summary as it is stored with the result, so that a page need not read its rows."""

from typing import NamedTuple

import pandas as pd

from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.summary import summarise
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import entry_of
from cap_core.results.folder import ResultFolder
from cap_core.results.summaries import Basis, Summary, keep_summary, read_summary

_BASIS = Basis(("items", "pooled"), method=2)
"""Raise ``method`` whenever ``summarise`` changes, so that older summaries are passed over."""
_SLICES = {"all": None, "target_in_prompt": True, "target_not_in_prompt": False}


class SweepSummary(NamedTuple):
    by_copying: dict[bool | None, pd.DataFrame]
    """What ``summarise`` gives for each value of ``target_in_prompt``. None is for all items."""
    tags: list[str]


def stored_summary(folder: ResultFolder[SweepManifest]) -> SweepSummary | None:
    """None if the rows have to be summarised afresh."""
    if (found := read_summary(folder, _BASIS)) is None:
        return None
    slices, rows = found.rows["items"].to_numpy(), found.rows.drop(columns="items")
    tables = {v: rows[slices == name].reset_index(drop=True) for name, v in _SLICES.items()}
    return SweepSummary(tables, found.facts["tags"])


def store_summary(folder: ResultFolder[SweepManifest]) -> None:
    keep_summary(folder, _BASIS, lambda: _compute(Sweep(entry_of(folder))))


def _compute(sweep: Sweep) -> Summary:
    whole, tables = summarise(sweep.manifest, sweep.items, sweep.pooled), {}
    for name, value in _SLICES.items():
        items = sweep.items_with(value)
        is_whole = len(items) == len(sweep.items)
        tables[name] = whole if is_whole else summarise(sweep.manifest, items, sweep.pooled)
    return Summary(pd.concat(tables, names=["items"]).reset_index("items"), {"tags": sweep.tags})
