"""One look for every chart: colour says the model or the protocol, and the dash says the level."""

import html
import math
import zlib
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from cap_core.engine.variants import PROTOCOLS
from cap_core.pooling.options import AVERAGE

# A violet for the average, Okabe and Ito's colour-blind-safe set, and two of Paul Tol's to spare.
# Protocols take them in the order of their declaration. All read on light and dark.
_COLOURS = ("#7b66dd", "#d55e00", "#3d9fdb", "#009e73", "#e69f00", "#cc79a7", "#999933", "#ee3377")
_MARKERS = (
    "circle",
    "triangle-up",
    "square",
    "cross",
    "triangle-right",
    "triangle-left",
    "triangle-down",
    "x",
    "star",
)
PROTOCOL_COLOURS = dict(zip((AVERAGE, *PROTOCOLS), cycle(_COLOURS)))
PROTOCOL_MARKERS = dict(zip((AVERAGE, *PROTOCOLS), cycle(_MARKERS)))
LEVEL_DASHES = {
    "word": "solid",
    "phrase": "dash",
    "given": "longdash",
    "random": "dot",
    "random-phrase": "dashdot",
    "random-given": "longdashdot",
}
LEVEL_MARKERS = {
    "word": "circle",
    "phrase": "square",
    "given": "triangle-up",
    "random": "diamond",
    "random-phrase": "triangle-down",
    "random-given": "x",
}
SURVIVAL_AXIS: dict[str, Any] = {
    "title": "Answers that survive",
    "tickformat": ".0%",
    "range": [-0.04, 1.04],
    "dtick": 0.25,
}
CHANGE_AXIS: dict[str, Any] = {"rangemode": "tozero", "zeroline": True}
MEASURE_AXES = {
    "survival": SURVIVAL_AXIS,
    "pooled_survival": SURVIVAL_AXIS | {"title": "Pooled answers that survive"},
    "log_probability_change": CHANGE_AXIS | {"title": "Change in log-probability (nats)"},
    "margin_change": CHANGE_AXIS | {"title": "Change in margin (nats)"},
}
NEUTRAL = "#8a8a94"
GRID = "rgba(138,138,148,0.22)"
CLEAR = "rgba(0,0,0,0)"
FONT = '"Source Sans", "Source Sans 3", Helvetica, Arial, sans-serif'
HOVER_LABEL = {"bgcolor": "white", "bordercolor": NEUTRAL, "font": {"color": "#222"}}
PAPER_MARKER = {"symbol": "diamond-open", "size": 13, "color": NEUTRAL, "line": {"width": 1.5}}

# Paul Tol's set, for whatever is not a protocol.
_SERIES_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377")
_SERIES_MARKERS = (
    "circle",
    "triangle-up",
    "square",
    "cross",
    "triangle-down",
    "x",
    "star",
    "triangle-left",
    "triangle-right",
    "pentagon",
    "diamond-tall",
    "hexagram",
    "diamond-wide",
)
SERIES_DASHES = ("solid", "dash", "dot", "dashdot")
_PROBES = ("aff", "mlp", "lin", "w1", "w2", "add")
PROBE_COLOURS = dict(zip(_PROBES, cycle(_SERIES_COLOURS)))
PROBE_MARKERS = dict(zip(_PROBES, cycle(_SERIES_MARKERS)))
CHILD_COLOURS = ("#b86e00", "#7b66dd")
_MODEL_COLOURS = {
    "gpt2": "#7b66dd",
    "gpt2-medium": "#3d9fdb",
    "gpt2-large": "#d55e00",
    "pythia-160m": "#009e73",
    "SmolLM2-135M": "#e69f00",
    "SmolLM2-135M-Instruct": "#cc79a7",
    "SmolLM2-360M": "#117799",
    "flan-t5-base": "#999933",
    "bert-base-uncased": "#4477aa",
    "ModernBERT-base": "#c2358b",
    "roberta-base": "#b86e00",
}
_SPARE_COLOURS = (
    "#22a7b3",
    "#ee6677",
    "#228833",
    "#997700",
    "#aa4499",
    "#66ccee",
    "#a0522d",
    "#44aa99",
)


def plain(text: str) -> str:
    """Text that Plotly shows as it is. It would read ``<s>`` as a tag, and ``$x$`` as maths."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def translucent(colour: str, alpha: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def layer_range(last: float) -> list[float]:
    """From layer 0 to this one, with room to keep the lines' labels apart from their points."""
    return [-max(0.04 * last, 0.3), last + max(0.07 * last, 0.3)]


def layer_axis(n_layers: int) -> dict[str, Any]:
    return {
        "title": "Layer at which spans are pooled",
        "dtick": math.ceil(n_layers / 8),
        "range": layer_range(n_layers - 1),
        "tickangle": 0,
    }


def base_figure(height: int) -> go.Figure:
    """For a chart with a legend, whose margins the browser works out. Lines go in ``panels``."""
    axis = {
        "fixedrange": True,
        "automargin": True,
        "zeroline": False,
        "zerolinecolor": translucent(NEUTRAL, 0.45),
        "gridcolor": GRID,
        "title": {"standoff": 12, "font": {"size": 13}},
    }
    look = {
        "font": {"family": FONT, "size": 13},
        "title": {"x": 0.005, "font": {"size": 16, "weight": 700}},
        "plot_bgcolor": CLEAR,
        "hoverlabel": HOVER_LABEL,
        "xaxis": axis | {"showgrid": False},
        "yaxis": axis,
    }
    legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    layout = {
        "template": {"layout": look},
        "height": height,
        "margin": {"l": 0, "r": 8, "t": 32, "b": 0, "pad": 4},
        "legend": legend | {"bgcolor": CLEAR},
        "showlegend": True,
        "hovermode": "closest",
    }
    return go.Figure(layout=layout)


def unchecked(traces: list[dict[str, Any]], layout: dict[str, Any]) -> go.Figure:
    """A figure made without Plotly's checks, which take far longer than the rest of drawing.

    Shorthands, such as a string for a title, are not expanded. Streamlit hands the browser every
    new chart twice. It is drawn only once if it has a ``datarevision`` and no template.
    """
    figure = go.Figure(traces, layout | {"datarevision": 0, "template": {}}, _validate=False)
    figure.layout.pop("template")
    return figure


def standalone(figure: go.Figure) -> go.Figure:
    """An unchecked figure as an ordinary one, to change, show or save like any other."""
    content = figure.to_dict()
    content["layout"]["template"] = {}  # or Plotly would add its own, with a tinted plot
    return go.Figure(content)


def heading(title: str, subtitle: str) -> dict[str, Any]:
    return {"text": plain(title), "subtitle": {"text": plain(subtitle), "font": {"size": 13}}}


def titled(figure: go.Figure, title: str, subtitle: str) -> go.Figure:
    return figure.update_layout(title=heading(title, subtitle), margin={"t": 76})


def model_colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each of these models, all different as far as there are enough.

    A shipped model always has its own colour, which a variant of it gets if the model itself is
    not among these. Any other model gets a spare colour by its name, or the next that is free.
    """
    labels, spare = list(dict.fromkeys(labels)), _SPARE_COLOURS
    colours = {label: _MODEL_COLOURS[label] for label in labels if label in _MODEL_COLOURS}
    for label in (label for label in labels if label not in _MODEL_COLOURS):
        name, taken = label.partition(" · ")[0], list(colours.values())
        first = zlib.crc32(name.encode(errors="replace")) % len(spare)
        own = [_MODEL_COLOURS[name]] if name in _MODEL_COLOURS else []
        colours[label] = min([*own, *spare[first:], *spare[:first]], key=taken.count)
    return {label: colours[label] for label in labels}


def model_colour(label: str) -> str:
    return model_colours([label])[label]


def series_colour(index: int) -> str:
    return _SERIES_COLOURS[index % len(_SERIES_COLOURS)]


def series_marker(index: int) -> str:
    return _SERIES_MARKERS[index % len(_SERIES_MARKERS)]


def shade_colour(shade: float) -> tuple[str, float]:
    """A colour and its opacity: orange towards 0, blue towards 1, and faint between."""
    return "#e0700f" if shade < 0.5 else "#3d8fd6", round(0.08 + abs(shade - 0.5) * 1.1, 3)


def chosen_bar(x: float) -> dict[str, Any]:
    """A bar behind the chosen layer. The app knows it by name, and leaves it out of files."""
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "y domain", "layer": "below"}
    look = {"line": {"color": NEUTRAL, "width": 14}, "opacity": 0.2}
    return {"type": "line", "name": "chosen", **place, **look}


def error_bars(
    values: Iterable[float], low: Iterable[float], high: Iterable[float]
) -> dict[str, object]:
    points = list(zip(values, low, high, strict=True))
    return {
        "array": [top - value for value, _, top in points],
        "arrayminus": [value - bottom for value, bottom, _ in points],
        "color": NEUTRAL,
        "thickness": 1.5,
        "width": 0,
    }


def range_of(values: Iterable[float]) -> list[float]:
    """The range of an axis that holds all of these, with a little room at either end."""
    known = [float(value) for value in values if math.isfinite(value)] or [0.0]
    low, high = min(known), max(known)
    room = 0.05 * (high - low or abs(high) or 1)
    return [low - room, high + room]
