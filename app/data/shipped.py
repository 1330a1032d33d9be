"""The shipped results that the overview and the tour are told from, by name."""

from cap_core.base.errors import CapError
from cap_core.pooling.analysis.summary import estimate_in
from cap_core.pooling.options import AVERAGE
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest
from cap_core.stats.estimates import Estimate

from . import sweeps
from .curves import Curve, curves_of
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


def word_curve(name: str) -> Curve:
    """A shipped sweep's words, pooled by the average protocol."""
    return next(c for c in curves_of(sweep(name)) if (c.level, c.protocol) == ("word", AVERAGE))


def at_layer_0(curve: Curve) -> Estimate:
    """The share that survives, of the right answers that had something to pool."""
    return estimate_in(curve.points.set_index("layer").loc[0], "pooled_survival")


def _is(entry: Entry[Manifest], name: str) -> bool:
    return entry.shipped and entry.folder.path.name == name
