"""Probes against each other: at one layer, over training sizes, over layers, and their weights.

A panel's ``rows`` are those of ``summarise_fits`` for one model and representation.
"""

import re
from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import labels, numbers, style
from cap_core.figures.lines import Line, Look, Trace, estimates_of
from cap_core.figures.panels import Axis, Panel

MEASURES = {
    "error_ratio": "Error ratio (0 perfect, 1 chance)",
    "cosine": "Cosine (higher is better)",
}
_LEARNED = ("lin", "aff", "mlp")
_ROW_HEIGHT = 32


def is_best(rows: pd.DataFrame, measure: str) -> pd.Series:
    """Which probe of a panel has the best mean. A probe with no rival is not marked."""
    values = -rows[measure] if measure == "error_ratio" else rows[measure]
    return (values == values.max()) & (values.nunique() > 1)


def comparison_panel(rows: pd.DataFrame, model: str, representation: str, measure: str) -> Panel:
    """``rows`` has one row a probe, and may have the paper's value and its ``paper_note``."""
    names, best = [labels.PROBES[probe] for probe in rows["probe"]], is_best(rows, measure)
    values, low, high = estimates_of(rows, measure)
    ours = {
        "type": "scatter",
        "x": values,
        "y": names,
        "mode": "markers",
        "name": "Ours",
        "marker": {
            "color": style.model_colour(model),
            "symbol": ["star" if each else "circle" for each in best],
            "size": [15 if each else 9 for each in best],
            "line": {"width": 0},
            "opacity": 1,
        },
        "error_x": style.error_bars(values, low, high),
        "hovertext": _hover(rows, measure, names),
        "hoverinfo": "text",
    }
    papers = paper_traces(rows, names)
    subtitle = _subtitle(rows, representation)
    if best.any():
        subtitle += " · ★ best"
    if papers:
        subtitle += " · ◇ paper"

    x_axis: Axis = {"title": MEASURES[measure], "nticks": 5, "showgrid": True, "tickangle": 0}
    if measure == "error_ratio":
        x_axis["range"] = [0, max(1, rows[measure].max()) + 0.03]
    y_axis = {"type": "category", "range": [len(names) - 0.5, -0.5]}
    y_axis |= {"tickvals": names, "ticktext": names}
    traces, height = [ours, *papers], _ROW_HEIGHT * len(names)
    return Panel(_title(model), subtitle, x_axis, y_axis, traces=traces, height=height)


def learning_panel(rows: pd.DataFrame, model: str, representation: str) -> Panel:
    """Probes that learn nothing are flat, so the best of them is drawn as the line to beat."""
    learned = rows["probe"].isin(_LEARNED)
    fixed = rows[~learned].sort_values("cosine")["probe"].tail(1)
    lines = [
        _line(own, "train_share", "cosine", [f"{n:,} training phrases" for n in own["n_train"]])
        for _, own in rows[learned | rows["probe"].isin(fixed)].groupby("probe", sort=False)
    ]
    ticks = sorted(share for share in set(rows["train_share"]) if share >= 1e-4)
    x_axis = {
        "title": "Share of the training set",
        "type": "log",
        "tickvals": ticks,
        "ticktext": [f"{share * 100:g}%" for share in ticks],
        "tickangle": 0,
    }
    return Panel(_title(model), _subtitle(rows, representation), x_axis, _own_axis(lines), lines)


def layers_panel(rows: pd.DataFrame, model: str, representation: str, measure: str) -> Panel:
    lines = [
        _line(own, "layer", measure, [f"layer {layer}" for layer in own["layer"]])
        for _, own in rows.groupby("probe", sort=False)
    ]
    x_axis = style.layer_axis(int(rows["layer"].max()) + 1)
    x_axis["title"] = "Layer (0 is the embeddings)"
    y_axis = {"title": MEASURES[measure], "rangemode": "tozero"}
    if measure == "cosine":
        y_axis = _own_axis(lines)
    return Panel(_title(model), _subtitle(rows, representation), x_axis, y_axis, lines)


def weights_figure(rows: pd.DataFrame) -> go.Figure:
    """``rows`` has one row a bar, named by ``name``."""
    figure = style.base_figure(height=130 + 44 * len(rows))
    names = [style.plain(name) for name in rows["name"]]
    for side, colour in zip(("left", "right"), style.CHILD_COLOURS, strict=True):
        column = f"{side}_weight"
        figure.add_bar(
            x=list(rows[column]),
            y=["<br>".join(name.rsplit(" · ", 1)) for name in names],
            orientation="h",
            name=f"{side.title()} child",
            marker_color=colour,
            text=[f"{side} {weight:.2f}" for weight in rows[column]],
            textfont={"color": "white"},
            insidetextanchor="middle",
            error_x=style.error_bars(*estimates_of(rows, column)) if side == "left" else None,
            hovertext=_hover(rows, column, names),
            hoverinfo="text",
        )
    figure.add_vline(0.5, line={"color": style.NEUTRAL, "dash": "dot"})
    return figure.update_layout(
        barmode="relative",
        legend_traceorder="normal",
        xaxis={"title": "Share of the weight", "tickformat": ".0%"},
        yaxis={"autorange": "reversed", "type": "category", "showgrid": False},
    )


def paper_traces(rows: pd.DataFrame, names: Sequence[str]) -> list[Trace]:
    """A trace of the values in the column ``paper``, if there are any."""
    if "paper" not in rows or rows["paper"].isna().all():
        return []
    notes = rows.get("paper_note", [""] * len(rows))
    trace = {
        "type": "scatter",
        "x": rows["paper"].tolist(),
        "y": list(names),
        "mode": "markers",
        "name": "The paper’s",
        "marker": style.PAPER_MARKER,
        "hovertext": [
            f"The paper’s value: {value:g} {note}"
            for value, note in zip(rows["paper"], notes, strict=True)
        ],
        "hoverinfo": "text",
    }
    return [trace]


def _title(model: str) -> str:
    return re.sub(r" · (\d+ layers|sample of [\d,]+)", "", model)  # the axis and n say as much


def _subtitle(rows: pd.DataFrame, representation: str) -> str:
    return f"{representation}, n = {rows['n_phrases'].iloc[0]:,}"


def _own_axis(lines: Sequence[Line]) -> Axis:
    """Cosines share no scale, as some models put all their vectors in one narrow cone."""
    values = [value for line in lines for value in (*line.y, *line.low, *line.high)]
    return {"title": "Cosine", "range": style.range_of(values), "nticks": 6}


def _line(rows: pd.DataFrame, x: str, measure: str, places: Sequence[str]) -> Line:
    probe = rows["probe"].iloc[0]
    name = labels.PROBES[probe]
    dash = "solid" if probe in _LEARNED else "dot"
    look = Look(style.PROBE_COLOURS[probe], style.PROBE_MARKERS[probe], dash)
    values, low, high = estimates_of(rows, measure)
    hover = _hover(rows, measure, [f"{name}, {place}" for place in places])
    return Line(name, rows[x].tolist(), values, look, low, high, hover)


def _hover(rows: pd.DataFrame, measure: str, names: Sequence[str]) -> list[str]:
    estimates = map(numbers.estimate, *estimates_of(rows, measure))
    return [f"<b>{name}</b><br>{text}" for name, text in zip(names, estimates, strict=True)]
