"""Reconstruction error by kind of phrase: a ranking, the trend with length, and distributions."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .. import labels
from . import style

AXES = {"error": "Error (1 − cosine)", "adjusted": "Error ÷ the mean for its length"}
_BINS = 36
_LONGEST_LABEL = 30


def ranking_figure(
    groups: pd.DataFrame, measure: str, overall: float, chosen: Sequence[str]
) -> go.Figure:
    """``groups`` is indexed by id, and has a ``name`` and a ``gloss``. ``chosen`` holds ids."""
    figure = style.base_figure(height=110 + 27 * len(groups))
    places = list(range(len(groups)))
    figure.add_scatter(
        x=list(groups["mean"]),
        y=places,
        error_x=style.error_bars(groups["mean"], groups["ci_low"], groups["ci_high"]),
        **_points(groups, chosen),
    )
    figure.add_vline(
        overall,
        line={"color": style.NEUTRAL, "dash": "dot"},
        annotation={"text": "all phrases", "y": 1, "yanchor": "bottom", "xanchor": "center"},
    )
    ticks = [
        f"{style.plain(_short(name))}  <span style='color:{style.NEUTRAL}'>{n:,}</span>"
        for name, n in zip(groups["name"], groups["n"], strict=True)
    ]
    figure.update_layout(
        showlegend=False,
        xaxis={"title": AXES[measure], "nticks": 6, "exponentformat": "none"},
        yaxis={"tickvals": places, "ticktext": ticks, "range": [len(groups) - 0.5, -0.5]},
    )
    return figure


def length_figure(groups: pd.DataFrame, chosen: Sequence[str]) -> go.Figure:
    figure = style.base_figure(height=420)
    figure.add_scatter(
        x=list(groups.index),
        y=list(groups["mean"]),
        error_y=style.error_bars(groups["mean"], groups["ci_low"], groups["ci_high"]),
        line={"color": style.NEUTRAL, "width": 1.5},
        **_points(groups, chosen) | {"mode": "lines+markers"},
    )
    figure.update_layout(
        showlegend=False,
        xaxis={"title": "Words in the phrase", "type": "category"},
        yaxis={"title": AXES["error"], "rangemode": "tozero", "exponentformat": "none"},
    )
    return figure


def distribution_table(everything: pd.Series, groups: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Histograms on shared logarithmic bins. The outermost bins take in the few beyond them."""
    low, high = everything.clip(lower=1e-12).quantile([0.0005, 0.9995])
    edges = np.geomspace(low, high * 1.001, _BINS + 1)
    tables = []
    for name, values in (("All phrases", everything), *groups.items()):
        counts = np.histogram(values.clip(low, high), edges)[0]
        columns = {"from": edges[:-1], "to": edges[1:], "n": counts, "share": counts / len(values)}
        tables.append(pd.DataFrame({"phrases": name, **columns}))
    return pd.concat(tables, keys=range(len(tables)))


def distribution_figure(histograms: pd.DataFrame, measure: str) -> go.Figure:
    figure = style.base_figure(height=340)
    for index, bins in histograms.groupby(level=0):
        colour = style.series_colour(index - 1) if index else style.NEUTRAL
        dash = style.SERIES_DASHES[index - 1]
        figure.add_scatter(
            x=[*bins["from"], bins["to"].iloc[-1]],
            y=[*bins["share"], bins["share"].iloc[-1]],
            name=f"{style.plain(_short(bins['phrases'].iloc[0]))} (n = {bins['n'].sum():,})",
            mode="lines",
            line={"color": colour, "shape": "hv", "width": 2 if index else 0, "dash": dash},
            fill="tozeroy",
            fillcolor=style.translucent(colour, 0.12 if index else 0.25),
            hovertemplate="%{y:.1%} near %{x:.3g}<extra></extra>",
        )
    low, high = histograms["from"].min(), histograms["to"].max()
    steps = (1, 2, 5) if high / low < 100 else (1,)
    ticks = [step * 10.0**power for power in range(-12, 4) for step in steps]
    figure.update_layout(
        legend_traceorder="normal",
        xaxis={"title": AXES[measure], "type": "log", "tickvals": ticks, "tickformat": "~g"},
        yaxis={"title": "Share of phrases", "tickformat": ".0%"},
    )
    return figure


def _points(groups: pd.DataFrame, chosen: Sequence[str]) -> dict[str, object]:
    colours = {kind: style.series_colour(index) for index, kind in enumerate(chosen)}
    return {
        "mode": "markers",
        "marker": {
            "color": [colours.get(kind, style.NEUTRAL) for kind in groups.index],
            "size": [14 if kind in colours else 9 for kind in groups.index],
            "opacity": 1,
        },
        "unselected": {"marker": {"opacity": 1}},
        "customdata": [[kind] for kind in groups.index],
        "hovertext": [
            f"<b>{style.plain(row.name)}</b><br>"
            + (f"{style.plain(row.gloss)}<br>" if row.gloss else "")
            + f"{labels.estimate(row.mean, row.ci_low, row.ci_high)}, n = {row.n:,}"
            for row in groups.itertuples()
        ],
        "hoverinfo": "text",
    }


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
