"""The address of the view that shows one of Replication's figures."""

from collections.abc import Mapping

from cap_core.replication.claims import Figure
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest
from cap_core.spec.pooling import layer_at

from .. import labels

_TYPES = {
    "entities": {"view": "Entities"},
    "adjusted entities": {"view": "Entities", "adjust": "true"},
    "length": {"view": "Length"},
}
_PROBES = {"probes": {}, "cosines": {"measure": "Cosine"}, "weights": {"view": "Weights"}}


def link_to(figure: Figure, entries: Mapping[str, Entry[Manifest]]) -> str | None:
    """``entries`` are by folder name. None if the figure's result is not among them."""
    if figure.view == "people":
        return "people"
    if not figure.sources or any(source.result not in entries for source in figure.sources):
        return None
    source = figure.sources[0]
    entry = entries[source.result]
    task, level = labels.task_title(entry.task), labels.LEVELS.get(source.level)
    if figure.view in _PROBES:
        return labels.link("probes", models=entry.label, **_PROBES[figure.view])
    if figure.view in _TYPES:
        return labels.link("types", model=entry.label, **_TYPES[figure.view])
    if figure.view == "information":
        return labels.link("information", model=entry.label, level=level)
    if figure.view == "curves":
        return labels.link(
            "curves",
            models=entry.label,
            tasks=task,
            levels=level,
            protocols=labels.PROTOCOLS[source.protocol],
            layer=layer_at(source.positions[0] / 100, entry.folder.manifest.model.n_layers) or None,
            copied={True: "Yes", False: "No", None: None}[source.target_in_prompt],
        )
    state: dict[str, object] = {"moved": "true" if figure.view == "moved" else None}
    for key, side in zip(("first", "second"), figure.sources, strict=False):
        state[key] = curve_name(entries[side.result].label, side.level, side.protocol)
        state[f"{key}_at"] = [f"{position}%" for position in side.positions]
    return labels.link("controls", view="Two curves", on=task, **state)


def curve_name(model: str, level: str, protocol: str) -> str:
    return f"{model} · {labels.LEVELS[level]} · {labels.PROTOCOLS[protocol]}"
