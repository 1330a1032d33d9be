"""The charts of the four tests of what is inside a span, with a panel for each model."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cap_core.base.errors import CapError
from cap_core.base.plurals import counted
from cap_core.figures import labels, style
from cap_core.figures.lines import Line, Look, series_look
from cap_core.figures.panels import Drawing, Panel
from cap_core.inside.findings.manifest import N_CHOSEN_HEADS, PROTOCOLS, SPAN_KINDS, FindingManifest
from cap_core.replication.claims import Unit
from cap_core.replication.findings import Finding, Point
from cap_core.results.folder import ResultFolder

_CAPTIONS = {
    "brackets": "The mean layer from which a token is no longer needed, by where it stands in the "
    "treebank. Matched boundaries lie between words of the same classes and frequencies.",
    "constituents": "What pooling a two-word constituent costs, as a multiple of what pooling two "
    "words that cross a bracket costs. Below 1, the constituent is cheaper. Matched spans have "
    "words of the same classes and frequencies.",
    "entries": "How far the reading of a WordNet entry prefers the entry’s own definition to its "
    "last word’s. The gain is how much more it does so than with another first word.",
    "heads": f"The share of a span’s joining that {N_CHOSEN_HEADS} heads do, when they are chosen "
    "on other spans of its kind, on the other two kinds, or by chance.",
}
_BOUNDARIES = {
    "inside a word": "In a word",
    "no bracket": "In a phrase",
    "bracket": "At its end",
}
_APART = 0.1
"""How far two points of one category stand from its middle."""


def finding_drawing(folder: ResultFolder[FindingManifest]) -> Drawing:
    finding = Finding.of(folder)
    if not finding.points:
        raise CapError(f"{folder.path} has nothing to draw, as its model could not be read.")
    return findings_drawing([finding])


def findings_drawing(findings: Sequence[Finding]) -> Drawing:
    """The findings are of one question, and all have points."""
    question = findings[0].question
    panels = [panel for finding in findings for panel in _PANELS[question](finding)]
    caption = f"{_CAPTIONS[question]} Bars and bands are 95% intervals."
    in_a_row = 2 if question == "entries" else 3
    return Drawing(panels, caption=caption, in_a_row=in_a_row)


def _brackets(finding: Finding) -> list[Panel]:
    def as_depth(layer: float) -> float:
        return layer / finding.n_layers

    lines = []
    samples = {"Unmatched": ("", -_APART), "Matched": ("matched, ", _APART)}
    for index, (name, (prefix, shift)) in enumerate(samples.items()):
        placed = {
            place + shift: point
            for place, boundary in enumerate(_BOUNDARIES)
            for point in finding.select("merge_layer", group=prefix + boundary)
        }
        lines.append(_line(name, placed, series_look(index), joined=False, scale=as_depth))
    [later] = finding.select("layers_later", group="matched")
    [unmatched] = finding.select("layers_later", group="unmatched")
    subtitle = (
        f"At a matched phrase’s end, {later.as_figure()} layers later; "
        f"n = {later.n:,}, and {unmatched.n:,} unmatched"
    )
    y_axis = {"title": "Merge layer, as a share of the depth", "tickformat": ".0%", "range": [0, 1]}
    title = f"{finding.model}, {finding.n_layers} layers"
    return [Panel(title, subtitle, _categories(_BOUNDARIES.values()), y_axis, lines)]


def _constituents(finding: Finding) -> list[Panel]:
    lines = _protocol_lines(finding, "cost_ratio", "matched", math.log2)
    powers = range(-5, 6)
    y_axis = {
        "title": "Constituent’s cost ÷ crossing span’s",
        "tickvals": list(powers),
        "ticktext": [f"{2**power}" if power >= 0 else f"1/{2**-power}" for power in powers],
        "zeroline": True,
        "rangemode": "tozero",
    }
    subtitle = f"n = {finding.points[0].n:,} matched pairs"
    return [Panel(finding.model, subtitle, _layers(finding, "Layer of pooling"), y_axis, lines)]


def _entries(finding: Finding) -> list[Panel]:
    x_axis = _layers(finding, "Layer at which the vector is read")
    views = [
        ("gain", "all", "against the control", "Gain over a swapped first word (nats)"),
        ("preference", "entry", "against its last word", "Own definition − last word’s (nats)"),
    ]
    panels = []
    for measure, group, title, y_title in views:
        lines = _protocol_lines(finding, measure, group)
        y_axis = {"title": y_title, "zeroline": True, "rangemode": "tozero"}
        subtitle = f"n = {finding.points[0].n:,} entries"
        panels.append(Panel(f"{finding.model}, {title}", subtitle, x_axis, y_axis, lines))
    return panels


def _heads(finding: Finding) -> list[Panel]:
    series = [
        ("share_of_own_heads", "Own kind’s heads", -_APART, series_look(0)),
        ("share_of_other_heads", "Other kinds’ heads", _APART, series_look(1)),
        ("share_by_chance", "Random heads", 0, Look(style.NEUTRAL, "diamond")),
    ]
    lines = []
    for measure, name, shift, look in series:
        placed = {SPAN_KINDS.index(point.group) + shift: point for point in finding.select(measure)}
        lines.append(_line(name, dict(sorted(placed.items())), look, joined=False, unit="share"))
    counts = {point.group: point.n for point in finding.select("share_of_own_heads")}
    subtitle = "n = " + ", ".join(counted(counts[kind], kind) for kind in SPAN_KINDS)
    x_axis = _categories(f"{kind.capitalize()}s" for kind in SPAN_KINDS)
    y_axis = {"title": "Share of the joining", "tickformat": ".0%", "range": [0, 1]}
    return [Panel(finding.model, subtitle, x_axis, y_axis, lines)]


def _line(
    name: str,
    placed: dict[float, Point],
    look: Look,
    *,
    joined: bool = True,
    unit: Unit = "number",
    scale: Callable[[float], float] = float,
) -> Line:
    """``placed`` has each point under its x. ``scale`` turns a value into its height."""
    points = placed.values()

    def heights(values: Iterable[float | None]) -> list[float]:
        return [math.nan if value is None else scale(value) for value in values]

    hover = []
    for point in points:
        where = "" if point.layer is None else f", layer {point.layer}"
        hover.append(f"<b>{name}{where}</b><br>{point.as_figure(unit=unit)}, n = {point.n:,}")
    return Line(
        name,
        x=list(placed),
        y=heights(point.value for point in points),
        look=look,
        low=heights(point.low for point in points),
        high=heights(point.high for point in points),
        hover=hover,
        joined=joined,
    )


def _protocol_lines(
    finding: Finding, measure: str, group: str, scale: Callable[[float], float] = float
) -> list[Line]:
    """A measure by layer, for the last token and for the mean."""
    lines = []
    for protocol in PROTOCOLS:
        points = finding.select(measure, group=group, protocol=protocol)
        by_layer: dict[float, Point] = {p.layer: p for p in points if p.layer is not None}
        look = Look(style.PROTOCOL_COLOURS[protocol], style.PROTOCOL_MARKERS[protocol])
        lines.append(_line(labels.PROTOCOLS[protocol], by_layer, look, scale=scale))
    return lines


def _layers(finding: Finding, title: str) -> dict[str, Any]:
    return style.layer_axis(finding.n_layers) | {"title": title}


def _categories(names: Iterable[str]) -> dict[str, Any]:
    ticks = list(names)
    places = list(range(len(ticks)))
    return {
        "tickvals": places,
        "ticktext": ticks,
        "tickangle": 0,
        "range": [-0.5, places[-1] + 0.5],
    }


_PANELS = {
    "brackets": _brackets,
    "constituents": _constituents,
    "entries": _entries,
    "heads": _heads,
}
