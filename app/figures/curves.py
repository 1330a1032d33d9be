"""The share of right answers that survive, against the layer at which spans are pooled."""

from collections.abc import Sequence

import plotly.graph_objects as go

from .. import labels
from ..data.curves import Curve
from . import style

_PAPER_MARKERS = {"word": "diamond-open", "phrase": "square-open"}
_PAPER_ENDINGS = {"word": "-open", "phrase": "-open-dot"}
"""Among several models, the paper's values take their model's marker with one of these."""


def curves_figure(
    curves: Sequence[Curve],
    *,
    title: str,
    relative: bool = False,
    bands: bool = True,
    paper: bool = True,
    marked: tuple[Curve, int] | None = None,
    measure: str = "survival",
) -> go.Figure:
    """One panel. A point's ``customdata`` starts with its curve's index and its layer."""
    models = list(dict.fromkeys(curve.sweep.model_id for curve in curves))
    # With its model's name, each entry of the legend takes a line of its own.
    figure = style.base_figure(height=370 + (32 if len(models) > 1 else 10) * len(curves))
    paper = paper and measure == "survival"
    several_protocols = len({curve.protocol for curve in curves}) > 1

    def place(curve: Curve, layers: Sequence[int]) -> list[float]:
        return [layer / max(curve.n_layers - 1, 1) if relative else layer for layer in layers]

    def paper_marker(level: str, marker: str) -> str:
        return marker + _PAPER_ENDINGS[level] if len(models) > 1 else _PAPER_MARKERS[level]

    for index, curve in enumerate(curves):
        name = labels.LEVELS[curve.level]
        if len(models) > 1:
            slot = models.index(curve.sweep.model_id)
            colour, marker = style.series_colour(slot), style.series_marker(slot)
            name += f" · {style.plain(curve.model_name)}"
        else:
            colour = style.PROTOCOL_COLOURS[curve.protocol]
            marker = style.PROTOCOL_MARKERS[curve.protocol]
            name += f" · {labels.PROTOCOLS[curve.protocol]}" if several_protocols else ""
        x = place(curve, curve.points["layer"])
        if bands:
            _, low, high = curve.estimates(measure)
            figure.add_trace(style.band(x, low, high, colour, str(index)))
        figure.add_trace(_line(curve, x, name, colour, marker, index, measure))
        if paper and len(curve.paper):
            look = {"symbol": paper_marker(curve.level, marker), "size": 11, "color": colour}
            figure.add_trace(_paper(curve, place(curve, curve.paper["layer"]), name, look, index))

    for level in dict.fromkeys(curve.level for curve in curves if paper and len(curve.paper)):
        figure.add_scatter(
            x=[None],
            y=[None],
            mode="markers",
            name=f"Paper, {labels.LEVELS[level].lower()}",
            marker={"symbol": paper_marker(level, "circle"), "size": 11, "color": style.NEUTRAL},
        )
    if marked:
        [at] = place(marked[0], [marked[1]])
        style.mark_chosen(figure, at)

    depth = {"title": "Relative depth of pooling", "tickformat": ".0%", "range": [-0.04, 1.04]}
    protocol = "" if several_protocols else f"{labels.PROTOCOLS[curves[0].protocol]} · "
    style.titled(figure, title, protocol + _sample_sizes(curves)).update_layout(
        xaxis=depth | {"dtick": 0.25}
        if relative
        else style.layer_axis(max(curve.n_layers for curve in curves)),
        yaxis=style.MEASURE_AXES[measure],
    )
    return figure


def _sample_sizes(curves: Sequence[Curve]) -> str:
    sizes = {(curve.n_tested, curve.n_items) for curve in curves}
    if curves[0].of_pairs:
        counts = dict.fromkeys(f"{n:,}" for n in (min(sizes)[0], max(sizes)[0]))
        return f"n = {' to '.join(counts)} right pairs with something to pool"
    if len(sizes) > 1:
        return f"n = {min(sizes)[0]:,} to {max(sizes)[0]:,} right answers"
    [(correct, items)] = sizes
    return f"n = {correct:,} right answers of {items:,} items"


def _line(
    curve: Curve, x: list[float], name: str, colour: str, marker: str, index: int, measure: str
) -> go.Scatter:
    return go.Scatter(
        x=x,
        y=list(curve.estimates(measure)[0]),
        name=name,
        mode="lines+markers",
        line={"color": colour, "dash": style.LEVEL_DASHES[curve.level], "width": 2},
        marker={"symbol": marker, "size": 7 if marker == "circle" else 9},
        unselected={"marker": {"opacity": 1}},
        legendgroup=str(index),
        customdata=[[index, int(layer)] for layer in curve.points["layer"]],
        hovertext=[
            f"<b>{name}, layer {layer}</b><br>{labels.measured(measure, *estimate)}<br>"
            f"n = {curve.n_tested:,} · click for the items"
            for layer, *estimate in zip(
                curve.points["layer"], *curve.estimates(measure), strict=True
            )
        ],
        hoverinfo="text",
    )


def _paper(
    curve: Curve, x: list[float], name: str, look: dict[str, object], index: int
) -> go.Scatter:
    return go.Scatter(
        x=x,
        y=list(1 - curve.paper["drop"]),
        mode="markers",
        marker=look,
        unselected={"marker": {"opacity": 1}},
        showlegend=False,
        legendgroup=str(index),
        customdata=[[index, int(layer)] for layer in curve.paper["layer"]],
        hovertext=[
            f"<b>The paper's value</b><br>{name}, at {cell.position_percent}% depth<br>"
            f"{labels.percent(1 - cell.drop)} survive {cell.note}"
            for cell in curve.paper.itertuples()
        ],
        hoverinfo="text",
    )
