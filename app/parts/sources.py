"""Choose whose scores to look at: a result, a representation, a layer and a probe."""

from collections.abc import Callable, Sequence

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.spec.probe import View

from .. import labels
from ..data.probes import ProbeResult, Scores, probe_results
from .choice import one_layer, one_listed, one_of
from .markup import name_skipped


def available_results() -> list[ProbeResult]:
    results, skipped = probe_results()
    name_skipped(skipped)
    if not results:
        raise CapError(f"There are no probe results yet. Make one with “{PROGRAM} probe”.")
    return results


def choose_scores(
    results: Sequence[ProbeResult], on_change: Callable[[], None] | None = None
) -> Scores:
    """Adds its controls to the current row."""
    by_label = {probed.entry.label: probed for probed in results}
    probed = by_label[one_listed("Model", by_label, "model", width=270, on_change=on_change)]
    settings = probed.manifest.settings
    shown = {name: labels.REPRESENTATIONS[name] for name in settings.representations}
    representation = one_of(
        "Representation", shown, "representation", "avg", size="large", on_change=on_change
    )
    probe = one_listed(
        "Probe",
        settings.probes,
        "probe",
        "aff",
        format_func=labels.PROBES.get,
        width=150,
        on_change=on_change,
    )
    layer = one_layer(probed.layers, probed.layers[-1], width=240, on_change=on_change)
    return Scores(probed, View(representation, layer), probe)
