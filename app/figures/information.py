"""Measures of information against the layer."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from .. import labels
from . import style


def by_layer_figure(
    lines: Mapping[str, pd.DataFrame], column: str, title: str, subtitle: str, axis: str
) -> go.Figure:
    """Each line has the columns ``layer``, ``column`` and that column's interval."""
    figure = style.base_figure(height=380)
    for index, (label, points) in enumerate(lines.items()):
        points = points.dropna(subset=f"{column}_ci_low")
        x, colour, name = list(points["layer"]), style.series_colour(index), style.plain(label)
        estimates = [points[column + end] for end in ("", "_ci_low", "_ci_high")]
        figure.add_trace(style.band(x, estimates[1], estimates[2], colour, name))
        figure.add_scatter(
            x=x,
            y=list(estimates[0]),
            name=name,
            legendgroup=name,
            mode="lines+markers",
            line={"color": colour, "width": 2},
            marker={"symbol": style.series_marker(index), "size": 7},
            hovertext=[
                f"<b>{name}, layer {layer}</b><br>{labels.estimate(*estimate)}"
                for layer, *estimate in zip(x, *estimates, strict=True)
            ],
            hoverinfo="text",
        )
    figure.add_hline(0, line={"color": style.NEUTRAL, "width": 1})
    last = max(int(points["layer"].max()) for points in lines.values())
    return style.titled(figure, title, subtitle).update_layout(
        xaxis=style.layer_axis(last + 1) | {"title": "Layer", "dtick": -(-last // 12) or 1},
        yaxis={"title": axis},
    )
