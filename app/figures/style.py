"""One look for every chart: colour and marker say the protocol, and the dash says the level."""

import html
from collections.abc import Iterable, Sequence
from itertools import cycle

import pandas as pd
import plotly.graph_objects as go

from cap_core.spec.pooling import AVERAGE, PROTOCOLS

# A violet for the average, Okabe and Ito's colour-blind-safe set, and two of Paul Tol's to spare.
# Protocols take them in the order of their declaration. All read on light and dark.
_COLOURS = ("#7b66dd", "#d55e00", "#3d9fdb", "#009e73", "#e69f00", "#cc79a7", "#999933", "#ee3377")
_MARKERS = (
    *("circle", "triangle-up", "square", "cross", "triangle-right", "triangle-left"),
    *("triangle-down", "x", "star"),
)
PROTOCOL_COLOURS = dict(zip((AVERAGE, *PROTOCOLS), cycle(_COLOURS)))
PROTOCOL_MARKERS = dict(zip((AVERAGE, *PROTOCOLS), cycle(_MARKERS)))
LEVEL_DASHES = {"word": "solid", "phrase": "dash", "random": "dot", "random-phrase": "dashdot"}
LEVEL_DASHES |= {"given": "longdash", "random-given": "longdashdot"}
SURVIVAL_AXIS = {"title": "Answers that survive", "tickformat": ".0%", "range": [-0.04, 1.04]}
MEASURE_AXES = {
    "survival": SURVIVAL_AXIS,
    "log_probability_change": {"title": "Change in log-probability (nats)", "rangemode": "tozero"},
    "margin_change": {"title": "Change in margin (nats)", "rangemode": "tozero"},
}
NEUTRAL = "#8a8a94"
PAPER_MARKER = {"symbol": "diamond-open", "size": 13, "color": NEUTRAL, "line": {"width": 1.5}}

# Paul Tol's set, for whatever is not a protocol.
# style.css repeats the first four, and the dashes.
_SERIES_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377")
_SERIES_MARKERS = (
    *("circle", "triangle-up", "square", "cross", "triangle-down", "x", "star"),
    *("triangle-left", "triangle-right", "pentagon", "diamond-tall", "hexagram", "diamond-wide"),
)
SERIES_DASHES = ("solid", "dash", "dot", "dashdot")
_PROBES = ("aff", "mlp", "lin", "w1", "w2", "add")
PROBE_COLOURS = dict(zip(_PROBES, cycle(_SERIES_COLOURS)))
PROBE_MARKERS = dict(zip(_PROBES, cycle(_SERIES_MARKERS)))
CHILD_COLOURS = ("#b86e00", "#7b66dd")


def plain(text: str) -> str:
    """Text that Plotly shows as it is. Left alone, it would read tags such as ``<s>``."""
    return html.escape(text, quote=False)


def translucent(colour: str, alpha: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def layer_axis(n_layers: int) -> dict[str, object]:
    return {
        "title": "Layer at which spans are pooled",
        "dtick": -(-n_layers // 12),
        "range": [-0.5, n_layers - 0.5],
        "tickangle": 0,
    }


def base_figure(height: int) -> go.Figure:
    figure = go.Figure()
    figure.update_layout(
        height=height,
        margin={"l": 0, "r": 8, "t": 32, "b": 0},
        legend={"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        showlegend=True,
        hovermode="closest",
        xaxis={"fixedrange": True, "zeroline": False},
        yaxis={"fixedrange": True, "zeroline": False},
    )
    return figure


def titled(figure: go.Figure, title: str, subtitle: str) -> go.Figure:
    heading = {"text": plain(title), "subtitle": {"text": plain(subtitle), "font": {"size": 13}}}
    return figure.update_layout(title=heading, margin={"t": 76})


def series_colour(index: int) -> str:
    return _SERIES_COLOURS[index % len(_SERIES_COLOURS)]


def series_marker(index: int) -> str:
    return _SERIES_MARKERS[index % len(_SERIES_MARKERS)]


def shade_colour(shade: float) -> tuple[str, float]:
    """A colour and its opacity: orange towards 0, blue towards 1, and faint between."""
    return "#e0700f" if shade < 0.5 else "#3d8fd6", round(0.08 + abs(shade - 0.5) * 1.1, 3)


def mark_chosen(figure: go.Figure, x: float) -> None:
    """static/page.js knows this by name, and leaves it out of a saved chart."""
    line = {"color": NEUTRAL, "width": 14}
    figure.add_vline(x, line=line, opacity=0.2, layer="below", name="chosen")


def band(
    x: Sequence[float], low: Iterable[float], high: Iterable[float], colour: str, group: str
) -> go.Scatter:
    return go.Scatter(
        x=[*x, *x[::-1]],
        y=[*high, *list(low)[::-1]],
        mode="lines",
        fill="toself",
        fillcolor=translucent(colour, 0.16),
        line={"width": 0},
        hoverinfo="skip",
        showlegend=False,
        legendgroup=group,
    )


def add_line(
    figure: go.Figure,
    x: Sequence[float],
    estimates: Sequence[pd.Series],
    name: str,
    look: tuple[str, str, str],
    hover: Iterable[str],
    size: int = 7,
) -> None:
    """Values with the band between their bounds. ``look`` is a colour, a marker and a dash."""
    (values, low, high), (colour, marker, dash) = estimates, look
    figure.add_trace(band(x, low, high, colour, name))
    figure.add_scatter(
        x=x,
        y=list(values),
        name=name,
        legendgroup=name,
        mode="lines+markers",
        line={"color": colour, "dash": dash, "width": 2},
        marker={"symbol": marker, "size": size},
        hovertext=list(hover),
        hoverinfo="text",
    )


def error_bars(value: pd.Series, low: pd.Series, high: pd.Series) -> dict[str, object]:
    reach = {"array": list(high - value), "arrayminus": list(value - low)}
    return {"color": NEUTRAL, "thickness": 1.5, "width": 0, **reach}
