"""How a sweep's right answers fare, against the layer at which spans are pooled.

The colour says the model, unless a panel compares protocols. The dash says the level, unless a
panel has only one, when it helps to tell models apart in grey.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from cap_core.figures import labels, numbers, style
from cap_core.figures.curve_data import Curve
from cap_core.figures.curve_notes import curve_notes
from cap_core.figures.forms import WIDE, Form
from cap_core.figures.lines import Line, Look, series_look
from cap_core.figures.panels import Axis, Drawing, Panel

MEANINGS = {
    "survival": "The share of right answers that stay right when spans are pooled",
    "pooled_survival": "The share of right answers that stay right, of those with a span to pool",
    "log_probability_change": "How pooling changes the log-probability of the right answer",
    "margin_change": "How pooling changes the right answer’s margin over the wrong one",
}
"""Each measure, as a caption begins."""
_MOST_LINES = 3
"""A panel with more is split, if its lines differ in several ways."""
_NAMES: dict[str, Callable[[Curve], str]] = {
    "task": lambda curve: labels.task_title(curve.task),
    "model": lambda curve: curve.model_name,
    "level": lambda curve: labels.LEVELS[curve.level],
    "protocol": lambda curve: labels.PROTOCOLS[curve.protocol],
}
"""The ways in which curves differ, and how each is worded."""


class CurveView(NamedTuple):
    measure: str = "survival"
    relative: bool = False
    """Whether layers are drawn as shares of the model's depth."""
    bands: bool = True
    paper: bool = True
    marked: tuple[Curve, int] | None = None
    """A curve and one of its layers, which gets a bar."""

    def shows_paper(self, curve: Curve) -> bool:
        return self.paper and self.measure == "survival" and len(curve.paper) > 0


def curves_figure(
    curves: Sequence[Curve],
    form: Form = WIDE,
    *,
    measure: str = "survival",
    relative: bool = False,
    paper: bool = True,
) -> go.Figure:
    return curves_drawing(curves, CurveView(measure, relative, paper=paper)).figure(form)


def curves_drawing(curves: Sequence[Curve], view: CurveView) -> Drawing:
    """A panel for each task. A point's ``customdata`` is its curve's index and its layer."""
    varied = [way for way, name in _NAMES.items() if len(set(map(name, curves))) > 1]
    splits = _splits(curves, varied)
    in_lines = [way for way in varied if way not in splits]
    colours = style.model_colours(curve.model_name for curve in curves)
    ids = {curve: index for index, curve in enumerate(curves)}

    panels = []
    for own in _grouped(curves, splits):
        names = [_worded(curve, in_lines or ["level"], ", ") for curve in own]
        ours, papers = [], []
        for place, (curve, name) in enumerate(zip(own, names, strict=True)):
            look = _look(curve, in_lines, colours)
            if len(in_lines) > 1:  # no one way tells these lines apart
                look = look._replace(marker=style.series_marker(place))
            ours.append(_line(curve, name, look, ids[curve], view))
            if view.shows_paper(curve):
                papers.append(_paper_points(curve, name, look, ids[curve], view))
        chosen = []
        if view.marked and view.marked[0] in own:
            chosen = view.marked[0].depths([view.marked[1]], view.relative)
        panel = Panel(
            _worded(own[0], splits, " · "),
            sample_sizes(own, view.measure, names),
            _depth_axis(own, view.relative),
            style.MEASURE_AXES[view.measure],
            ours + papers,
            shapes=[style.chosen_bar(x) for x in chosen],
        )
        panels.append(panel)

    common = [_NAMES[way](curves[0]) for way in ("model", "level") if way not in varied]
    if "protocol" not in varied:
        common.append(f"Pooling: {_protocols_in_words(curves)}")
    title, n_tasks = " · ".join(common), len({curve.task for curve in curves})
    return Drawing(panels, title, caption(curves, view), min(n_tasks, 3) if n_tasks > 1 else 3)


def caption(curves: Sequence[Curve], view: CurveView) -> str:
    models = "; ".join(dict.fromkeys(curve.model_name for curve in curves))
    said = [f"{MEANINGS[view.measure]}, by the layer of pooling, for {models}.", pooled_how(curves)]
    if view.bands:
        said.append("Bands are 95% intervals.")
    if any(map(view.shows_paper, curves)):
        said.append("Lines are ours, and hollow markers are from Aljaafari, Carvalho and Freitas.")
    return " ".join([*said, *view_notes(curves, view)])


def view_notes(curves: Sequence[Curve], view: CurveView) -> list[str]:
    notes = curve_notes(curves, view.measure)
    if any(view.shows_paper(curve) and curve.level == "phrase" for curve in curves):
        notes.append("The paper found phrases by another rule, so those are not like for like.")
    return notes


def pooled_how(curves: Sequence[Curve]) -> str:
    """A sentence that names the levels and protocols, which a printed figure has no title for."""
    levels = dict.fromkeys(labels.LEVELS[curve.level].lower() for curve in curves)
    return f"Spans: {', '.join(levels)}. Pooling: {_protocols_in_words(curves)}."


def _protocols_in_words(curves: Sequence[Curve]) -> str:
    """An average is of the results of whichever of the paper's protocols a sweep ran."""
    names = []
    for curve in curves:
        behind = [labels.PROTOCOLS[p].lower() for p in curve.sweep.protocols_behind(curve.protocol)]
        names.append(f"average of {', '.join(behind)}" if len(behind) > 1 else behind[0])
    return "; ".join(dict.fromkeys(names))


def sample_sizes(curves: Sequence[Curve], measure: str, names: Sequence[str] = ()) -> str:
    """If a few curves differ in size, each size is followed by its curve's name."""
    sizes = [curve.n_for(measure) for curve in curves]
    n = numbers.span_of_counts(sizes)
    if len(set(sizes)) > 1 and 0 < len(names) <= _MOST_LINES:
        n = ", ".join(f"{size:,} ({name})" for size, name in zip(sizes, names, strict=True))
    counted = "pairs" if curves[0].of_pairs else "answers"
    if any(size > curve.n_tested for size, curve in zip(sizes, curves, strict=True)):
        return f"n = {n} {counted}, right or wrong"
    if measure == "pooled_survival" or all(curve.sets_apart for curve in curves):
        return f"n = {n} pooled right {counted}"
    if len({curve.n_items for curve in curves}) > 1:  # or fewer would look like a weaker model
        return f"n = {n} right {counted}, in samples of different sizes"
    if len(set(sizes)) == 1:
        return f"n = {n} right {counted} of {curves[0].n_items:,}"
    return f"n = {n} right {counted}"


def _splits(curves: Sequence[Curve], varied: Sequence[str]) -> list[str]:
    """The ways that set panels apart. The others set a panel's lines apart."""
    splits = ["task"]
    for way in ("level", "model"):
        in_lines = [each for each in varied if each not in splits]
        is_crowded = max(map(len, _grouped(curves, splits))) > _MOST_LINES
        if is_crowded and way in in_lines and len(in_lines) > 1:
            splits.append(way)
    return splits


def _grouped(curves: Sequence[Curve], splits: Sequence[str]) -> list[list[Curve]]:
    """Each panel's curves. Tasks vary fastest, so that they make the columns."""
    ranks = {way: list(dict.fromkeys(map(_NAMES[way], curves))) for way in splits}
    groups: dict[tuple[int, ...], list[Curve]] = {}
    for curve in curves:
        place = tuple(ranks[way].index(_NAMES[way](curve)) for way in reversed(splits))
        groups.setdefault(place, []).append(curve)
    return [groups[place] for place in sorted(groups)]


def _worded(curve: Curve, ways: Sequence[str], separator: str) -> str:
    return separator.join(_NAMES[way](curve) for way in ways)


def _look(curve: Curve, in_lines: Sequence[str], colours: Mapping[str, str]) -> Look:
    """``colours`` are those of all the figure's models."""
    colour = colours[curve.model_name]
    dash, marker = style.LEVEL_DASHES[curve.level], style.LEVEL_MARKERS[curve.level]
    if "model" in in_lines:
        series = series_look(list(colours).index(curve.model_name))
        return Look(colour, series.marker, dash if "level" in in_lines else series.dash)
    if "protocol" in in_lines:
        colour = style.PROTOCOL_COLOURS[curve.protocol]
        marker = style.PROTOCOL_MARKERS[curve.protocol]
    return Look(colour, marker, dash)


def _depth_axis(curves: Sequence[Curve], relative: bool) -> Axis:
    deepest = max(curve.depths([curve.n_layers - 1], relative)[0] for curve in curves)
    if relative:
        title, span = "Relative depth of pooling", [-0.04, max(deepest, 1) + 0.07]
        return {"title": title, "tickformat": ".0%", "range": span, "dtick": 0.25}
    axis = style.layer_axis(max(curve.n_layers for curve in curves))
    if any(curve.site_offset for curve in curves):
        axis |= {"title": "Blocks run before pooling", "range": style.layer_range(deepest)}
    return axis


def _line(curve: Curve, name: str, look: Look, index: int, view: CurveView) -> Line:
    values, low, high = curve.estimates(view.measure)
    n = curve.n_for(view.measure)
    hover = [
        f"layer {layer}<br>{numbers.measured(view.measure, *estimate)}, n = {n:,}"
        for layer, *estimate in zip(curve.layers, values, low, high, strict=True)
    ]
    return Line(
        name,
        curve.depths(curve.layers, view.relative),
        values,
        look,
        low if view.bands else (),
        high if view.bands else (),
        [f"<b>{style.plain(name)}</b>, {text}" for text in hover],
        [[index, layer] for layer in curve.layers],
    )


def _paper_points(curve: Curve, name: str, look: Look, index: int, view: CurveView) -> Line:
    columns = ("layer", "position_percent", "drop", "note")
    layers, depths, drops, notes = (curve.paper[column].tolist() for column in columns)
    hover = [
        f"<b>The paper's value</b><br>{style.plain(name)}, at {depth}% depth<br>"
        f"{numbers.percent(1 - drop)} survive {note}"
        for depth, drop, note in zip(depths, drops, notes, strict=True)
    ]
    return Line(
        "Paper",
        curve.depths(layers, view.relative),
        [1 - drop for drop in drops],
        look._replace(marker=f"{look.marker}-open"),
        hover=hover,
        ids=[[index, layer] for layer in layers],
        joined=False,
    )
