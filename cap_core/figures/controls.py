"""A curve beside its controls, groups of items beside each other, and tokens saved against drop."""

from collections.abc import Iterator

import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import labels, numbers, style
from cap_core.figures.lines import Line, Look, estimates_of, series_look
from cap_core.figures.panels import Drawing, Panel
from cap_core.pooling.analysis.analysis import Analysis
from cap_core.pooling.analysis.comparison import SURVIVAL
from cap_core.pooling.analysis.controls import CURVE, DELETED, LAST, RANDOM, START, with_start
from cap_core.pooling.analysis.wording import listed

_CORNERS = ("top right", "bottom left", "top left", "bottom right")  # as points may lie close
_DELETED_MARKERS = ("x", "triangle-down", "diamond")
_MOST_GROUPS_OVERLAID = len(_DELETED_MARKERS)
_MEASURES = {
    SURVIVAL: "the share of right answers that survive",
    "log_probability_change": "the change in the answer’s log-probability",
    "margin_change": "the change in the target’s margin over its foil",
}
_CONTROL_NAMES = {RANDOM: "Random spans", LAST: "Last token", DELETED: "Deleted"}
_CONTROL_LOOKS = {
    RANDOM: Look(style.NEUTRAL, "diamond", "dot"),
    LAST: Look(style.PROTOCOL_COLOURS["last"], style.PROTOCOL_MARKERS["last"], "dash"),
    DELETED: Look(style.series_colour(1), "x", "dashdot"),
}


def analysis_drawing(analysis: Analysis, measure: str | None = None) -> Drawing:
    """A few groups are drawn together, and anything else beside its controls."""
    if _overlays_groups(analysis):
        return _groups_drawing(analysis, [measure] if measure else [SURVIVAL, analysis.change_name])
    return controls_drawing(analysis, measure or SURVIVAL)


def series_names(analysis: Analysis) -> dict[str, str]:
    """What each series' line is called. A run after a start token has a panel of its own."""
    curve = analysis.curve
    if analysis.is_against:
        return {CURVE: curve.sweep.entry.label} | {other: other for other in analysis.controls}
    names = {CURVE: f"{labels.LEVELS[curve.level]} pooled"} | _CONTROL_NAMES
    return names | {with_start(series): name for series, name in names.items()}


def points_of(analysis: Analysis, measure: str, merged: bool = False) -> pd.DataFrame:
    """A row for each point that can be drawn. ``merged`` does not split the items into groups.

    Where two sites are compared, ``unpooled_blocks`` puts both on one axis.
    """
    rows = analysis.merged_rows if merged else analysis.rows
    points = rows[["series", "layer"]].assign(
        start_token=rows["series"].str.endswith(START),
        n=rows["n" if measure == SURVIVAL else "n_measured"],
        **{measure + end: rows[measure + end] for end in ("", "_ci_low", "_ci_high")},
    )
    if analysis.groups and not merged:
        points.insert(0, "group", rows.iloc[:, 0].map(analysis.groups.name))
    lines = analysis.comparison.lines
    offsets = {series: line.sweep.manifest.site_offset for series, line in lines.items()}
    if len(set(offsets.values())) > 1:
        points["layer"] -= points["series"].map({name: line.shift for name, line in lines.items()})
        points["unpooled_blocks"] = points["layer"] + points["series"].map(offsets)
    return points[points["n"] > 0]


def controls_drawing(analysis: Analysis, measure: str = SURVIVAL, merged: bool = False) -> Drawing:
    """A panel for each group, and another for its runs after a start token."""
    names, looks = series_names(analysis), _looks(analysis)
    panels = []
    for title, points in _by_panel(points_of(analysis, measure, merged)):
        lines = [
            _line(own, names[series], looks[series], measure)
            for series, own in points.groupby("series", sort=False)
        ]
        size = _sample_size(measure, f"{points['n'].max():,}")
        if points["n"].min() < points["n"].max():
            size += f", {points['n'].min():,} for random spans"
        panels.append(_panel(analysis, title, size, measure, lines))
    caption = _what_is_shown(analysis, [measure])
    if analysis.is_against:
        caption += " The other line is the same curve of another sweep, on the same items."
    elif analysis.controls:
        caption += " The other lines are controls, on the same items."
    return Drawing(panels, _title(analysis), f"{caption} Bands are 95% intervals.", in_a_row=2)


def _overlays_groups(analysis: Analysis) -> bool:
    if analysis.groups is None or analysis.is_against:
        return False
    return len(analysis.groups.values) <= _MOST_GROUPS_OVERLAID


def drawn_points(analysis: Analysis, measure: str) -> pd.DataFrame:
    """The points of ``analysis_drawing``. Groups drawn together are only pooled and deleted."""
    points = points_of(analysis, measure)
    if not _overlays_groups(analysis):
        return points
    return points[points["series"].isin(map(analysis.comparison.judged, (CURVE, DELETED)))]


def _groups_drawing(analysis: Analysis, measures: list[str]) -> Drawing:
    """A colour for each group, solid where its spans are pooled and dashed where deleted."""
    assert analysis.groups
    order = list(map(analysis.groups.name, analysis.groups.values))
    has_deleted = DELETED in analysis.controls
    panels = []
    for measure in measures:
        points, lines = drawn_points(analysis, measure), []
        for (group, series), own in points.groupby(["group", "series"], sort=False):
            place = order.index(group)
            look = series_look(place)._replace(dash="solid")
            name = f"{group}, pooled" if has_deleted else group
            if series == analysis.comparison.judged(DELETED):
                look = Look(look.colour, _DELETED_MARKERS[place], "dash")
                name = f"{group}, deleted"
            lines.append(_line(own, name, look, measure))
        if lines:
            counts = points.groupby("group", sort=False)["n"].max()
            sizes = ", ".join(f"{n:,} ({group})" for group, n in counts.items())
            panels.append(_panel(analysis, "", _sample_size(measure, sizes), measure, lines))
    caption = f"{_what_is_shown(analysis, measures)} The items are split by {analysis.by}."
    if has_deleted:
        caption += " Dashed lines show the same items with the spans deleted instead."
    else:
        caption += " Without the control of deleting the spans, the groups cannot be compared."
    if analysis.comparison.after_start:
        caption += " Each prompt follows a start token."
    return Drawing(panels, _title(analysis), f"{caption} Bands are 95% intervals.", in_a_row=2)


def _by_panel(points: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    has_both_framings = points["start_token"].any()
    groups = points.groupby("group", sort=False) if "group" in points else [("", points)]
    for group, own in groups:
        for started, framed in own.groupby("start_token"):
            framing = "after a start token" if started else "as asked"
            if not has_both_framings:
                yield group, framed
            else:
                yield f"{group}, {framing}" if group else framing.capitalize(), framed


def _looks(analysis: Analysis) -> dict[str, Look]:
    model = analysis.curve.sweep.entry.label
    colours = style.model_colours([model, *analysis.controls] if analysis.is_against else [model])
    looks = {CURVE: Look(colours[model], style.PROTOCOL_MARKERS[analysis.curve.protocol])}
    if analysis.is_against:
        return looks | {name: Look(colours[name], "diamond", "dash") for name in analysis.controls}
    looks |= _CONTROL_LOOKS
    return looks | {with_start(series): look for series, look in looks.items()}


def _line(points: pd.DataFrame, name: str, look: Look, measure: str) -> Line:
    y, low, high = estimates_of(points, measure)
    hover = [
        f"<b>{style.plain(name)}, layer {layer}</b><br>{numbers.measured(measure, *estimate)}"
        for layer, *estimate in zip(points["layer"], y, low, high, strict=True)
    ]
    x = points.get("unpooled_blocks", points["layer"]).tolist()
    return Line(name, x, y, look, low, high, hover, joined=len(x) > 1)


def _panel(analysis: Analysis, title: str, size: str, measure: str, lines: list[Line]) -> Panel:
    manifests = [line.sweep.manifest for line in analysis.comparison.lines.values()]
    n_layers = manifests[0].model.n_layers
    x_axis = style.layer_axis(n_layers)
    if len({manifest.site_offset for manifest in manifests}) > 1:
        x_axis |= {"title": "Blocks run before pooling", "range": style.layer_range(n_layers)}
    return Panel(title, size, x_axis, style.MEASURE_AXES[measure], lines)


def _sample_size(measure: str, n: str) -> str:
    return f"n = {n} {'right answers' if measure == SURVIVAL else 'items'}"


def _title(analysis: Analysis) -> str:
    entry = analysis.curve.sweep.entry
    return f"{entry.label} · {labels.task_title(entry.task)}"


def _what_is_shown(analysis: Analysis, measures: list[str]) -> str:
    curve = analysis.curve
    spans = "the marked spans" if curve.level == "given" else labels.LEVELS[curve.level].lower()
    names = [
        labels.PROTOCOLS[each].lower() for each in curve.sweep.protocols_behind(curve.protocol)
    ]
    how = f"averaged over {listed(names)}" if len(names) > 1 else f"by their {names[0]}"
    what = listed([_MEASURES[measure] for measure in measures])
    model, *variants = curve.sweep.entry.label.split(" · ")
    if variants:
        model += f" ({', '.join(variants)})"
    return f"For {model}, {what} when {spans} are pooled at a layer, {how}."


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
                f"{numbers.percent(p.token_reduction)} shorter, {numbers.percent(p.drop)} break<br>"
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
