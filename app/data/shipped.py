"""The shipped results that the overview and the tour are told from, by name."""

from typing import Any

from cap_core.base.errors import CapError
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest
from cap_core.spec.pooling import AVERAGE

from . import sweeps
from .probes import ProbeResult, probe_results

_MISSING = "The shipped result {} is missing or damaged. Install CAP Explorer again."


def sweep(name: str) -> sweeps.StoredSweep:
    for found in sweeps.sweeps()[0]:
        if _is(found.entry, name):
            return found
    raise CapError(_MISSING.format(name))


def probed(name: str) -> ProbeResult:
    for found in probe_results()[0]:
        if _is(found.entry, name):
            return found
    raise CapError(_MISSING.format(name))


def point(
    of: sweeps.StoredSweep, level: str, layer: int, target_in_prompt: bool | None = None
) -> Any:
    """The summary's row for the average of the protocols."""
    summary = sweeps.summary(of, sweeps.Filter(target_in_prompt))
    wanted = (summary["level"] == level) & (summary["layer"] == layer)
    return next(summary[wanted & (summary["protocol"] == AVERAGE)].itertuples())


def _is(entry: Entry[Manifest], name: str) -> bool:
    return entry.shipped and entry.folder.path.name == name
