"""The share of right answers that survive, against the layer at which spans are pooled.

The colour says the model, unless a panel compares protocols. The dash says the level.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

from cap_core.figures import labels, style
from cap_core.figures.curve_data import Curve
from cap_core.figures.direct_labels import LONGEST, SHARES, Marks, names_trace, range_of

_MOST_NAMED = 6
"""More curves than this get a legend, and only a few markers each."""
_PLOT, _TOP = 310, 70
Trace = dict[str, Any]


class _Look(NamedTuple):
    series: str
    """The model or protocol, in a panel that compares them."""
    colour: str
    marker: str
    paper_marker: str


def curves_figure(
    curves: Sequence[Curve],
    *,
    title: str,
    relative: bool = False,
    bands: bool = True,
    paper: bool = True,
    marked: tuple[Curve, int] | None = None,
    measure: str = "survival",
    models: Sequence[str] = (),
) -> go.Figure:
    """One panel. A point's ``customdata`` is its curve's index and its layer.

    ``models`` names all those on the page, so that its panels agree in their colours.
    """
    own = list(dict.fromkeys(curve.model_name for curve in curves))
    looks = _looks(curves, list(models or own))
    several_levels = len({curve.level for curve in curves}) > 1
    names = [_name(c, look, several_levels) for c, look in zip(curves, looks, strict=True)]
    crowded = len(curves) > _MOST_NAMED
    keyed = bool(looks[0].series) and (crowded or max(map(len, names)) > LONGEST)

    traces: list[Trace] = []
    lines: list[Marks] = []
    printed: dict[str, list[Marks]] = {}
    listed: set[str] = set()
    shaded: dict[object, Trace] = {}
    # Where the legend names the models or protocols, the plot names the levels, each at one line.
    deepest = {curve.level: curve for curve in sorted(curves, key=lambda curve: curve.n_layers)}
    for index, (curve, look, name) in enumerate(zip(curves, looks, names, strict=True)):
        x, (y, low, high) = curve.depths(curve.layers, relative), curve.estimates(measure)
        drawn = [line := _line(curve, x, name, look, index, measure)]
        if bands:
            band = style.band(x, low, high, look.colour, look.series)
            # The browser's time goes by the number of traces, so a crowded series' bands share one.
            first = shaded.setdefault(look.series if crowded else index, band)
            if first is band:
                drawn.insert(0, band)
            else:
                first |= {axis: [*first[axis], None, *band[axis]] for axis in "xy"}
        dash = style.LEVEL_DASHES[curve.level]
        if crowded:
            line["marker"]["maxdisplayed"] = 2
        if keyed:
            line |= {"name": look.series, "showlegend": look.series not in listed}
            listed.add(look.series)
            level = labels.LEVELS[curve.level] * (deepest[curve.level] is curve)
            lines.append(Marks(x, y, level, (dash,)))
        else:
            shared = bool(look.series) and several_levels  # then only the dash says the level
            lines.append(Marks(x, y, name, (*[dash] * shared, look.marker), look.colour))
        if paper and measure == "survival" and len(curve.paper):
            cells = _paper(curve, curve.depths(curve.paper["layer"], relative), look, index)
            drawn.append(cells)
            marks = Marks(cells["x"], cells["y"], "", (look.paper_marker,), look.colour, False)
            printed.setdefault(curve.level, []).append(marks)
        for trace in drawn:
            trace["legendgroup"] = look.series
        traces += drawn

    x_axis = _depth_axis(curves, relative)
    y_axis: dict[str, Any] = style.MEASURE_AXES[measure] | {"range": SHARES, "dtick": 0.25}
    if measure not in labels.SHARES:
        values = (part for curve in curves for part in curve.estimates(measure))
        y_axis = style.MEASURE_AXES[measure] | {"range": range_of(*values)}
    cells_named = [_paper_name(level, marks, several_levels) for level, marks in printed.items()]
    traces.append(names_trace([*cells_named, *lines], x_axis["range"], y_axis["range"], _PLOT))

    protocols = list(dict.fromkeys(labels.PROTOCOLS[curve.protocol] for curve in curves))
    unnamed = [labels.LEVELS[curves[0].level]] if looks[0].series and not several_levels else []
    about = [*unnamed, *protocols * (len(protocols) == 1), _sample_sizes(curves, measure)]
    heading = style.heading(" · ".join([title, *own * (len(own) == 1)]), " · ".join(about))
    layout = _layout(heading, x_axis, y_axis, len(listed))
    chosen = marked[0].depths([marked[1]], relative) if marked else []
    layout["shapes"] = [style.chosen_bar(x) for x in chosen]
    return style.unchecked(traces, layout)


def _depth_axis(curves: Sequence[Curve], relative: bool) -> Trace:
    if relative:
        deepest = max(curve.depths([curve.n_layers - 1], relative)[0] for curve in curves)
        title, span = "Relative depth of pooling", [-0.04, max(deepest, 1) + 0.04]
        return {"title": title, "tickformat": ".0%", "range": span, "dtick": 0.25}
    axis = style.layer_axis(max(curve.n_layers for curve in curves))
    if any(curve.site_offset for curve in curves):
        deepest = max(curve.depths([curve.n_layers - 1])[0] for curve in curves)
        axis |= {"title": "Blocks run before pooling", "range": [-0.5, deepest + 0.5]}
    return axis


def _layout(heading: Trace, x_axis: Trace, y_axis: Trace, n_in_legend: int) -> dict[str, Any]:
    """Every size is fixed, so that the browser need not measure the chart and draw it again.

    It reads on light and dark. The text's colour comes from the theme, or from curves.css.
    """
    key = 19 * n_in_legend + 14 if n_in_legend else 0
    below, clear = style.AXIS_ROOM + key, "rgba(0,0,0,0)"
    layout: dict[str, Any] = style.layout(_TOP + _PLOT + below) | {
        "title": heading | {"x": 0.005, "font": {"size": 16, "weight": 700}},
        "font": {"family": '"Source Sans", sans-serif', "size": 13},
        "paper_bgcolor": clear,
        "plot_bgcolor": clear,
        "hoverlabel": {"bgcolor": "white", "bordercolor": style.NEUTRAL, "font": {"color": "#222"}},
        "margin": {"l": 60, "r": 8, "t": _TOP, "b": below, "autoexpand": False},
        "showlegend": bool(key),
        "legend": {"x": 0, "y": -style.AXIS_ROOM / _PLOT, "yanchor": "top", "tracegroupgap": 0},
        "clickmode": "event+select",
        "dragmode": "pan",
    }
    layout["legend"] |= {"maxheight": key + 20, "font": {"size": 12}}
    grid = {"gridcolor": style.translucent(style.NEUTRAL, 0.22), "ticklabelstandoff": 4}
    for name, axis in (("xaxis", x_axis | {"showgrid": False}), ("yaxis", y_axis | grid)):
        title = {"text": axis["title"], "font": {"size": 14}}
        layout[name] |= axis | {"title": title, "automargin": False, "type": "linear"}
    return layout


def _looks(curves: Sequence[Curve], models: list[str]) -> list[_Look]:
    colours, looks = style.model_colours(models), []
    by_model = len({curve.model_name for curve in curves}) > 1
    by_protocol = len({curve.protocol for curve in curves}) > 1
    for curve in curves:
        colour, marker = colours[curve.model_name], style.LEVEL_MARKERS[curve.level]
        if by_model:
            marker = style.series_marker(models.index(curve.model_name))
        elif by_protocol:
            colour = style.PROTOCOL_COLOURS[curve.protocol]
            marker = style.PROTOCOL_MARKERS[curve.protocol]
        parts = [curve.model_name] * by_model + [labels.PROTOCOLS[curve.protocol]] * by_protocol
        hollow = "-open-dot" if parts and curve.level == "phrase" else "-open"
        looks.append(_Look(style.plain(", ".join(parts)), colour, marker, marker + hollow))
    return looks


def _name(curve: Curve, look: _Look, several_levels: bool) -> str:
    level = labels.LEVELS[curve.level]
    return look.series + f", {level.lower()}" * several_levels if look.series else level


def _paper_name(level: str, marks: Sequence[Marks], several_levels: bool) -> Marks:
    """One name for all of the paper's markers of a level."""
    name = "Paper" + f", {labels.LEVELS[level].lower()}" * several_levels
    if len(marks) == 1 and marks[0].symbols[0] in ("circle-open", "square-open"):
        return marks[0]._replace(name=name)
    x, y = [v for each in marks for v in each.x], [v for each in marks for v in each.y]
    return Marks(x, y, name, ("circle-open" + "-dot" * (level == "phrase"),), joined=False)


def _sample_sizes(curves: Sequence[Curve], measure: str) -> str:
    sizes = [curve.n_for(measure) for curve in curves]
    n = f"{min(sizes):,}" if len(set(sizes)) == 1 else f"{min(sizes):,} to {max(sizes):,}"
    counted = "pairs" if curves[0].of_pairs else "answers"
    if any(curve.n_for(measure) > curve.n_tested for curve in curves):
        return f"n = {n} {counted}, right or wrong"
    if measure == "pooled_survival" or all(curve.sets_apart for curve in curves):
        return f"n = {n} pooled right {counted}"
    if len({curve.n_items for curve in curves}) == 1 and len(set(sizes)) == 1:
        return f"n = {n} right {counted} of {curves[0].n_items:,}"
    return f"n = {n} right {counted}"


def _line(curve: Curve, x: list[float], name: str, look: _Look, index: int, measure: str) -> Trace:
    estimates = curve.estimates(measure)
    return {
        "type": "scatter",
        "x": x,
        "y": estimates[0],
        "name": name,
        "mode": "lines+markers",
        "line": {"color": look.colour, "dash": style.LEVEL_DASHES[curve.level], "width": 2},
        "marker": {"symbol": look.marker, "size": 7 if look.marker in ("circle", "square") else 9},
        "unselected": {"marker": {"opacity": 1}},
        "customdata": [[index, layer] for layer in curve.layers],
        "hovertext": [
            f"<b>{name}, layer {layer}</b><br>{labels.measured(measure, *estimate)}<br>"
            f"n = {curve.n_for(measure):,} · click for the items"
            for layer, *estimate in zip(curve.layers, *estimates, strict=True)
        ],
        "hoverinfo": "text",
    }


def _paper(curve: Curve, x: list[float], look: _Look, index: int) -> Trace:
    columns = ("layer", "position_percent", "drop", "note")
    layers, depths, drops, notes = (curve.paper[column].tolist() for column in columns)
    return {
        "type": "scatter",
        "x": x,
        "y": [1 - drop for drop in drops],
        "mode": "markers",
        "marker": {"symbol": look.paper_marker, "size": 13, "color": look.colour},
        "unselected": {"marker": {"opacity": 1}},
        "showlegend": False,
        "cliponaxis": False,
        "customdata": [[index, layer] for layer in layers],
        "hovertext": [
            f"<b>The paper's value</b><br>{_name(curve, look, True)}, at {depth}% depth<br>"
            f"{labels.percent(1 - drop)} survive {note}"
            for depth, drop, note in zip(depths, drops, notes, strict=True)
        ],
        "hoverinfo": "text",
    }
