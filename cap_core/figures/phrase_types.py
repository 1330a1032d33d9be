"""Reconstruction error by kind of phrase: a ranking, the trend with length, and distributions."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import labels, style

AXES = {"error": "Error (1 − cosine)", "adjusted": "Error ÷ the mean for its length"}
_BINS = 36
_LINE = 54
"""Letters that fit across a phone."""


def type_colours(model: str) -> list[str]:
    """The model's own for the chosen type, and others for those that it is compared with."""
    return list(dict.fromkeys([style.model_colour(model), *map(style.series_colour, range(4))]))


def ranking_figure(
    groups: pd.DataFrame, measure: str, overall: float, chosen: Mapping[str, str]
) -> go.Figure:
    """``groups`` is indexed by id, and has a ``name`` and a ``code``. ``chosen`` has colours by id.

    Names are sentences, so each stands above its point and leaves the axis its whole width.
    """
    names = [_lines(name) for name in groups["name"]]
    places = np.cumsum([26 + 15 * len(lines) for lines in names]).tolist()
    figure = style.base_figure(height=130 + places[-1])
    figure.add_scatter(
        x=list(groups["mean"]),
        y=places,
        error_x=style.error_bars(groups["mean"], groups["ci_low"], groups["ci_high"]),
        **_points(groups, chosen),
    )
    # The mean of all phrases is a stroke in each row, as one line would cross the names.
    stroke = {"type": "line", "x0": overall, "x1": overall, "line": {"color": style.NEUTRAL}}
    figure.update_layout(shapes=[stroke | {"y0": y - 5, "y1": y + 5} for y in places])
    figure.add_annotation(text="all phrases", x=overall, y=places[-1] + 14, showarrow=False)
    where = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "yshift": 5}
    rows = zip(names, groups["n"], groups["code"], places, strict=True)
    notes = [
        {"text": f"{'<br>'.join(lines)}  <i>n = {n:,}</i>", "y": y, "showarrow": False, **where}
        | {"align": "left", "font": {"size": 13}, "hovertext": style.plain(code) or None}
        for lines, n, code, y in rows
    ]
    figure.update_layout(
        showlegend=False,
        xaxis={"title": AXES[measure], "nticks": 6, "exponentformat": "none"},
        yaxis={"tickvals": places, "showticklabels": False, "range": [places[-1] + 24, 8]},
        annotations=[*figure.layout.annotations, *notes],
    )
    return figure


def length_figure(groups: pd.DataFrame, chosen: Mapping[str, str]) -> go.Figure:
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


def distribution_figure(
    histograms: pd.DataFrame, measure: str, colours: Sequence[str]
) -> go.Figure:
    figure = style.base_figure(height=300 + 22 * histograms["phrases"].nunique())
    for index, bins in histograms.groupby(level=0):
        colour = colours[index - 1] if index else style.NEUTRAL
        dash = style.SERIES_DASHES[index - 1]
        figure.add_scatter(
            x=[*bins["from"], bins["to"].iloc[-1]],
            y=[*bins["share"], bins["share"].iloc[-1]],
            name="<br>".join(_lines(bins["phrases"].iloc[0])) + f" (n = {bins['n'].sum():,})",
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


def _points(groups: pd.DataFrame, chosen: Mapping[str, str]) -> dict[str, object]:
    return {
        "mode": "markers",
        "marker": {
            "color": [chosen.get(kind, style.NEUTRAL) for kind in groups.index],
            "size": [14 if kind in chosen else 9 for kind in groups.index],
            "opacity": 1,
        },
        "unselected": {"marker": {"opacity": 1}},
        "customdata": [[kind] for kind in groups.index],
        "hovertext": [
            f"<b>{'<br>'.join(_lines(row.name))}</b><br>"
            + (f"{style.plain(row.code)}<br>" if row.code else "")
            + f"{labels.estimate(row.mean, row.ci_low, row.ci_high)}, n = {row.n:,}"
            for row in groups.itertuples()
        ],
        "hoverinfo": "text",
    }


def _lines(name: str) -> list[str]:
    return list(map(style.plain, textwrap.wrap(name, _LINE - 10)))
