"""Panels side by side or stacked, as one Plotly figure that needs no app around it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import plotly.graph_objects as go

from cap_core.figures import style
from cap_core.figures.forms import WIDE, Form
from cap_core.figures.grid import Axis, Grid, Panel, plan_grid
from cap_core.figures.lines import Trace, end_labels, labels_trace, line_traces

__all__ = ["Axis", "Drawing", "Panel", "caption_of", "panels_figure"]

_TITLE_SIZE = 1.2
"""As a multiple of the form's type."""


class Drawing(NamedTuple):
    """What a figure shows, before it is laid out for a form."""

    panels: Sequence[Panel]
    title: str = ""
    caption: str = ""
    in_a_row: int = 3

    @staticmethod
    def joined(drawings: Sequence["Drawing"]) -> "Drawing":
        """As one. Each one's title goes into its panels' titles, if the titles differ."""
        if len({drawing.title for drawing in drawings}) == 1:
            title = drawings[0].title
            panels = [panel for drawing in drawings for panel in drawing.panels]
        else:
            title = ""
            panels = [
                replace(panel, title=" · ".join(filter(None, (drawing.title, panel.title))))
                for drawing in drawings
                for panel in drawing.panels
            ]
        caption = " ".join(dict.fromkeys(drawing.caption for drawing in drawings))
        return Drawing(panels, title, caption, min(drawing.in_a_row for drawing in drawings))

    def figure(self, form: Form = WIDE) -> go.Figure:
        return panels_figure(
            self.panels, form, title=self.title, caption=self.caption, in_a_row=self.in_a_row
        )


def panels_figure(
    panels: Sequence[Panel],
    form: Form = WIDE,
    *,
    title: str = "",
    caption: str = "",
    in_a_row: int = 3,
    show_caption: bool = False,
) -> go.Figure:
    """As many panels stand in a row as stay readable. ``caption_of`` gives the caption back."""
    labels = [end_labels(panel.lines, form.label_letters) for panel in panels]
    grid = plan_grid(panels, labels, form, in_a_row)
    layout = _layout(grid, form, title, caption, show_caption)
    traces = []
    for n, (panel, cell) in enumerate(zip(panels, grid.cells, strict=True)):
        suffix = str(n + 1) if n else ""
        x, y = f"x{suffix}", f"y{suffix}"
        x_range, y_range = _x_range(panel), _y_range(panel, panels)
        x_axis = _axis(panel.x_axis, x_range, cell.x_title, form)
        y_axis = _axis(panel.y_axis, y_range, cell.y_title, form)
        layout[f"xaxis{suffix}"] = {"showgrid": False, **x_axis, "anchor": y, "domain": cell.across}
        layout[f"yaxis{suffix}"] = {"showticklabels": cell.has_y_ticks, **y_axis}
        layout[f"yaxis{suffix}"] |= {"anchor": x, "domain": cell.up}

        drawn = [*line_traces(panel.lines, form), *panel.traces]
        if labels[n] and cell.has_labels:
            edge = 10 ** x_range[1] if panel.x_axis.get("type") == "log" else x_range[1]
            drawn.append(labels_trace(labels[n], edge, y_range, cell.height, form))
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in drawn]
        layout["shapes"] += [_placed(shape, x, y) for shape in panel.shapes]
        if cell.heading:
            above = {"xref": f"{x} domain", "yref": f"{y} domain", "y": 1, "yanchor": "bottom"}
            layout["annotations"].append(_note(cell.heading) | above)
    figure = style.unchecked(traces, layout)
    return figure if form.in_app else style.standalone(figure)


def caption_of(figure: go.Figure) -> str:
    """Plain sentences that say what the figure shows, to print beneath it."""
    return str(figure.layout.meta)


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


def _axis(axis: Axis, span: list[float], title: list[str], form: Form) -> Axis:
    look = {
        "type": "linear",
        "fixedrange": True,
        "automargin": False,
        "zeroline": False,
        "zerolinecolor": style.NEUTRAL,
        "gridcolor": style.GRID,
        "ticklabelstandoff": 3,
        "ticklabeloverflow": "allow",
        "tickangle": 0,
    }
    heading = {"text": "<br>".join(title), "font": {"size": form.font_size}, "standoff": 6}
    return look | axis | {"title": heading} | ({"range": span} if span else {})


def _note(rows: list[str]) -> Trace:
    return {
        "text": "<br>".join(rows),
        "x": 0,
        "xanchor": "left",
        "align": "left",
        "showarrow": False,
    }


def _placed(shape: Trace, x: str, y: str) -> Trace:
    """A shape refers to "x" or "x domain", and here gets its own panel's axes."""
    xref, yref = shape.get("xref", "x"), shape.get("yref", "y")
    return shape | {"xref": x + xref.removeprefix("x"), "yref": y + yref.removeprefix("y")}


def _layout(grid: Grid, form: Form, title: str, caption: str, show_caption: bool) -> dict[str, Any]:
    """On a screen, the colours of text and paper are left to whatever shows the figure."""
    title_rows = [] if form.is_printed else form.wrapped(title, grid.width / _TITLE_SIZE**2)
    caption_rows = form.wrapped(caption, grid.width - 8) if show_caption else []
    top = len(title_rows) * form.line_height * _TITLE_SIZE + (10 if title_rows else 2)
    bottom = grid.bottom + len(caption_rows) * form.line_height
    height = math.ceil(top + grid.height + bottom)
    layout: dict[str, Any] = {
        "height": height,
        "margin": {"l": grid.left, "r": grid.right, "t": top, "b": bottom, "autoexpand": False},
        "font": {"family": form.font_family, "size": form.font_size},
        "plot_bgcolor": style.CLEAR,
        "hoverlabel": style.HOVER_LABEL,
        "hovermode": "closest",
        "clickmode": "event+select",
        "dragmode": "pan",
        "showlegend": False,
        "shapes": [],
        "annotations": [],
        "meta": caption,  # a string, as Plotly would take any copy of a dict for a change
    }
    if not form.in_app:
        layout["width"] = grid.width
    if title_rows:
        layout["title"] = {
            "text": "<br>".join(title_rows),
            "font": {"size": form.font_size * _TITLE_SIZE, "weight": 700},
            "x": 0.005,
            # Anchored by its top, a title of several rows would lose half of the first.
            "y": 1 - (6 + form.font_size) / height,
            "yanchor": "bottom",
        }
    if caption_rows:
        below = {"xref": "paper", "yref": "paper", "y": 0, "yanchor": "top"}
        shift = {"xshift": 4 - grid.left, "yshift": 4 - grid.bottom}
        small = {"font": {"size": form.font_size - 1}, "opacity": 0.8}
        layout["annotations"].append(_note(caption_rows) | below | shift | small)
    if form.is_printed:
        layout["font"]["color"] = "black"
        layout["paper_bgcolor"] = "white"
    return layout
