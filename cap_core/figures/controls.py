"""A curve beside its controls, and token reduction against drop."""

import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import labels, style
from cap_core.figures.direct_labels import SHARES, Range, label_lines, range_of
from cap_core.pooling.analysis.controls import CURVE, DELETED, LAST, RANDOM, with_start

_CORNERS = ("top right", "bottom left", "top left", "bottom right")  # as points may lie close


def controls_figure(
    rows: pd.DataFrame,
    names: dict[str, str],
    protocol: str,
    title: str,
    n_layers: int,
    measure: str = "survival",
    models: tuple[str, ...] = (),
    y_range: Range | None = None,
) -> go.Figure:
    """``rows`` are those of ``controls.compare``, with ``unpooled_blocks`` if they mix sites.

    ``models`` names the curve's model, and then any other that it is set beside.
    """
    colours = [style.model_colours(models)[name] for name in models]
    own, other = (colours[0], colours[-1]) if models else (style.PROTOCOL_COLOURS[protocol],) * 2
    looks = {
        CURVE: (own, style.PROTOCOL_MARKERS[protocol], "solid"),
        RANDOM: (style.NEUTRAL, "diamond", "dot"),
        LAST: (style.PROTOCOL_COLOURS["last"], style.PROTOCOL_MARKERS["last"], "dash"),
        DELETED: (style.series_colour(1), "x", "dashdot"),
    }
    looks |= {with_start(name): look for name, look in looks.items()}
    figure = style.base_figure(height=400)
    for series, points in rows.groupby("series", sort=False):
        x, name = list(points.get("unpooled_blocks", points["layer"])), style.plain(names[series])
        estimates = [points[measure + end] for end in ("", "_ci_low", "_ci_high")]
        hover = (
            f"<b>{name}, layer {layer}</b><br>{labels.measured(measure, *estimate)}"
            for layer, *estimate in zip(points["layer"], *estimates, strict=True)
        )
        look = looks.get(series, (other, "diamond", "dash"))
        style.add_line(figure, x, estimates, name, look, hover, size=8)
    most, fewest = int(rows["n"].max()), int(rows["n"].min())
    about = f"n = {most:,} {'right answers' if measure == 'survival' else 'items'}"
    if fewest < most:
        about += f", {fewest:,} for random spans"
    if len(models) == 1:
        about = f"{models[0]} · {about}"
    x_axis = style.layer_axis(n_layers)
    if "unpooled_blocks" in rows:
        x_axis |= {"title": "Blocks run before pooling", "range": [-0.5, n_layers + 0.5]}
    style.titled(figure, title, about).update_layout(
        xaxis=x_axis, yaxis=style.MEASURE_AXES[measure]
    )
    return label_lines(figure, y_range or measure_range(rows, measure))


def measure_range(rows: pd.DataFrame, measure: str) -> Range:
    ends = ("", "_ci_low", "_ci_high")
    return SHARES if measure == "survival" else range_of(*(rows[measure + end] for end in ends))


def reduction_figure(rows: pd.DataFrame, title: str) -> go.Figure:
    """A point for each model and task: colour and number say the model, and marker the task."""
    figure = style.base_figure(height=480)
    models, tasks = (list(dict.fromkeys(rows[column])) for column in ("model", "task"))
    markers = {task: style.series_marker(index) for index, task in enumerate(tasks)}
    colours = style.model_colours(models)
    for index, model in enumerate(models):
        own, colour = rows[rows["model"] == model], colours[model]
        bars = {
            f"error_{axis}": style.error_bars(own[c], own[f"{c}_ci_low"], own[f"{c}_ci_high"])
            | {"color": style.translucent(colour, 0.5)}
            for axis, c in (("x", "token_reduction"), ("y", "drop"))
        }
        figure.add_scatter(
            x=list(own["token_reduction"]),
            y=list(own["drop"]),
            mode="markers+text",
            name=f"{index + 1}: {style.plain(model)}",
            text=str(index + 1),
            textposition=_CORNERS[index % len(_CORNERS)],
            cliponaxis=False,
            marker={"color": colour, "size": 11, "symbol": [markers[t] for t in own["task"]]},
            hovertext=[
                f"<b>{style.plain(f'{model}, {labels.task_title(p.task)}')}</b><br>"
                f"{labels.percent(p.token_reduction)} shorter, {labels.percent(p.drop)} break<br>"
                f"n = {p.n_tested:,}"
                for p in own.itertuples()
            ],
            hoverinfo="text",
            **bars,
        )
    for task, marker in markers.items():
        figure.add_scatter(
            x=[None],
            y=[None],
            mode="markers",
            name=style.plain(labels.task_title(task)),
            marker={"symbol": f"{marker}-open", "size": 10, "color": style.NEUTRAL},
        )
    sizes = f"n = {rows['n_tested'].min():,} to {rows['n_tested'].max():,} right answers a point"
    return style.titled(figure, title, sizes).update_layout(
        xaxis={"title": "Tokens removed by pooling", "tickformat": ".0%", "rangemode": "tozero"},
        yaxis=style.SURVIVAL_AXIS | {"title": "Right answers that break"},
    )
