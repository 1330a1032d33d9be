"""How well each way of scoring a phrase does on the tests that share one measure."""

import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import numbers, style
from cap_core.literalness.accuracy import CHIP, FREQUENCY, MULTILINGUAL, OURS, PROBE

_LOOKS = {
    OURS: (style.PROTOCOL_COLOURS["average"], "circle"),
    MULTILINGUAL: (style.series_colour(4), "square"),
    PROBE: (style.series_colour(1), "triangle-up"),
    FREQUENCY: (style.NEUTRAL, "x"),
}
MEASURES = {
    "AUC": ("Is this use literal?", "AUC within a phrase (chance is 0.5)"),
    "F1": ("Where are the idioms?", "F1 over words"),
    "ρ": ("How literal is it?", "Spearman’s ρ with people"),
}
"""The question that each measure answers, and its axis."""
_ROW_PIXELS = 21
_HEADING_ROWS = 1.5


def accuracy_figure(results: pd.DataFrame, ceiling: tuple[float, float, float]) -> go.Figure:
    """``results`` are rows of ``Accuracy.table()``. ``ceiling`` is drawn for CHIP."""
    measure = results["measure"].iloc[0]
    results = results.assign(row=0.0)
    figure, row = style.base_figure(height=100), 0.0
    for test, rows in results.groupby("test", sort=False):
        size = f"n = {rows['n'].max():,} {rows['unit'].iloc[0]}"
        heading = {"text": f"<b>{test}</b>, {size}", "xanchor": "left", "showarrow": False}
        figure.add_annotation(x=0, xref="paper", y=row, **heading)
        results.loc[rows.index, "row"] = [row + 1 + at for at in range(len(rows))]
        if test == CHIP:
            _add_ceiling(figure, ceiling, row + 0.6, row + len(rows) + 0.4)
        row += len(rows) + _HEADING_ROWS
    for method, rows in results.groupby("method", sort=False):
        _add_method(figure, str(method), rows)
    question, axis = MEASURES[measure]
    lowest = min(results["low"].min(), 0.5 if measure == "AUC" else 0) - 0.03
    return figure.update_layout(
        height=round(135 + _ROW_PIXELS * row),
        title={"text": question, "font": {"size": 17}},
        margin={"t": 36},
        xaxis={"title": axis, "range": [lowest, 1.08], "zeroline": measure == "ρ"},
        yaxis={"visible": False, "range": [row - 0.7, -0.6]},
    )


def _add_method(figure: go.Figure, method: str, rows: pd.DataFrame) -> None:
    colour, symbol = _LOOKS[method]
    figure.add_scatter(
        x=list(rows["value"]),
        y=list(rows["row"]),
        name=method,
        mode="markers",
        marker={"color": colour, "symbol": symbol, "size": 10},
        error_x=style.error_bars(rows["value"], rows["low"], rows["high"]),
        hovertext=[
            f"{method}: {numbers.estimate(row.value, row.low, row.high)}, n = {row.n:,} {row.unit}"
            for row in rows.itertuples()
        ],
        hoverinfo="text",
    )
    for row in rows.itertuples():
        value = f"{row.value:z.2f}".replace("-", "−")
        beside = {"xanchor": "left", "xshift": 5, "showarrow": False}
        figure.add_annotation(x=row.high, y=row.row, text=value, **beside)


def _add_ceiling(
    figure: go.Figure, ceiling: tuple[float, float, float], top: float, bottom: float
) -> None:
    _, low, high = ceiling
    colour = style.translucent(style.NEUTRAL, 0.2)
    band = {"x0": low, "x1": high, "y0": top, "y1": bottom}
    figure.add_shape(type="rect", fillcolor=colour, line_width=0, layer="below", **band)
    label = {"text": "one rater<br>vs. the rest", "xanchor": "left", "showarrow": False}
    figure.add_annotation(x=high, y=(top + bottom) / 2, **label)
