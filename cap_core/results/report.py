"""Stored results as DataFrames."""

import os
from pathlib import Path

import pandas as pd

from cap_core.errors import CapError, check_choice
from cap_core.results.folder import MANIFEST, ResultFolder, find_results, open_result
from cap_core.results.summary import summarise

SLICES = ("target_in_prompt",)


def report(folder: str | os.PathLike[str], *, by: str | None = None) -> pd.DataFrame:
    """Summarise a result, or every result in a folder, in one row for each setting.

    Args:
        folder: Written by a sweep, or holding such folders.
        by: ``target_in_prompt`` gives each setting a row for either value of that flag.
    """
    if by is not None:
        check_choice("slice", by, SLICES)
    paths = find_results(Path(folder))
    if not paths:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a folder that a sweep wrote.")
    return pd.concat([_report(open_result(path), by) for path in paths], ignore_index=True)


def read_result(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A result's rows: one for each pooled item and setting, beside the item's clean answer.

    An item that was not pooled has one row, with the setting's columns empty.
    """
    result = open_result(Path(folder))
    items, pooled = result.read("items"), result.read("pooled")
    shared = items.columns.intersection(pooled.columns).drop("item")
    items = items.rename(columns={name: f"clean_{name}" for name in shared})
    nullable = dict.fromkeys(pooled.select_dtypes("int32"), "Int32") | {"correct": "boolean"}
    return items.merge(pooled.astype(nullable), "left", on="item")


def _report(result: ResultFolder, by: str | None) -> pd.DataFrame:
    manifest = result.manifest
    items, pooled = result.read("items"), result.read("pooled")
    if by is None:
        table = summarise(manifest, items, pooled)
    else:
        table = pd.concat(
            summarise(manifest, items[items[by] == value], pooled).assign(**{by: value})
            for value in (False, True)
        )
    table.insert(0, "model", manifest.model.name)
    table.insert(1, "task", manifest.settings.source)
    return table.assign(result=result.path.resolve().name)
