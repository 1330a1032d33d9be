"""Measures of information against the layer."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import labels, style
from cap_core.figures.direct_labels import label_lines, range_of


def by_layer_figure(
    lines: Mapping[str, pd.DataFrame], column: str, title: str, subtitle: str, axis: str
) -> go.Figure:
    """Each line has the columns ``layer``, ``column`` and that column's interval."""
    figure = style.base_figure(height=380)
    for index, (label, points) in enumerate(lines.items()):
        points = points.dropna(subset=f"{column}_ci_low")
        x, name = list(points["layer"]), style.plain(label)
        estimates = [points[column + end] for end in ("", "_ci_low", "_ci_high")]
        hover = (
            f"<b>{name}, layer {layer}</b><br>{labels.estimate(*estimate)}"
            for layer, *estimate in zip(x, *estimates, strict=True)
        )
        look = style.series_colour(index), style.series_marker(index), "solid"
        style.add_line(figure, x, estimates, name, look, hover)
    figure.add_hline(0, line={"color": style.NEUTRAL, "width": 1})
    last = max(int(points["layer"].max()) for points in lines.values())
    style.titled(figure, title, subtitle).update_layout(
        xaxis=style.layer_axis(last + 1) | {"title": "Layer", "dtick": -(-last // 12) or 1},
        yaxis={"title": axis},
    )
    return label_lines(figure, range_of(*(trace.y for trace in figure.data)))
