"""Reconstruction error by kind of phrase: a ranking, the trend with length, and distributions.

``groups`` is indexed by id, with ``name``, ``code``, ``n``, ``mean``, ``ci_low`` and ``ci_high``.
``chosen`` gives some of those ids a colour.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import pandas as pd

from cap_core.figures import numbers, style
from cap_core.figures.forms import PHONE, Form
from cap_core.figures.lines import Trace
from cap_core.figures.panels import Axis, Panel

AXES = {"error": "Error (1 − cosine)", "adjusted": "Error ÷ the mean for its length"}
_BINS = 36


def type_colours(model: str) -> list[str]:
    """The model's own for the chosen type, and others for those that it is compared with."""
    return list(dict.fromkeys([style.model_colour(model), *map(style.series_colour, range(4))]))


def ranking_panel(
    groups: pd.DataFrame,
    measure: str,
    overall: float,
    chosen: Mapping[str, str],
    heading: tuple[str, str],
    form: Form,
) -> Panel:
    """Names are sentences, so each stands above its point and leaves the axis its whole width."""
    names = [form.wrapped(name, min(form.width, 520) - 90 * form.scale) for name in groups["name"]]
    places = list(accumulate(24 + 17 * len(rows) for rows in names))
    x_range = style.range_of([overall, *groups["mean"], *groups["ci_low"], *groups["ci_high"]])
    bars = style.error_bars(groups["mean"], groups["ci_low"], groups["ci_high"])
    points = {"x": groups["mean"].tolist(), "y": places, "error_x": bars}
    inward = "right" if overall < sum(x_range) / 2 else "left"
    texts = {
        "type": "scatter",
        "mode": "text",
        "x": [x_range[0]] * len(places) + [overall],
        "y": [y - 7 for y in places] + [places[-1] + 8],
        "text": [
            *(
                "<br>".join(rows) + (f"  <i>n = {n:,}</i>" if groups["n"].max() > 1 else "")
                for rows, n in zip(names, groups["n"], strict=True)
            ),
            "all phrases",
        ],
        "textposition": ["top right"] * len(places) + [f"bottom {inward}"],
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    # The mean of all phrases is a stroke in each row, as one line would cross the names.
    stroke = {"type": "line", "x0": overall, "x1": overall, "line": {"color": style.NEUTRAL}}
    height = places[-1] + 28
    return Panel(
        *heading,
        {"title": AXES[measure], "range": x_range, "nticks": 6, "exponentformat": "none"},
        {"tickvals": places, "showticklabels": False, "range": [height, 4]},
        traces=[_points(groups, chosen) | points, texts],
        shapes=[stroke | {"y0": y - 5, "y1": y + 5} for y in places],
        height=height,
    )


def length_panel(
    groups: pd.DataFrame, chosen: Mapping[str, str], heading: tuple[str, str]
) -> Panel:
    line = {
        "x": list(groups.index),
        "y": groups["mean"].tolist(),
        "error_y": style.error_bars(groups["mean"], groups["ci_low"], groups["ci_high"]),
        "line": {"color": style.NEUTRAL, "width": 1.5},
        "mode": "lines+markers",
    }
    return Panel(
        *heading,
        {"title": "Words in the phrase", "type": "category", "nticks": 8, "tickangle": 0},
        {"title": AXES["error"], "rangemode": "tozero", "exponentformat": "none"},
        traces=[_points(groups, chosen) | line],
    )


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


def distribution_panels(
    histograms: pd.DataFrame, measure: str, colours: Sequence[str]
) -> list[Panel]:
    """One for each group of ``distribution_table``, with all phrases in grey behind it."""
    everything, *groups = (bins for _, bins in histograms.groupby(level=0))
    x_axis, y_axis = _histogram_axes(histograms, measure)
    return [
        Panel(
            bins["phrases"].iloc[0],
            f"n = {bins['n'].sum():,}, with all {everything['n'].sum():,} phrases in grey",
            x_axis,
            y_axis,
            traces=[_histogram(everything, style.NEUTRAL, 0), _histogram(bins, colour, 2)],
            height=200,
        )
        for bins, colour in zip(groups, colours, strict=False)
    ]


def histogram_panel(errors: pd.Series, colour: str, title: str, about: str) -> Panel:
    bins = distribution_table(errors, {})
    subtitle, traces = f"{about}; n = {len(errors):,}", [_histogram(bins, colour, 2)]
    return Panel(title, subtitle, *_histogram_axes(bins, "error"), traces=traces)


def _histogram_axes(histograms: pd.DataFrame, measure: str) -> tuple[Axis, Axis]:
    low, high = histograms["from"].min(), histograms["to"].max()
    steps = (1, 2, 5) if high / low < 100 else (1,)
    ticks = [step * 10.0**power for power in range(-12, 4) for step in steps]
    x_axis = {"title": AXES[measure], "type": "log", "tickvals": ticks, "tickformat": "~g"}
    y_range = [0, histograms["share"].max() * 1.05]
    return x_axis, {"title": "Share of phrases", "tickformat": ".0%", "range": y_range}


def _histogram(bins: pd.DataFrame, colour: str, outline: float) -> Trace:
    return {
        "type": "scatter",
        "x": [*bins["from"], bins["to"].iloc[-1]],
        "y": [*bins["share"], bins["share"].iloc[-1]],
        "name": style.plain(bins["phrases"].iloc[0]),
        "mode": "lines",
        "line": {"color": colour, "shape": "hv", "width": outline},
        "fill": "tozeroy",
        "fillcolor": style.translucent(colour, 0.12 if outline else 0.25),
        "hovertemplate": "%{y:.1%} near %{x:.3g}<extra></extra>",
    }


def _points(groups: pd.DataFrame, chosen: Mapping[str, str]) -> Trace:
    hover = []
    for row in groups.itertuples():
        name = "<br>".join(PHONE.wrapped(row.name, 260))
        code = f"{style.plain(row.code)}<br>" if row.code else ""
        value = numbers.estimate(row.mean, row.ci_low, row.ci_high)
        hover.append(f"<b>{name}</b><br>{code}{value}, n = {row.n:,}")
    return {
        "type": "scatter",
        "mode": "markers",
        "marker": {
            "color": [chosen.get(kind, style.NEUTRAL) for kind in groups.index],
            "size": [14 if kind in chosen else 9 for kind in groups.index],
            "line": {"width": 0},
            "opacity": 1,
        },
        "unselected": {"marker": {"opacity": 1}},
        "customdata": [[kind] for kind in groups.index],
        "hovertext": hover,
        "hoverinfo": "text",
    }
