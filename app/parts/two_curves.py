"""Any two curves of one task, and their difference, paired item by item."""

from collections.abc import Sequence
from itertools import product

import streamlit as st

from cap_core.analysis.controls import SweepCurve, accuracy_difference, drop_difference
from cap_core.analysis.papers import POSITIONS
from cap_core.analysis.sweeps import Sweep
from cap_core.replication.claims import Figure
from cap_core.spec.pooling import layer_at

from .. import labels
from ..data import sweeps as stored
from ..figures.curves import curves_figure, curves_of, curves_table
from .chart import chart
from .choice import one_listed, some_of
from .commands import reporting
from .figure_links import curve_name
from .markup import figure_cards, notice, warn_of


def two_curves(sweeps: Sequence[Sweep]) -> None:
    tasks = sorted({sweep.entry.task for sweep in sweeps})
    task = one_listed("Task", tasks, "on", "hp", format_func=labels.task_title, width=300)
    sweeps = sorted(sweeps, key=lambda sweep: len(sweep.entry.label))  # the plain model first
    offered = {
        curve_name(sweep.entry.label, level, protocol): SweepCurve(sweep, level, protocol)
        for sweep, level, protocol in product(sweeps, labels.LEVELS, labels.PROTOCOLS)
        if sweep.entry.task == task and sweep.has(level, protocol)
    }
    left, right = st.columns(2, gap="medium")
    with left:
        first = _side("first", offered, None)
    with right:
        other_level = (
            n for n, s in offered.items() if s.level != next(iter(offered.values())).level
        )
        second = _side("second", offered, next(other_level, None))
    moved = st.toggle("Only the items whose spans differ", key="moved", bind="query-params")
    both = list(dict.fromkeys([first[0], second[0]]))
    if len(stored.readable(series.sweep for series in both)) < len(both):
        return
    warn_of(series.sweep.entry for series in both)
    ours, theirs = first[0].sweep, second[0].sweep
    if not (first[1] and second[1]):
        notice("Choose a depth for each curve, of those that its sweep ran.")
        return
    if not ours.asks_the_same(theirs):
        notice("These are sweeps of different items, so they cannot be paired.")
        return

    found = {
        "Drop, first − second": drop_difference(first, second, moved),
        "Accuracy unpooled, first − second": ours is not theirs
        and accuracy_difference(ours, theirs),
        "Largest fall of the first curve": first[0].largest_fall(),
    }
    figure_cards(Figure.of(what, e, "points") for what, e in found.items() if e)
    st.caption(
        "A drop is the mean over the chosen depths, on the items that both models get right. The "
        "largest fall from one layer to a later one is located on half of the items, and measured "
        "on the other half. Intervals are Agresti and Min’s, at 95%."
    )
    curves = [
        curve
        for sweep, *setting in both
        for curve in curves_of(sweep, stored.summary(sweep))
        if [curve.level, curve.protocol] == setting
    ]
    relative = len({curve.n_layers for curve in curves}) > 1
    chart(
        curves_figure(
            curves, title="Each on its own right answers", relative=relative, paper=False
        ),
        curves_table(curves),
        name="two-curves",
        alt="The share of right answers that survive pooling, for the two curves",
        about="; ".join(curve.name for curve in curves),
        commands=reporting(series.sweep.entry for series in both),
    )


def _side(
    key: str, offered: dict[str, SweepCurve], default: str | None
) -> tuple[SweepCurve, list[int]]:
    series = offered[one_listed(f"{key.capitalize()} curve", offered, key, default)]
    manifest = series.sweep.manifest
    ran = [p for p in POSITIONS if layer_at(p / 100, manifest.model.n_layers) in manifest.layers]
    return series, some_of(f"Depths of the {key}", {p: f"{p}%" for p in ran}, f"{key}_at", ran)
