"""Stored results of any kind as DataFrames."""

import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError, as_path, check_choice
from cap_core.composition import phrase_types
from cap_core.composition.report import (
    pair_rows,
    phrase_rows,
    report_probes,
    report_scores,
)
from cap_core.inside.findings.summary import finding_rows, report_finding
from cap_core.pooling.analysis.report import item_rows, report_sweep
from cap_core.pooling.running_text.report import report_text, window_rows
from cap_core.reports.kinds import open_result
from cap_core.results.folder import MANIFEST, ResultFolder, find_results

_SLICES = {
    "sweep": ("target_in_prompt", "tag", "information", "redundancy", "left_out"),
    "text": (),
    "probe": (*phrase_types.GROUPINGS, "train_share", "phrase"),
    "scores": ("phrase",),
    "finding": (),
}


def report(folder: str | os.PathLike[str], *, by: str | None = None) -> pd.DataFrame:
    """Summarise a result, or every result in a folder, in one row for each setting.

    Args:
        folder: Written by ``sweep`` or ``probe``, or holding such folders.
        by: Gives each setting a row for each value of this. For sweeps, ``target_in_prompt``,
            ``tag`` or a column of your table; ``information`` or ``redundancy``, for those measures
            by layer; or ``left_out``, for the items that were not scored, with the reasons.
            For probes, ``rule``, ``tagged_rule``, ``parent``, ``is_entity``, ``entity``,
            ``length``, ``train_share`` or ``phrase``. For scores, ``phrase``. Results of other
            kinds are passed over.
    """
    results = [open_result(path) for path in find_results(as_path(folder, "folder"))]
    if not results:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a sweep's or probe's folder.")
    kinds = {result.manifest.kind for result in results}
    slices = [(*_SLICES[r.manifest.kind], *getattr(r.manifest, "extras", ())) for r in results]
    if by is not None and kinds == {"text"}:
        raise CapError("A sweep over running text has no slices. Leave --by out.")
    if by is not None:
        check_choice("slice", by, dict.fromkeys(name for own in slices for name in own))
    fitting = (r for r, own in zip(results, slices, strict=True) if by is None or by in own)
    tables = [_report(result, by) for result in fitting]
    if by != "left_out" and not (tables := [table for table in tables if len(table)]):
        fix = "Give the items a column tags" if by == "tag" else "Run sweep with --information"
        raise CapError(f"{folder} has nothing to report by {by}. {fix}.")
    if len(kinds) > 1:  # counts stay whole numbers where the other kind leaves them empty
        tables = [t.astype(dict.fromkeys(t.select_dtypes("integer"), "Int64")) for t in tables]
    return pd.concat(tables, ignore_index=True)


def read_result(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A result's rows: one for each item, window or phrase and setting.

    A sweep's rows carry the item's clean answer too. An item that was not pooled has one row,
    with the setting's columns empty.
    """
    result = open_result(as_path(folder, "folder"))
    result.repeat_warnings(with_name=True)
    rows: dict[str, Callable[..., pd.DataFrame]]
    rows = {
        "sweep": item_rows,
        "text": window_rows,
        "probe": phrase_rows,
        "scores": pair_rows,
        "finding": finding_rows,
    }
    return rows[result.manifest.kind](result)


def _report(result: ResultFolder[Any], by: str | None) -> pd.DataFrame:
    result.repeat_warnings(with_name=True)
    reports: dict[str, Callable[..., pd.DataFrame]]
    reports = {
        "sweep": report_sweep,
        "text": lambda result, _: report_text(result),
        "probe": report_probes,
        "scores": report_scores,
        "finding": report_finding,
    }
    table = reports[result.manifest.kind](result, by)
    table.insert(0, "model", result.manifest.model.name)
    return table.assign(result=result.path.resolve().name)
