"""The default pictures of stored sweeps, over items and over running text."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from cap_core.base.errors import CapError, check_choice
from cap_core.corpora.tasks import TASKS
from cap_core.figures import labels, running_text
from cap_core.figures.controls import analysis_drawing
from cap_core.figures.curve_data import Curve, curves_in
from cap_core.figures.curves import CurveView, curves_drawing
from cap_core.figures.information import information_panel
from cap_core.figures.panels import Drawing
from cap_core.figures.request import Request
from cap_core.figures.training import is_over_training, step_of, training_drawing
from cap_core.pooling.analysis.analysis import analyse_curve
from cap_core.pooling.analysis.controls import chosen_curve, find_controls
from cap_core.pooling.analysis.groups import group_columns
from cap_core.pooling.analysis.information import lens_summary, redundancy_summary
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.stored_summary import stored_summary
from cap_core.pooling.analysis.summary import summarise
from cap_core.pooling.options import AVERAGE, PAPER_PROTOCOLS
from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.pooling.running_text.report import report_text
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import Entry

_MOST_BESIDE_CONTROLS = 4
"""More sweeps than this are set beside each other instead."""


def sweep_measures(entries: Sequence[Entry[SweepManifest]]) -> list[str]:
    measures = ["survival", "log_probability_change"]
    if all(entry.folder.manifest.answers == "pair" for entry in entries):
        measures.append("margin_change")
    return measures


def text_measures(entries: Sequence[Entry[TextManifest]]) -> list[str]:
    return list(running_text.MEASURES)


def draw_sweeps(entries: Sequence[Entry[SweepManifest]], request: Request) -> Drawing:
    sweeps = [Sweep(entry) for entry in entries]
    if request.by in ("information", "redundancy"):
        return _information(sweeps, request)
    over_training = is_over_training(sweeps)
    if over_training:
        sweeps.sort(key=step_of)
    are_few = len(sweeps) <= _MOST_BESIDE_CONTROLS and not over_training
    all_compare = are_few and all(_has_comparisons(sweep, request) for sweep in sweeps)
    if request.by or request.paired_by or all_compare:
        drawing = Drawing.joined([_compared(sweep, request) for sweep in sweeps])
    else:
        drawing = _layer_curves(sweeps, request)
    if all(line.end is None for panel in drawing.panels for line in panel.lines):
        raise CapError(
            "There is nothing to draw, as no right answer had anything to pool. To measure the "
            "wrong answers too, sweep with --all-items, and draw the log_probability_change."
        )
    return drawing


def draw_texts(entries: Sequence[Entry[TextManifest]], request: Request) -> Drawing:
    request.refuse("running text", "by", "paired_by")
    measure = request.measure_among(text_measures(entries))
    results = [(entry, report_text(entry.folder)) for entry in entries]
    for column, wanted in (("level", request.level), ("protocol", request.protocol)):
        if wanted is not None:
            ran = dict.fromkeys(value for _, rows in results for value in rows[column])
            check_choice(column, wanted, ran)
            results = [(entry, rows[rows[column] == wanted]) for entry, rows in results]
    return running_text.text_drawing([each for each in results if len(each[1])], measure)


def _has_comparisons(sweep: Sweep, request: Request) -> bool:
    """Whether it has groups of items, or controls at the level that is wanted."""
    controlled = sweep.manifest.settings.controlled
    has_controls = request.level in controlled if request.level else bool(controlled)
    return has_controls or bool(group_columns(sweep))


def _compared(sweep: Sweep, request: Request) -> Drawing:
    measure = request.measure and request.measure_among(sweep_measures([sweep.entry]))
    curve = chosen_curve(sweep, request.level, request.protocol or AVERAGE)
    analysis = analyse_curve(curve, find_controls(curve, []), request.by, request.paired_by)
    return analysis_drawing(analysis, measure)


def _layer_curves(sweeps: Sequence[Sweep], request: Request) -> Drawing:
    """The paper's values are left out, as a reader would take them for part of this result."""
    measure = request.measure_among(sweep_measures([sweep.entry for sweep in sweeps]))
    order = list(dict.fromkeys([*TASKS, *(sweep.entry.task for sweep in sweeps)]))
    drawn = sorted(_tuned_with_originals(sweeps), key=lambda sweep: order.index(sweep.entry.task))
    curves = [c for sweep in drawn for c in curves_in(sweep, _summary(sweep), with_paper=False)]
    if request.level is not None:
        check_choice("level", request.level, dict.fromkeys(curve.level for curve in curves))
        curves = [curve for curve in curves if curve.level == request.level]
    if request.protocol is not None:
        check_choice("protocol", request.protocol, dict.fromkeys(c.protocol for c in curves))
        curves = [curve for curve in curves if curve.protocol == request.protocol]
    else:
        curves = list(filter(_is_usual, curves))
    curves = _comparable(curves)

    view = CurveView(measure, relative=len({curve.n_layers for curve in curves}) > 1)
    return (training_drawing if is_over_training(drawn) else curves_drawing)(curves, view)


def _tuned_with_originals(sweeps: Sequence[Sweep]) -> list[Sweep]:
    """A fine-tuned model and its original are both cut down to the items that they share."""
    found = [each for sweep in sweeps for each in sweep.with_original(sweeps)]
    cut_down = {sweep.entry.folder.path for sweep in found if sweep.among}
    return [sweep for sweep in found if sweep.among or sweep.entry.folder.path not in cut_down]


def _comparable(curves: Sequence[Curve]) -> list[Curve]:
    """Of each task, the settings that all its models have, or all if they share none."""
    kept = []
    for task in dict.fromkeys(curve.task for curve in curves):
        own = [curve for curve in curves if curve.task == task]
        n_models = len({curve.model_name for curve in own})
        counts = Counter((curve.level, curve.protocol) for curve in own)
        kept += [curve for curve in own if counts[curve.level, curve.protocol] == n_models] or own
    return kept


def _summary(sweep: Sweep) -> pd.DataFrame:
    if not sweep.among and (stored := stored_summary(sweep.entry.folder)):
        return stored.by_copying[None]
    return summarise(sweep.manifest, sweep.items, sweep.pooled)


def _is_usual(curve: Curve) -> bool:
    """The paper's protocols are drawn as their average if several ran, and any other by itself."""
    is_averaged = len(curve.sweep.protocols_behind(AVERAGE)) > 1
    if curve.protocol == AVERAGE:
        return is_averaged
    return not (is_averaged and curve.protocol in PAPER_PROTOCOLS)


def _information(sweeps: Sequence[Sweep], request: Request) -> Drawing:
    request.refuse(str(request.by), "paired_by", "protocol", "measure")
    models: dict[str, list[Sweep]] = {}
    for sweep in sweeps:
        if sweep.manifest.settings.information:
            models.setdefault(sweep.entry.label, []).append(sweep)
    if not models:
        raise CapError(f"There is nothing to draw by {request.by}. Run sweep with --information.")

    summary = lens_summary if request.by == "information" else redundancy_summary
    panels = []
    for model, own in models.items():
        tables = {labels.task_title(sweep.entry.task): summary(sweep) for sweep in own}
        if request.by == "information":
            request.refuse("information", "level")
            panels += [information_panel(tables, column, model) for column in ("gain", "entropy")]
            continue
        levels = list(dict.fromkeys(level for s in own for level in s.manifest.settings.levels))
        if request.level is not None:
            check_choice("level", request.level, levels)
        for level in [request.level] if request.level else levels:
            at_level = {name: rows[rows["level"] == level] for name, rows in tables.items()}
            at_level = {name: rows for name, rows in at_level.items() if len(rows)}
            about = f"{model} · {labels.LEVELS[level]}"
            panels += [information_panel(at_level, c, about) for c in ("redundancy", "safety")]
    captions = {
        "information": "What the last position’s vector at each layer says of the answer, read "
        "through the model’s output head.",
        "redundancy": "How alike the vectors within a span are at each layer, and whether spans "
        "with more alike vectors are safer to pool.",
    }
    return Drawing(panels, "", f"{captions[str(request.by)]} Bands are 95% intervals.", 2)
