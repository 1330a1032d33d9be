"""One look for every chart: colour and marker say the protocol, and the dash says the level."""

import html

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe set, and a violet for their average. All read on light and dark.
PROTOCOL_COLOURS = {
    "average": "#7b66dd",
    "max": "#d55e00",
    "mean": "#3d9fdb",
    "sum": "#009e73",
    "last": "#e69f00",
    "first": "#cc79a7",
}
PROTOCOL_MARKERS = {
    "average": "circle",
    "max": "triangle-up",
    "mean": "square",
    "sum": "cross",
    "last": "triangle-right",
    "first": "triangle-left",
}
LEVEL_DASHES = {"word": "solid", "phrase": "dash", "random": "dot", "random-phrase": "dashdot"}
NEUTRAL = "#8a8a94"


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
