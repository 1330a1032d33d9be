"""Panels side by side or stacked, as one Plotly figure that needs no app around it.

Every size is worked out here, so that the browser need not measure the chart and draw it again.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import plotly.graph_objects as go

from cap_core.figures import style
from cap_core.figures.forms import WIDE, Form
from cap_core.figures.lines import (
    EndLabel,
    Line,
    Trace,
    end_labels,
    label_heights,
    labels_trace,
    line_traces,
)

Axis = dict[str, Any]
"""Plotly's properties of an axis, with a plain string as its ``title``."""

_NARROWEST_PLOT = 235
_WIDEST_CELL = 720


@dataclass(frozen=True)
class Panel:
    """Titles are as they are to be read, not escaped."""

    title: str
    subtitle: str
    x_axis: Axis
    y_axis: Axis
    """If it has no ``range``, it gets one that holds the lines of all panels with this axis."""
    lines: Sequence[Line] = ()
    traces: Sequence[Trace] = ()
    """Anything else to draw, as Plotly's dicts, with no shorthands."""
    shapes: Sequence[Trace] = ()
    height: int | None = None
    """Of the plot on a screen, if not the usual."""


def panels_figure(
    panels: Sequence[Panel],
    form: Form = WIDE,
    *,
    title: str = "",
    caption: str = "",
    in_a_row: int = 3,
) -> go.Figure:
    """As many panels stand in a row as stay readable. ``caption_of`` gives the caption back."""
    labels = _labels(panels, form)
    grid = _plan(panels, labels, form, in_a_row)
    title_rows = _wrapped("" if form.is_printed else title, grid.width / 1.2, form)
    top = len(title_rows) * form.line_height * 1.2 + (10 if title_rows else 2)
    headings = [_heading(panel, grid.plot_width + grid.after_plot, form) for panel in panels]

    # Each row's plots, as their distance from the figure's top and their height.
    rows, bottom = [], top
    for start in range(0, len(panels), grid.columns):
        own = range(start, min(start + grid.columns, len(panels)))
        bottom += max(len(headings[n]) for n in own) * form.line_height + 8 * form.scale
        height = max(_plot_height(panels[n], labels[n], form) for n in own)
        rows.append((bottom, height))
        titled = any(_has_x_title(panels, n, grid.columns) for n in own)
        bottom += height + (56 if titled else 38) * form.scale

    layout = _layout(grid, title_rows, math.ceil(bottom), form) | {"meta": {"caption": caption}}
    traces = []
    for n, panel in enumerate(panels):
        row, column = divmod(n, grid.columns)
        above, height = rows[row]
        suffix = str(n + 1) if n else ""
        x, y = f"x{suffix}", f"y{suffix}"
        x_range, y_range = _x_range(panel), _y_range(panel, panels)

        x_axis = _axis(
            panel.x_axis, x_range, form, with_title=_has_x_title(panels, n, grid.columns)
        )
        layout[f"xaxis{suffix}"] = {"showgrid": False, **x_axis}
        layout[f"xaxis{suffix}"] |= {"anchor": y, "domain": grid.domain(column)}
        is_marked = column == 0 or not grid.shares_y
        y_axis = _axis(panel.y_axis, y_range, form, with_title=is_marked, length=height)
        domain = [1 - (above + height) / layout["height"], 1 - above / layout["height"]]
        layout[f"yaxis{suffix}"] = {"showticklabels": is_marked, **y_axis}
        layout[f"yaxis{suffix}"] |= {"anchor": x, "domain": domain}

        drawn = [*line_traces(panel.lines, form), *panel.traces]
        ends_row = column == grid.columns - 1 or n == len(panels) - 1
        if labels[n] and (grid.labels_all or ends_row):
            edge = 10 ** x_range[1] if panel.x_axis.get("type") == "log" else x_range[1]
            drawn.append(labels_trace(labels[n], edge, y_range, height, form))
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in drawn]
        layout["shapes"] += [_placed(shape, x, y) for shape in panel.shapes]
        if headings[n]:
            layout["annotations"].append(_heading_note(headings[n], x, y))
    return style.unchecked(traces, layout)


def caption_of(figure: go.Figure) -> str:
    """Plain sentences that say what the figure shows, to print beneath it."""
    return str(figure.layout.meta["caption"])


class _Grid(NamedTuple):
    """Widths in pixels."""

    columns: int
    left: float
    """The room for a y axis."""
    plot_width: float
    gap: float
    right: float
    """The room for labels."""
    shares_y: bool
    labels_all: bool
    """If not, a row's panels have the same lines, and only its last panel names them."""

    @property
    def inner_width(self) -> float:
        return self.columns * (self.plot_width + self.gap) - self.gap

    @property
    def width(self) -> int:
        return round(self.left + self.inner_width + self.right)

    @property
    def after_plot(self) -> float:
        """How far a heading may reach beyond its plot."""
        return self.right if self.columns == 1 else min(self.right, self.gap)

    def domain(self, column: int) -> list[float]:
        start = column * (self.plot_width + self.gap)
        return [start / self.inner_width, min((start + self.plot_width) / self.inner_width, 1)]


def _plan(
    panels: Sequence[Panel], labels: Sequence[Sequence[EndLabel]], form: Form, in_a_row: int
) -> _Grid:
    """The most columns that leave the plots wide enough."""
    left = max(_y_axis_room(panel.y_axis, form) for panel in panels)
    letters = [len(row) for own in labels for label in own for row in label.rows]
    right = max(letters, default=0) * form.letter_width + 16 * form.scale
    shares_y = all(panel.y_axis == panels[0].y_axis for panel in panels)
    keys = {frozenset((*label.rows, label.look) for label in own) for own in labels}

    for columns in range(min(in_a_row, len(panels)), 0, -1):
        width = min(form.width, columns * _WIDEST_CELL)
        for labels_all in (True, False) if len(keys) == 1 else (True,):
            gap = (right if labels_all else 16) + (10 if shares_y else left)
            plot_width = (width - left - right - gap * (columns - 1)) / columns
            grid = _Grid(columns, left, plot_width, gap, right, shares_y, labels_all)
            if plot_width >= _NARROWEST_PLOT:
                return grid
    return grid


def _labels(panels: Sequence[Panel], form: Form) -> list[list[EndLabel]]:
    letters = 11 if form.width < 400 else 22
    return [end_labels(panel.lines, letters) for panel in panels]


def _plot_height(panel: Panel, labels: Sequence[EndLabel], form: Form) -> float:
    """A plot grows if its labels need it to."""
    usual = panel.height * form.scale if panel.height else form.plot_height
    return max(usual, sum(label_heights(labels, form)))


def _y_axis_room(axis: Axis, form: Form) -> float:
    if not axis.get("showticklabels", True):
        return 8
    letters = max(map(len, axis.get("ticktext", ["−0.25"])))
    title = (2.6 if form.is_printed else 2) * form.line_height if axis.get("title") else 0
    return letters * form.letter_width + title + 4


def _has_x_title(panels: Sequence[Panel], n: int, columns: int) -> bool:
    """A panel leaves the title to the one below it, if that has the same."""
    below = panels[n + columns : n + columns + 1]
    return not below or below[0].x_axis.get("title") != panels[n].x_axis.get("title")


def _x_range(panel: Panel) -> list[float]:
    if "range" in panel.x_axis or not panel.lines:
        return list(panel.x_axis.get("range", []))
    values = [x for line in panel.lines for x in line.x]
    if panel.x_axis.get("type") == "log":
        values = [math.log10(x) for x in values if x > 0]
    return style.range_of(values)


def _y_range(panel: Panel, panels: Sequence[Panel]) -> list[float]:
    if "range" in panel.y_axis or not panel.lines:
        return list(panel.y_axis.get("range", []))
    lines = [line for other in panels if other.y_axis == panel.y_axis for line in other.lines]
    values = [value for line in lines for value in (*line.y, *line.low, *line.high)]
    if panel.y_axis.get("rangemode") == "tozero":
        values.append(0)
    return style.range_of(values)


def _axis(
    axis: Axis, span: list[float], form: Form, *, with_title: bool, length: float | None = None
) -> Axis:
    """``length`` is that of a y axis, whose title is wrapped to fit it."""
    title = axis.get("title", "") if with_title else ""
    rows = _wrapped(title, (length or form.width) * 1.2, form)
    look = {
        "type": "linear",
        "fixedrange": True,
        "automargin": False,
        "zeroline": False,
        "zerolinecolor": style.NEUTRAL,
        "gridcolor": style.translucent(style.NEUTRAL, 0.22),
        "ticklabelstandoff": 3,
    }
    heading = {"text": "<br>".join(rows), "font": {"size": form.font_size}, "standoff": 6}
    return look | axis | {"title": heading} | ({"range": span} if span else {})


def _wrapped(text: str, width: float, form: Form) -> list[str]:
    letters = int(width / form.letter_width * 1.08)  # running text is narrower than a short name
    return [style.plain(row) for row in textwrap.wrap(text, letters)]


def _heading(panel: Panel, width: float, form: Form) -> list[str]:
    title = [f"<b>{row}</b>" for row in _wrapped(panel.title, width / 1.1, form)]
    return title + _wrapped(panel.subtitle, width, form)


def _heading_note(rows: list[str], x: str, y: str) -> Trace:
    return {
        "text": "<br>".join(rows),
        "xref": f"{x} domain",
        "yref": f"{y} domain",
        "x": 0,
        "y": 1,
        "xanchor": "left",
        "yanchor": "bottom",
        "align": "left",
        "showarrow": False,
    }


def _placed(shape: Trace, x: str, y: str) -> Trace:
    """A shape refers to "x" or "x domain", and here gets its own panel's axes."""
    xref, yref = shape.get("xref", "x"), shape.get("yref", "y")
    return shape | {"xref": x + xref.removeprefix("x"), "yref": y + yref.removeprefix("y")}


def _layout(grid: _Grid, title_rows: list[str], height: int, form: Form) -> dict[str, Any]:
    """On a screen, the colours of text and paper are left to whatever shows the figure."""
    layout: dict[str, Any] = {
        "width": grid.width,
        "height": height,
        "margin": {"l": grid.left, "r": grid.right, "t": 0, "b": 0, "autoexpand": False},
        "font": {"family": form.font_family, "size": form.font_size},
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hoverlabel": {"bgcolor": "white", "bordercolor": style.NEUTRAL, "font": {"color": "#222"}},
        "hovermode": "closest",
        "clickmode": "event+select",
        "dragmode": "pan",
        "showlegend": False,
        "shapes": [],
        "annotations": [],
    }
    if title_rows:
        layout["title"] = {
            "text": "<br>".join(title_rows),
            "font": {"size": form.font_size * 1.2, "weight": 700},
            "x": 0.005,
            "y": 1 - 6 / height,
            "yanchor": "top",
        }
    if form.is_printed:
        layout["font"]["color"] = "black"
        layout["paper_bgcolor"] = "white"
    return layout
