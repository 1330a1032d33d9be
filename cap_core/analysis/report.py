"""Stored results of any kind as DataFrames."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from cap_core.analysis import probe_report, sweep_report
from cap_core.base.errors import CapError, as_path, check_choice
from cap_core.base.notices import warn
from cap_core.results.folder import MANIFEST, ResultFolder, find_results, open_result


class _Kind(NamedTuple):
    slices: tuple[str, ...]
    report: Callable[[ResultFolder[Any], str | None], pd.DataFrame]
    rows: Callable[[ResultFolder[Any]], pd.DataFrame]


_KINDS = {
    "sweep": _Kind(sweep_report.SLICES, sweep_report.report_sweep, sweep_report.item_rows),
    "probe": _Kind(probe_report.SLICES, probe_report.report_probes, probe_report.phrase_rows),
    "scores": _Kind(
        ("phrase",),
        lambda r, by: probe_report.pair_rows(r) if by else probe_report.report_scores(r, by),
        probe_report.pair_rows,
    ),
}


def report(folder: str | os.PathLike[str], *, by: str | None = None) -> pd.DataFrame:
    """Summarise a result, or every result in a folder, in one row for each setting.

    Args:
        folder: Written by ``sweep`` or ``probe``, or holding such folders.
        by: Gives each setting a row for each value of this. For sweeps, ``target_in_prompt``
            or ``tag``; or ``information`` or ``redundancy``, for those measures by layer.
            For probes, ``rule``, ``tagged_rule``, ``parent``, ``is_entity``, ``entity``,
            ``length``, ``train_share`` or ``phrase``. For scores, ``phrase``. Results of other
            kinds are passed over.
    """
    results = [open_result(path) for path in find_results(as_path(folder, "folder"))]
    if not results:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a sweep's or probe's folder.")
    kinds = {result.manifest.kind for result in results}
    if by is not None:
        slices = (name for kind in sorted(kinds) for name in _KINDS[kind].slices)
        check_choice("slice", by, dict.fromkeys(slices))
    tables = [_report(r, by) for r in results if by is None or by in _KINDS[r.manifest.kind].slices]
    if not (tables := [table for table in tables if len(table)]):
        fix = "Give the items a column tags" if by == "tag" else "Run sweep with --information"
        raise CapError(f"{folder} has nothing to report by {by}. {fix}.")
    if len(kinds) > 1:  # counts stay whole numbers where the other kind leaves them empty
        tables = [t.astype(dict.fromkeys(t.select_dtypes("integer"), "Int64")) for t in tables]
    return pd.concat(tables, ignore_index=True)


def read_result(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A result's rows: one for each item or phrase and setting.

    A sweep's rows carry the item's clean answer too. An item that was not pooled has one row,
    with the setting's columns empty.
    """
    result = open_result(as_path(folder, "folder"))
    _repeat_warnings(result)
    return _KINDS[result.manifest.kind].rows(result)


def _repeat_warnings(result: ResultFolder[Any]) -> None:
    for text in result.manifest.warnings:
        warn(f"{result.path.resolve().name}: {text}")


def _report(result: ResultFolder[Any], by: str | None) -> pd.DataFrame:
    _repeat_warnings(result)
    table = _KINDS[result.manifest.kind].report(result, by)
    table.insert(0, "model", result.manifest.model.name)
    return table.assign(result=result.path.resolve().name)
