"""The chart of Layer curves, with what must be said of the curves that it cannot draw."""

from collections.abc import Sequence
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from cap_core.figures import labels
from cap_core.figures.curve_data import curves_table
from cap_core.figures.curves import CurveView, curves_drawing, view_notes
from cap_core.figures.forms import Form
from cap_core.figures.panels import caption_of
from cap_core.figures.training import training_drawing

from ...data.curves import StoredCurve, drawn
from ...widgets import state
from ...widgets.chart import chart
from ...widgets.commands import reporting
from ...widgets.markup import notice, tag
from ...widgets.paging import first_page
from ...widgets.screen import chart_form


def curve_chart(curves: Sequence[StoredCurve], view: CurveView, over_training: bool) -> None:
    """Over training, a step with no right answer still has an accuracy, and so is kept."""
    _name_undefined(curves, view.measure)
    if not over_training:
        curves = [curve for curve in curves if curve.n_for(view.measure)]
    if not curves:
        return
    only = curves[0].only
    sweeps = dict.fromkeys(curve.sweep for curve in curves)
    commands = reporting((sweep.entry for sweep in sweeps), next(reversed(only.columns), None))
    if len(only.columns) > 1:
        commands.append("# A report splits by one filter, so only the CSV has both.")
    figure = drawn(_figure, curves, view, over_training, chart_form())
    across = "step of training" if over_training else "layer of pooling"
    chart(
        figure,
        partial(curves_table, curves, view.measure, view.paper, view.relative),
        name="curves",
        alt=f"{labels.MEASURES[view.measure]}, by {across}",
        about=caption_of(figure),
        commands=commands,
        on_click=partial(_pick, curves),
    )
    if notes := [caption_of(figure)] if over_training else view_notes(curves, view):
        st.html(tag("small", " ".join(notes)))


def _figure(
    curves: Sequence[StoredCurve], view: CurveView, over_training: bool, form: Form
) -> go.Figure:
    drawing = (training_drawing if over_training else curves_drawing)(curves, view)
    if only := str(curves[0].only).removeprefix(", "):
        title = " · ".join(filter(None, (drawing.title, only)))
        drawing = drawing._replace(title=title, caption=f"{drawing.caption} Items: {only}.")
    return drawing.figure(form)


def _name_undefined(curves: Sequence[StoredCurve], measure: str) -> None:
    """A notice for each sweep that has no curve to show."""
    for sweep in dict.fromkeys(curve.sweep for curve in curves):
        own = [curve for curve in curves if curve.sweep is sweep]
        if not any(curve.n_for(measure) for curve in own):
            name = f"{labels.task_title(sweep.entry.task)} · {sweep.entry.label}{own[0].only}"
            notice(f"{name}: undefined, because {_why_undefined(own)}.")


def _why_undefined(curves: Sequence[StoredCurve]) -> str:
    n_items = max(curve.n_items for curve in curves)
    if not n_items:
        return "no item fits this filter"
    if any(curve.n_right for curve in curves):
        return "no right answer has anything to pool"
    return f"none of these {n_items:,} items was answered correctly"


def _pick(curves: Sequence[StoredCurve], index: int, layer: int) -> None:
    curve = curves[index]
    state.update(point=True, curve=curve.id)
    if layer in curve.layers:  # a paper's marker may lie at a layer not run
        state.update(layer=layer)
    first_page()
