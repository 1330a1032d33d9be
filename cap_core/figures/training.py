"""Several revisions of one model, as one chart over its training."""

import math
import re
from collections.abc import Sequence

from cap_core.base.names import model_name
from cap_core.figures import labels, numbers, style
from cap_core.figures.curve_data import Curve
from cap_core.figures.curve_notes import curve_notes
from cap_core.figures.curves import MEANINGS, CurveView, pooled_how, sample_sizes
from cap_core.figures.lines import Line, Look, series_look
from cap_core.figures.panels import Axis, Drawing, Panel
from cap_core.pooling.analysis.loaded_sweep import Sweep

Step = tuple[float, float]
"""A stage of training, and the step within it."""

_FINAL: Step = (math.inf, math.inf)
_MOST_LAYERS = 4
_MOST_TICKS = 6
_ACCURACY_AXIS = {"title": "Answers that are right", "tickformat": ".1~%", "rangemode": "tozero"}


def is_over_training(sweeps: Sequence[Sweep]) -> bool:
    """Whether these are of two or more steps of one model, and alike in all else."""
    runs = {(sweep.manifest.model.repository, _variant(sweep)) for sweep in sweeps}
    steps = {sweep.entry.label: _named_step(sweep.manifest.model.checkpoint) for sweep in sweeps}
    distinct = set(steps.values())
    return len(runs) == 1 and None not in distinct and len(distinct) == len(steps) > 1


def step_of(sweep: Sweep) -> Step:
    return _named_step(sweep.manifest.model.checkpoint) or _FINAL


def _named_step(checkpoint: str | None) -> Step | None:
    """None if the revision's name gives no step, as a commit's does not. No revision comes last."""
    if checkpoint is None or checkpoint == "main":
        return _FINAL
    step = re.search(r"(?:step|checkpoint|ckpt)[-_]?(\d+)(k\b)?", checkpoint, re.IGNORECASE)
    if step is None:
        return None
    stage = re.search(r"stage[-_]?(\d+)", checkpoint, re.IGNORECASE)
    return int(stage[1]) if stage else 0, int(step[1]) * (1000 if step[2] else 1)


def training_drawing(curves: Sequence[Curve], view: CurveView) -> Drawing:
    """For each task, the accuracy unpooled, and then a line for each of a few layers.

    A point's ``customdata`` is its curve's index and its layer.
    """
    ordered = sorted(curves, key=_step)
    steps = list(dict.fromkeys(map(_step, ordered)))
    axis = _step_axis(steps)
    several_protocols = len({curve.protocol for curve in curves}) > 1
    panels = []
    for task in dict.fromkeys(curve.task for curve in curves):
        of_task = [curve for curve in ordered if curve.task == task]
        panels.append(_accuracy_panel(of_task, steps, axis))
        for level, protocol in dict.fromkeys((curve.level, curve.protocol) for curve in of_task):
            own = [c for c in of_task if (c.level, c.protocol) == (level, protocol)]
            lines = [
                _layer_line(own, layer, series_look(n), steps, curves, view)
                for n, layer in enumerate(_few_layers(own))
            ]
            title = f"{labels.task_title(task)} · {labels.LEVELS[level]}"
            if several_protocols:
                title += f" · {labels.PROTOCOLS[protocol]}"
            sizes = sample_sizes(own, view.measure)
            panels.append(Panel(title, sizes, axis, style.MEASURE_AXES[view.measure], lines))

    name = model_name(curves[0].sweep.manifest.model.repository) + _variant(curves[0].sweep)
    said = [
        f"{MEANINGS[view.measure]}, at {len(steps)} steps of the training of {name}.",
        "Each line is one layer of pooling, and the steps are evenly spaced.",
        pooled_how(curves),
    ]
    if view.bands:
        said.append("Bands are 95% intervals.")
    if all(curve.n_for(view.measure) <= curve.n_tested for curve in curves):
        said.append("Each step is measured on its own right answers, so items differ along a line.")
    said += curve_notes(curves, view.measure)
    return Drawing(panels, f"{name} over training", " ".join(said))


def _step(curve: Curve) -> Step:
    return step_of(curve.sweep)


def _variant(sweep: Sweep) -> str:
    """What its label says after the model's name."""
    return sweep.entry.label.removeprefix(model_name(sweep.manifest.model.name))


def _step_name(step: Step) -> str:
    stage, number = step
    if step == _FINAL:
        return "final"
    name = f"{number // 1000:,}k" if number and number % 1000 == 0 else f"{number:,}"
    return f"{stage}: {name}" if stage else name


def _step_axis(steps: Sequence[Step]) -> Axis:
    """Evenly spaced, as checkpoints come at widening gaps, and start at 0."""
    every = math.ceil(len(steps) / _MOST_TICKS)
    ticks = list(range(len(steps) - 1, -1, -every))
    has_stages = any(0 < stage < math.inf for stage, _ in steps)
    return {
        "title": "Stage and step of training" if has_stages else "Step of training",
        "range": style.layer_range(len(steps) - 1),
        "tickvals": ticks,
        "ticktext": [_step_name(steps[tick]) for tick in ticks],
    }


def _few_layers(curves: Sequence[Curve]) -> list[int]:
    """Evenly spread from the first that was run to the last."""
    layers = sorted({layer for curve in curves for layer in curve.layers})
    places = (round(n * (len(layers) - 1) / (_MOST_LAYERS - 1)) for n in range(_MOST_LAYERS))
    return [layers[place] for place in dict.fromkeys(places)]


def _layer_line(
    curves: Sequence[Curve],
    layer: int,
    look: Look,
    steps: Sequence[Step],
    every: Sequence[Curve],
    view: CurveView,
) -> Line:
    ran = [curve for curve in curves if layer in curve.layers]
    points = [[part[c.layers.index(layer)] for part in c.estimates(view.measure)] for c in ran]
    values, low, high = zip(*points, strict=True)
    hover = [
        f"<b>{style.plain(curve.model_name)}</b>, layer {layer}<br>"
        f"{numbers.measured(view.measure, *point)}, n = {curve.n_for(view.measure):,}"
        for curve, point in zip(ran, points, strict=True)
    ]
    return Line(
        f"Layer {layer}",
        [steps.index(_step(curve)) for curve in ran],
        values,
        look,
        low if view.bands else (),
        high if view.bands else (),
        hover,
        [[every.index(curve), layer] for curve in ran],
    )


def _accuracy_panel(curves: Sequence[Curve], steps: Sequence[Step], axis: Axis) -> Panel:
    by_step = {_step(curve): curve for curve in curves}
    columns = ["baseline_accuracy", "baseline_ci_low", "baseline_ci_high"]
    points = [curve.points[columns].iloc[0].tolist() for curve in by_step.values()]
    values, low, high = zip(*points, strict=True)
    hover = [
        f"<b>{style.plain(curve.model_name)}</b><br>{numbers.share(*point)} right"
        for curve, point in zip(by_step.values(), points, strict=True)
    ]
    x = [steps.index(step) for step in by_step]
    line = Line("", x, values, Look(style.NEUTRAL, "diamond"), low, high, hover)
    sizes = f"n = {numbers.span_of_counts(curve.n_items for curve in curves)} items"
    title = f"{labels.task_title(curves[0].task)} · without pooling"
    return Panel(title, sizes, axis, _ACCURACY_AXIS, [line])
