"""Probes against each other: at one layer, over training sizes, over layers, and their weights."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import labels, style

_AXES = {
    "error_ratio": "Error ratio (0 perfect, 1 chance)",
    "cosine": "Cosine (higher is better)",
}


def is_best(rows: pd.DataFrame, measure: str) -> pd.Series:
    """Which probe of a panel has the best mean. A probe with no rival is not marked."""
    values = rows[measure] * (-1 if measure == "error_ratio" else 1)
    return (values == values.max()) & (values.nunique() > 1)


def comparison_figure(
    rows: pd.DataFrame, model: str, representation: str, measure: str
) -> go.Figure:
    """``rows`` has one row a probe, with the paper's value in ``paper`` and ``paper_note``."""
    figure = _panel(rows, model, representation, 330)
    names, best = [labels.PROBES[probe] for probe in rows["probe"]], is_best(rows, measure)
    colour = style.model_colour(model)
    figure.add_scatter(
        x=list(rows[measure]),
        y=names,
        mode="markers",
        name="Ours",
        marker={
            "color": colour,
            "symbol": ["star" if each else "circle" for each in best],
            "size": [17 if each else 10 for each in best],
            "line": {"width": 0},
            "opacity": 1,
        },
        error_x=style.error_bars(*_bounds(rows, measure)),
        hovertext=_hover(rows, measure, names),
        hoverinfo="text",
    )
    mark_papers(figure, rows, names)
    ticks = [f"<b>{n} (best)</b>" if each else n for n, each in zip(names, best, strict=True)]
    scale = {"range": [0, max(1, rows[measure].max()) + 0.03]} if measure == "error_ratio" else {}
    figure.update_layout(
        xaxis={"title": _AXES[measure], "nticks": 6, "showgrid": True, **scale},
        yaxis={"autorange": "reversed", "tickvals": names, "ticktext": ticks},
        showlegend=bool(rows["paper"].notna().any()),
    )
    return figure


def learning_figure(rows: pd.DataFrame, model: str, representation: str) -> go.Figure:
    """Probes that learn nothing are flat, so the best of them is drawn as the line to beat."""
    figure = _panel(rows, model, representation, 380)
    learned = rows["probe"].isin(["lin", "aff", "mlp"])
    fixed = rows[~learned].sort_values("cosine")["probe"].tail(1)
    for probe, own in rows[learned | rows["probe"].isin(fixed)].groupby("probe", sort=False):
        points = [f"{labels.PROBES[probe]}, {n:,} training phrases" for n in own["n_train"]]
        _line(figure, own, "train_share", "cosine", probe, points)
    shares = sorted(set(rows["train_share"]))
    ticks = [share for share in shares if share >= 1e-4]
    figure.update_layout(
        xaxis={
            "title": "Share of the training set",
            "type": "log",
            "tickvals": ticks,
            "ticktext": [f"{share * 100:g}%" for share in ticks],
            "tickangle": 0,
        },
        yaxis={"title": "Cosine"},
    )
    return figure


def layers_figure(rows: pd.DataFrame, model: str, representation: str, measure: str) -> go.Figure:
    figure = _panel(rows, model, representation, 400)
    for probe, own in rows.groupby("probe", sort=False):
        points = [f"{labels.PROBES[probe]}, layer {layer}" for layer in own["layer"]]
        _line(figure, own, "layer", measure, probe, points)
    figure.update_layout(
        xaxis=style.layer_axis(int(rows["layer"].max()) + 1)
        | {"title": "Layer (0 is the embeddings)"},
        yaxis={"title": _AXES[measure], "rangemode": "normal" if measure == "cosine" else "tozero"},
    )
    return figure


def weights_figure(rows: pd.DataFrame) -> go.Figure:
    """``rows`` has one row a bar, named by ``name``."""
    figure = style.base_figure(height=130 + 44 * len(rows))
    names = [style.plain(name) for name in rows["name"]]
    for side, colour in zip(("left", "right"), style.CHILD_COLOURS, strict=True):
        column = f"{side}_weight"
        figure.add_bar(
            x=list(rows[column]),
            y=names,
            orientation="h",
            name=f"{side.title()} child",
            marker_color=colour,
            text=[f"{side} {weight:.2f}" for weight in rows[column]],
            textfont={"color": "white"},
            insidetextanchor="middle",
            error_x=style.error_bars(*_bounds(rows, column)) if side == "left" else None,
            hovertext=_hover(rows, column, names),
            hoverinfo="text",
        )
    figure.add_vline(0.5, line={"color": style.NEUTRAL, "dash": "dot"})
    figure.update_layout(
        barmode="relative",
        legend_traceorder="normal",
        xaxis={"title": "Share of the weight", "tickformat": ".0%"},
        yaxis={"autorange": "reversed", "type": "category"},
    )
    return figure


def mark_papers(figure: go.Figure, rows: pd.DataFrame, names: Sequence[str]) -> None:
    """The values in the column ``paper``, if there are any, each with any ``paper_note``."""
    if rows["paper"].notna().any():
        notes = rows.get("paper_note", [""] * len(rows))
        figure.add_scatter(
            x=list(rows["paper"]),
            y=names,
            mode="markers",
            name="The paper’s",
            marker=style.PAPER_MARKER,
            hovertext=list(map("The paper’s value: {:g} {}".format, rows["paper"], notes)),
            hoverinfo="text",
        )


def of_model(figure: go.Figure, model: str) -> go.Figure:
    """Puts the model's colour before the title."""
    swatch = f"<span style='color:{style.model_colour(model)}'>■</span>"
    return figure.update_layout(title_text=f"{swatch} {figure.layout.title.text}")


def _panel(rows: pd.DataFrame, model: str, representation: str, height: int) -> go.Figure:
    model = re.sub(r" · (\d+ layers|sample of [\d,]+)", "", model)  # the axis and n say as much
    subtitle = f"{representation}, n = {rows['n_phrases'].iloc[0]:,}"
    return of_model(style.titled(style.base_figure(height), model, subtitle), model)


def _line(
    figure: go.Figure, rows: pd.DataFrame, x: str, measure: str, probe: str, points: Sequence[str]
) -> None:
    colour = style.PROBE_COLOURS[probe]
    known = rows[rows[f"{measure}_ci_low"].notna()]
    figure.add_trace(style.band(list(known[x]), *_bounds(known, measure)[1:], colour, probe))
    figure.add_scatter(
        x=list(rows[x]),
        y=list(rows[measure]),
        name=labels.PROBES[probe],
        mode="lines+markers",
        line={"color": colour, "width": 2},
        marker={"symbol": style.PROBE_MARKERS[probe], "size": 7},
        legendgroup=probe,
        hovertext=_hover(rows, measure, points),
        hoverinfo="text",
    )


def _bounds(rows: pd.DataFrame, measure: str) -> tuple[Any, Any, Any]:
    return rows[measure], rows[f"{measure}_ci_low"], rows[f"{measure}_ci_high"]


def _hover(rows: pd.DataFrame, measure: str, names: Sequence[str]) -> list[str]:
    estimates = map(labels.estimate, *_bounds(rows, measure))
    return [f"<b>{name}</b><br>{text}" for name, text in zip(names, estimates, strict=True)]
