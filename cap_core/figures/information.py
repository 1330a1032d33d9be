"""Measures of information against the layer."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from cap_core.figures import numbers, style
from cap_core.figures.lines import Line, estimates_of, series_look
from cap_core.figures.panels import Panel


class Measure(NamedTuple):
    report: str
    """The ``by`` of the report that has it."""
    title: str
    unit: str


MEASURES = {
    "gain": Measure("information", "Information about the answer", "Bits gained"),
    "entropy": Measure("information", "Entropy of the answer", "Bits"),
    "safety": Measure("redundancy", "Redundancy against safety", "Partial rank correlation"),
    "redundancy": Measure("redundancy", "Redundancy within a span", "Bits a coordinate"),
}
"""By the report's column."""
SIZES = {"information": ("n_items", "items"), "redundancy": ("n_pooled", "right answers")}
"""Each report's column of counts, and what it counts."""


def information_panel(tables: Mapping[str, pd.DataFrame], column: str, about: str) -> Panel:
    """A line for each table, named by its key. ``about`` says whose they are."""
    report, title, unit = MEASURES[column]
    lines = []
    for index, (name, rows) in enumerate(tables.items()):
        points = rows.dropna(subset=f"{column}_ci_low")
        layers, (values, low, high) = points["layer"].tolist(), estimates_of(points, column)
        hover = [
            f"<b>{style.plain(name)}</b>, layer {layer}<br>{numbers.estimate(*estimate)}"
            for layer, *estimate in zip(layers, values, low, high, strict=True)
        ]
        lines.append(Line(name, layers, values, series_look(index), low, high, hover))
    n, counted = SIZES[report]
    sizes = " / ".join(f"{rows[n].iloc[0]:,}" for rows in tables.values())
    last = max(int(rows["layer"].max()) for rows in tables.values())
    x_axis = style.layer_axis(last + 1) | {"title": "Layer"}
    y_axis = style.CHANGE_AXIS | {"title": unit}
    return Panel(title, f"{about} · n = {sizes} {counted}", x_axis, y_axis, lines)
