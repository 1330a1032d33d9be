"""Lines with their intervals, and their names at their ends, as Plotly's traces."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from cap_core.figures import style
from cap_core.figures.forms import Form

Trace = dict[str, Any]

_GAP = "\N{NO-BREAK SPACE}"
_CROWD = 6
"""In a panel with more lines than this, each shows only a few markers, and all bands are grey."""


class Look(NamedTuple):
    """Lines of one panel should differ in marker, which stands before the name and prints grey."""

    colour: str
    marker: str = "circle"
    dash: str = "solid"


@dataclass(frozen=True)
class Line:
    name: str
    """As it is to be read, not escaped. Lines of one name share a label, and "" has none."""
    x: Sequence[float]
    y: Sequence[float]
    look: Look
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    """The ends of each point's interval."""
    hover: Sequence[str] = ()
    """For each point. This is Plotly's markup, so users' text needs ``style.plain``."""
    ids: Sequence[Sequence[object]] = ()
    """For each point, what a click on it reports (its ``customdata``)."""
    joined: bool = True
    """If not, it is drawn as lone markers, with error bars in place of a band."""

    @property
    def end(self) -> float | None:
        """The height of its last point that has one."""
        return next((y for y in reversed(list(self.y)) if math.isfinite(y)), None)


def estimates_of(rows: pd.DataFrame, column: str) -> tuple[list[float], list[float], list[float]]:
    """A column's values, and the lower and upper ends of their intervals."""
    stem = column.removesuffix("_accuracy")  # baseline_accuracy has baseline_ci_low
    return rows[column].tolist(), rows[f"{stem}_ci_low"].tolist(), rows[f"{stem}_ci_high"].tolist()


def series_look(index: int) -> Look:
    """For lines that are neither models nor protocols."""
    dash = style.SERIES_DASHES[index % len(style.SERIES_DASHES)]
    return Look(style.series_colour(index), style.series_marker(index), dash)


def line_traces(lines: Sequence[Line], form: Form) -> list[Trace]:
    """The bands come first, so that none covers a line.

    A browser's time goes by the number of traces, so bands of one colour share a trace, as do
    lone markers of one name.
    """
    joined = [line for line in lines if line.joined]
    crowded = len(joined) > _CROWD
    banded: dict[str, list[Line]] = {}
    lone: dict[str, list[Line]] = {}
    for line in lines:
        if not line.joined:
            lone.setdefault(line.name, []).append(line)
        elif len(line.low):
            banded.setdefault(style.NEUTRAL if crowded else line.look.colour, []).append(line)
    return [
        *(_bands(own, colour) for colour, own in banded.items()),
        *(_joined_points(line, form, 2 if crowded else 13) for line in joined),
        *(_lone_points(own, form) for own in lone.values()),
    ]


def _bands(lines: Sequence[Line], colour: str) -> Trace:
    outline: list[tuple[float | None, float | None]] = []
    for line in lines:
        ends = zip(line.x, line.low, line.high, strict=True)
        known = [(x, low, high) for x, low, high in ends if math.isfinite(low + high)]
        outline += [(x, high) for x, _, high in known]
        outline += [(x, low) for x, low, _ in reversed(known)]
        outline.append((None, None))  # a gap, after which the next band begins
    return {
        "type": "scatter",
        "x": [x for x, _ in outline[:-1]],
        "y": [y for _, y in outline[:-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": style.translucent(colour, 0.16),
        "hoverinfo": "skip",
    }


def _joined_points(line: Line, form: Form, most_markers: int) -> Trace:
    colour, symbol, dash = line.look
    marker = {"color": colour, "symbol": symbol, "size": _marker_size(symbol, form)}
    if len(line.x) > most_markers:
        marker["maxdisplayed"] = most_markers
    stroke = {"color": colour, "dash": dash, "width": 2 * form.scale**2}
    return _points([line]) | {"mode": "lines+markers", "line": stroke, "marker": marker}


def _lone_points(lines: Sequence[Line], form: Form) -> Trace:
    looks = [line.look for line in lines for _ in line.x]
    marker = {
        "color": [look.colour for look in looks],
        "symbol": [look.marker for look in looks],
        "size": _marker_size(lines[0].look.marker, form),
    }
    trace: Trace = _points(lines) | {"mode": "markers", "marker": marker, "cliponaxis": False}
    if all(len(line.low) for line in lines):
        low = [end for line in lines for end in line.low]
        high = [end for line in lines for end in line.high]
        trace["error_y"] = style.error_bars(trace["y"], low, high)
    return trace


def _points(lines: Sequence[Line]) -> Trace:
    trace: Trace = {
        "type": "scatter",
        "name": style.plain(lines[0].name),
        "x": [x for line in lines for x in line.x],
        "y": [y for line in lines for y in line.y],
        "unselected": {"marker": {"opacity": 1}},
    }
    if hover := [text for line in lines for text in line.hover]:
        trace |= {"hovertext": hover, "hoverinfo": "text"}
    if ids := [each for line in lines for each in line.ids]:
        trace["customdata"] = ids
    return trace


def _marker_size(marker: str, form: Form) -> float:
    """Pointed markers look smaller than round ones, and a hollow one must show around a dot."""
    if "open" in marker:
        return 12 * form.scale
    return (6 if marker in ("circle", "square") else 8) * form.scale


class EndLabel(NamedTuple):
    rows: list[str]
    """The name, wrapped."""
    look: Look
    y: float


def end_labels(lines: Sequence[Line], letters: int) -> list[EndLabel]:
    """One for each name, lowest first, in rows of at most so many letters."""
    by_name: dict[str, list[EndLabel]] = {}
    for line in lines:
        if line.name and line.end is not None:
            rows = textwrap.wrap(line.name, letters, max_lines=4, placeholder="…")
            by_name.setdefault(line.name, []).append(EndLabel(rows, line.look, line.end))
    labels = []
    for own in by_name.values():
        label = min(own, key=lambda each: each.y)
        if len({each.look.colour for each in own}) > 1:
            label = label._replace(look=label.look._replace(colour=style.NEUTRAL))
        labels.append(label)
    highest_first = sorted(labels, key=lambda label: -label.y)
    return highest_first[::-1]  # so that of lines that end together, the first is named on top


def label_heights(labels: Sequence[EndLabel], form: Form) -> list[float]:
    return [len(label.rows) * form.line_height + 3 for label in labels]


def labels_trace(
    labels: Sequence[EndLabel], x: float, y_range: Sequence[float], height: float, form: Form
) -> Trace:
    """Each name at ``x``, after its marker, as near its line's end as the others allow."""
    bottom, top = y_range
    per_pixel = (top - bottom) / height
    wanted = [(label.y - bottom) / per_pixel for label in labels]
    centres = _spread(wanted, label_heights(labels, form), height)
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [x] * len(labels),
        "y": [bottom + centre * per_pixel for centre in centres],
        "text": ["<br>".join(_GAP + style.plain(row) for row in label.rows) for label in labels],
        "textposition": "middle right",
        "marker": {
            "color": [label.look.colour for label in labels],
            "symbol": [label.look.marker for label in labels],
            "size": 9 * form.scale,
            "line": {"width": [1 if "open" in label.look.marker else 0 for label in labels]},
            "opacity": 1,
        },
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def _spread(wanted: Sequence[float], heights: Sequence[float], room: float) -> list[float]:
    """Centres for boxes in rising order: pushed up off each other, then down from the ceiling."""
    centres, floor = [], 0.0
    for centre, height in zip(wanted, heights, strict=True):
        centres.append(max(centre, floor + height / 2))
        floor = centres[-1] + height / 2
    ceiling = room
    for index in reversed(range(len(centres))):
        centres[index] = min(centres[index], ceiling - heights[index] / 2)
        ceiling = centres[index] - heights[index] / 2
    return centres
