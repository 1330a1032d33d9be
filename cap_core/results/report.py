"""Stored results of either kind as DataFrames."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from cap_core.errors import CapError, check_choice
from cap_core.results import probe_report, sweep_report
from cap_core.results.folder import MANIFEST, ResultFolder, find_results, open_result

_SLICES = {"sweep": sweep_report.SLICES, "probe": probe_report.SLICES}
_REPORTS = {"sweep": sweep_report.report_sweep, "probe": probe_report.report_probes}
_ROWS = {"sweep": sweep_report.item_rows, "probe": probe_report.phrase_rows}


def report(folder: str | os.PathLike[str], *, by: str | None = None) -> pd.DataFrame:
    """Summarise a result, or every result in a folder, in one row for each setting.

    Args:
        folder: Written by ``sweep`` or ``probe``, or holding such folders.
        by: Gives each setting a row for each value of this. For sweeps, ``target_in_prompt``.
            For probes, ``rule``, ``tagged_rule``, ``parent``, ``is_entity``, ``entity``,
            ``length``, ``train_share`` or ``phrase``. Results of the other kind are passed over.
    """
    results = [open_result(path) for path in find_results(Path(folder))]
    if not results:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a sweep's or probe's folder.")
    kinds = {result.manifest.kind for result in results}
    if by is not None:
        check_choice("slice", by, [name for kind in sorted(kinds) for name in _SLICES[kind]])
    tables = [_report(r, by) for r in results if by is None or by in _SLICES[r.manifest.kind]]
    if len(kinds) > 1:  # counts stay whole numbers where the other kind leaves them empty
        tables = [t.astype(dict.fromkeys(t.select_dtypes("integer"), "Int64")) for t in tables]
    return pd.concat(tables, ignore_index=True)


def read_result(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A result's rows: one for each item or phrase and setting.

    A sweep's rows carry the item's clean answer too. An item that was not pooled has one row,
    with the setting's columns empty.
    """
    result = open_result(Path(folder))
    return _ROWS[result.manifest.kind](result)


def _report(result: ResultFolder[Any], by: str | None) -> pd.DataFrame:
    table = _REPORTS[result.manifest.kind](result, by)
    table.insert(0, "model", result.manifest.model.name)
    return table.assign(result=result.path.resolve().name)
