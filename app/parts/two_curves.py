"""Any two curves of one task, and their difference, paired item by item."""

from collections.abc import Sequence
from itertools import product

import streamlit as st

from cap_core.analysis.controls import SweepCurve, accuracy_difference, drop_difference
from cap_core.analysis.papers import POSITIONS
from cap_core.replication.claims import Figure
from cap_core.spec.pooling import layer_at

from .. import labels
from ..data import sweeps as stored
from ..data.curves import curve_id, curves_of, curves_table
from ..figures.curves import curves_figure
from .chart import chart
from .choice import one_listed, some_of
from .commands import reporting
from .markup import figure_cards, notice, warn_of
from .reruns import fragment

_METHOD = """
A drop is the mean over the chosen depths, on the items that both models get right. The largest fall
from one layer to a later one is located on half of the items, and measured on the other half.
Intervals are Agresti and Min’s, at 95%.
"""


@fragment
def two_curves(sweeps: Sequence[stored.StoredSweep]) -> None:
    tasks = sorted({sweep.entry.task for sweep in sweeps})
    task = one_listed("Task", tasks, "on", "hp", format_func=labels.task_title, width=300)
    sweeps = sorted(sweeps, key=lambda sweep: len(sweep.entry.label))  # the plain model first
    offered = {
        curve_id(sweep.id, level, protocol): SweepCurve(sweep, level, protocol)
        for sweep, level, protocol in product(sweeps, labels.LEVELS, labels.PROTOCOLS)
        if sweep.entry.task == task and sweep.has(level, protocol)
    }
    left, right = st.columns(2, gap="medium")
    with left:
        first = _side("first", offered, None)
    with right:
        level = next(iter(offered.values())).level
        second = _side(
            "second", offered, next((i for i in offered if offered[i].level != level), None)
        )
    moved = st.toggle("Only the items whose spans differ", key="moved", bind="query-params")
    both = list(dict.fromkeys([first[0], second[0]]))
    used = [sweep for each in both for sweep in sweeps if sweep is each.sweep]
    if len(stored.readable(used)) < len(used):
        return
    warn_of(sweep.entry for sweep in used)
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
    st.caption("Differences are on shared items. Each curve is of its own right answers.")
    curves = [
        curve
        for sweep, each in zip(used, both, strict=True)
        for curve in curves_of(sweep)
        if (curve.level, curve.protocol) == (each.level, each.protocol)
    ]
    relative = len({curve.n_layers for curve in curves}) > 1
    chart(
        curves_figure(curves, title=labels.task_title(task), relative=relative, paper=False),
        curves_table(curves, paper=False, relative=relative),
        name="two-curves",
        alt="The share of right answers that survive pooling, for the two curves",
        about="; ".join(curve.name for curve in curves)
        + ". Each curve is of its own right answers. Bands are 95% intervals.",
        commands=reporting(sweep.entry for sweep in used),
    )
    with st.expander("Method"):
        st.markdown(_METHOD)


def _side(
    key: str, offered: dict[str, SweepCurve], default: str | None
) -> tuple[SweepCurve, list[int]]:
    names = {
        each: f"{sweep.entry.label} · {labels.LEVELS[level]} · {labels.PROTOCOLS[protocol]}"
        for each, (sweep, level, protocol, *_) in offered.items()
    }
    curve = offered[one_listed(f"{key.capitalize()} curve", names, key, default, names.__getitem__)]
    manifest = curve.sweep.manifest
    ran = [p for p in POSITIONS if layer_at(p / 100, manifest.model.n_layers) in manifest.layers]
    return curve, some_of(f"Depths of the {key}", {p: f"{p}%" for p in ran}, f"{key}_at", ran)
