"""The ``controls`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cap_core.base.errors import CapError, check_choice

from . import options
from .terminal import print_table, say


def controls(
    folder: Annotated[Path, Argument(help="A sweep's result.")],
    level: Annotated[str | None, Option(help="The curve's level. By default the first.")] = None,
    protocol: Annotated[str, Option(help="The curve's protocol, or average.")] = "average",
    by: Annotated[
        str | None, Option(help="target_in_prompt, position_0_pooled or spans_differ.")
    ] = None,
    against: Annotated[
        Path | None, Option(help="Another sweep of the same items, in place of the controls.")
    ] = None,
    latex: options.Latex = False,
) -> None:
    """Test a curve against random spans and last-token pooling, item by item."""
    from cap_core.analysis import controls as comparing
    from cap_core.analysis.sweeps import Sweep, open_sweep
    from cap_core.results.catalog import list_results
    from cap_core.results.manifest import SweepManifest

    if by is not None:
        check_choice("split", by, comparing.SPLITS)
    sweeps = [open_sweep(path) for path in (folder, against) if path]
    level = level or sweeps[0].manifest.settings.levels[0]
    for sweep in sweeps:
        if not sweep.has(level, protocol):
            raise CapError(
                f"{sweep.entry.folder.path} has no curve for {level} and {protocol}. "
                "Choose its own with --level and --protocol."
            )
    curve = comparing.SweepCurve(sweeps[0], level, protocol)
    if against:
        other = curve._replace(sweep=sweeps[1])
        if obstacle := curve.obstacle(other):
            raise CapError(f"{against} {obstacle}. Give one that matches {folder} in this.")
        found = {other.sweep.entry.label: other}
    else:
        found = comparing.find_controls(curve, map(Sweep, list_results(SweepManifest)[0]))
        if missing := comparing.wanted_controls(curve).keys() - found.keys():
            advice = f"No result has {' or '.join(sorted(missing))}. Make one with:\n"
            advice += comparing.command_for_controls(curve)
            if not found:
                raise CapError(advice)
            say(advice)
    for each in (curve, *found.values()):
        each.sweep.entry.folder.repeat_warnings()
    print_table(comparing.compare(curve, found, by), latex)
