"""A stored sweep tested against its controls, or against another sweep."""

import os

import pandas as pd

from cap_core.base.errors import CapError, as_path, check_choice
from cap_core.base.notices import note
from cap_core.pooling.analysis import controls as comparing
from cap_core.pooling.analysis.findings import findings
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
    against: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Test a sweep's curve against its controls, in one row for each series and layer.

    The table's ``attrs["findings"]`` lists, in plain sentences, what the data support.

    Args:
        folder: Written by ``sweep``, best with ``controls=True``.
        level: The curve's level. By default your own spans, or else the first.
        protocol: The curve's protocol, or ``average``.
        by: ``target_in_prompt``, ``position_0_pooled``, ``last_token_pooled`` or ``spans_differ``.
        against: Another sweep of the same items, in place of the controls.
    """
    if by is not None:
        check_choice("split", by, comparing.SPLITS)
    sweeps = [open_sweep(as_path(path, "folder")) for path in (folder, against) if path is not None]
    settings = sweeps[0].manifest.settings
    level = level or [*settings.controlled, *settings.levels][0]
    for sweep in sweeps:
        if not sweep.has(level, protocol):
            raise CapError(
                f"{sweep.entry.folder.path} has no curve for {level} and {protocol}. "
                "Choose its own with --level and --protocol."
            )
    curve = comparing.SweepCurve(sweeps[0], level, protocol)
    if against:
        other = curve._replace(sweep=sweeps[1]).aligned_with(curve)
        if obstacle := curve.obstacle(other):
            raise CapError(f"{against} {obstacle}. Give one that matches {folder} in this.")
        found = {other.sweep.entry.label: other}
        if other.shift:
            note(
                f"Layer {curve.layers[0]} of {folder} lies as deep as layer "
                f"{curve.layers[0] - other.shift} of {against}, so the two are paired that way."
            )
    else:
        found = _controls_of(curve)
    for each in (curve, *found.values()):
        each.sweep.entry.folder.repeat_warnings()
        if each.sweep.manifest.site_note:
            note(each.sweep.manifest.site_note)
    table = comparing.compare(curve, found, by)
    whole = comparing.compare(curve, found) if by else table
    table.attrs["findings"] = [] if against else [f.text for f in findings(curve, found, whole)]
    return table


def _controls_of(curve: comparing.SweepCurve) -> dict[str, comparing.SweepCurve]:
    found = comparing.find_controls(curve, map(Sweep, list_results(SweepManifest)[0]))
    if missing := comparing.missing_controls(curve, found):
        advice = f"No result has {' or '.join(missing)}. Make one with:\n"
        advice += comparing.command_for_controls(curve)
        if not found:
            raise CapError(advice)
        note(advice)
    return found
