"""A stored sweep tested against its controls, or against another sweep."""

import os

import pandas as pd

from cap_core.base.errors import CapError, as_path
from cap_core.base.notices import note
from cap_core.pooling.analysis.analysis import Analysis, analyse_curve
from cap_core.pooling.analysis.controls import (
    SweepCurve,
    chosen_curve,
    command_for_controls,
    find_controls,
    missing_controls,
)
from cap_core.pooling.analysis.loaded_sweep import Sweep, open_sweep
from cap_core.pooling.options import AVERAGE
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import list_results


def controls(
    folder: str | os.PathLike[str],
    *,
    level: str | None = None,
    protocol: str = AVERAGE,
    by: str | None = None,
    paired_by: str | None = None,
    against: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Test a sweep's curve against its controls, in one row for each series and layer.

    The table's ``attrs["findings"]`` lists, in plain sentences, what the data support. If the items
    fall into groups, ``attrs["contrasts"]`` lists their differences over all layers, as dicts.

    Args:
        folder: Written by ``sweep``, best with ``controls=True``.
        level: The curve's level. By default your own spans, or else the first.
        protocol: The curve's protocol, or ``average``.
        by: Gives each group its own rows, and tests the groups' difference. A column of your table,
            ``tag``, ``target_in_prompt``, ``position_0_pooled``, ``last_token_pooled`` or
            ``spans_differ``.
        paired_by: A column of your table in which items that belong together have the same value.
            By default, a column that matches the groups one to one.
        against: Another sweep of the same items, in place of the controls.
    """
    curve = chosen_curve(open_sweep(as_path(folder, "folder")), level, protocol)
    found = _controls_of(curve) if against is None else _other_sweep(curve, against)
    analysis = analyse_curve(curve, found, by, paired_by, is_against=against is not None)
    for each in (curve, *found.values()):
        each.sweep.entry.folder.repeat_warnings()
        if each.sweep.manifest.site_note:
            note(each.sweep.manifest.site_note)
    table = (analysis.merged_rows if by is None else analysis.rows).copy()
    if by is None and analysis.groups_differ:
        note(
            f"The groups of {analysis.by} differ, so the findings keep them apart, but the table "
            "merges them. Name that column with --by for each group's rows."
        )
    table.attrs["findings"] = [finding.text for finding in analysis.findings]
    table.attrs["contrasts"] = analysis.contrasts.to_dict("records")
    return table


def analyse(
    folder: str | os.PathLike[str],
    *,
    level: str | None = None,
    protocol: str = AVERAGE,
    by: str | None = None,
    paired_by: str | None = None,
) -> Analysis:
    """As ``controls``, with only the controls that this folder holds, which may be none."""
    curve = chosen_curve(open_sweep(as_path(folder, "folder")), level, protocol)
    return analyse_curve(curve, find_controls(curve, []), by, paired_by)


def _other_sweep(curve: SweepCurve, folder: str | os.PathLike[str]) -> dict[str, SweepCurve]:
    sweep, own_folder = open_sweep(as_path(folder, "folder")), curve.sweep.entry.folder.path
    other = chosen_curve(sweep, curve.level, curve.protocol).aligned_with(curve)
    if obstacle := curve.obstacle(other):
        raise CapError(f"{folder} {obstacle}. Give one that matches {own_folder} in this.")
    if other.shift:
        note(
            f"Layer {curve.layers[0]} of {own_folder} lies as deep as layer "
            f"{curve.layers[0] - other.shift} of {folder}, so the two are paired that way."
        )
    return {sweep.entry.label: other}


def _controls_of(curve: SweepCurve) -> dict[str, SweepCurve]:
    found = find_controls(curve, map(Sweep, list_results(SweepManifest)[0]))
    if missing := missing_controls(curve, found):
        advice = f"No sweep has run the control {' or '.join(map(repr, missing))}. Run one with:\n"
        advice += command_for_controls(curve)
        if not found:
            raise CapError(advice)
        note(advice)
    return found
