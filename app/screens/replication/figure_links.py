"""The address of the view that shows one of Replication's figures."""

from collections.abc import Mapping

from cap_core.models.layers import layer_at
from cap_core.replication.claims import Figure
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ...data.catalog import result_id
from ...data.curves import curve_id
from ...widgets.links import link

_TYPES = {
    "entities": {"view": "entity"},
    "adjusted entities": {"view": "entity", "adjust": "true"},
    "length": {"view": "length"},
}
_PROBES = {"probes": {}, "cosines": {"measure": "cosine"}, "weights": {"view": "weights"}}


def link_to(figure: Figure, entries: Mapping[str, Entry[Manifest]]) -> str | None:
    """``entries`` are by folder name. None if the figure's result is not among them."""
    if figure.view == "people":
        return "people"
    if not figure.sources or any(source.result not in entries for source in figure.sources):
        return None
    source = figure.sources[0]
    entry = entries[source.result]
    result = result_id(entry)
    if figure.view in _PROBES:
        return link("probes", models=result, **_PROBES[figure.view])
    if figure.view in _TYPES:
        return link("types", model=result, **_TYPES[figure.view])
    if figure.view == "information":
        return link("information", model=result, level=source.level or None)
    if figure.view == "curves":
        return link(
            "curves",
            point="true",
            models=result,
            tasks=entry.task,
            levels=source.level or None,
            protocols=source.protocol,
            layer=layer_at(source.positions[0] / 100, entry.folder.manifest.model.n_layers) or None,
            copied={True: "yes", False: "no", None: None}[source.target_in_prompt],
        )
    # Any other figure compares two curves.
    state: dict[str, object] = {"moved": "true" if figure.view == "moved" else None}
    for key, curve in zip(("first", "second"), figure.sources, strict=False):
        state[key] = curve_id(result_id(entries[curve.result]), curve.level, curve.protocol)
        state[f"{key}_at"] = curve.positions
    return link("controls", view="two", on=entry.task, **state)
