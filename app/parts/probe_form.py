"""Choose whose scores to look at: a result, a representation, a layer and a probe."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from cap_core.composition.vectors import View
from cap_core.errors import CapError
from cap_core.settings import PROGRAM

from .. import labels
from ..stored_probes import Probed, Scores, probe_results
from .choice import one_of
from .markup import name_skipped


def available_results() -> list[Probed]:
    results, skipped = probe_results()
    name_skipped(skipped)
    if not results:
        raise CapError(f"There are no probe results yet. Make one with “{PROGRAM} probe”.")
    return results


def choose_scores(results: Sequence[Probed], on_change: Callable[[], None] | None = None) -> Scores:
    """Adds its controls to the current row."""
    bound: dict[str, Any] = {"bind": "query-params", "on_change": on_change}
    by_label = {probed.entry.label: probed for probed in results}
    probed = by_label[st.selectbox("Model", list(by_label), key="model", width=270, **bound)]
    settings = probed.manifest.settings
    shown = {name: labels.REPRESENTATIONS[name] for name in settings.representations}
    representation = one_of(
        "Representation", shown, "representation", "avg", size="large", on_change=on_change
    )
    probe = st.selectbox(
        "Probe",
        settings.probes,
        settings.probes.index("aff") if "aff" in settings.probes else 0,
        format_func=labels.PROBES.__getitem__,
        key="probe",
        width=150,
        **bound,
    )
    layer = probed.layers[-1]
    if len(probed.layers) > 1:
        layer = st.select_slider("Layer", probed.layers, layer, key="layer", width=240, **bound)
    return Scores(probed, View(representation, layer), probe)
