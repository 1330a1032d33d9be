"""Any two curves of one task, and their difference, paired item by item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import cast

import pandas as pd
import streamlit as st

from cap_core.figures import labels
from cap_core.figures.curve_data import curves_table
from cap_core.figures.curve_notes import curve_notes
from cap_core.figures.curves import curves_figure
from cap_core.models.layers import layer_at
from cap_core.pooling.analysis.controls import (
    SweepCurve,
    accuracy_difference,
    drop_difference,
    spans_differ,
)
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.replication.claims import Figure
from cap_core.replication.paper_drops import POSITIONS
from cap_core.results.catalog import Entry

from ...data import sweeps as stored
from ...data.cache import cached, key_of
from ...data.curves import curve_id, curves_of
from ...data.sweeps import StoredSweep
from ...widgets import phone
from ...widgets.chart import chart
from ...widgets.choice import one_listed, some_of, switch
from ...widgets.commands import reporting
from ...widgets.markup import figure_cards, notice, tag, warn_of
from ...widgets.reruns import fragment
from ...widgets.screen import chart_form

_METHOD = """
A drop is the mean over the chosen depths, on the items that both models get right. The largest fall
from one layer to a later one is located on half of the items, and measured on the other half.
Intervals are Agresti and Min’s, at 95%.
"""


@dataclass(frozen=True, eq=False)
class _CutDown(StoredSweep):
    """A sweep as if it had only some of its items."""

    kept: tuple[str, ...] = ()

    @cached_property
    def items(self) -> pd.DataFrame:
        every = self.entry.folder.read("items")
        return every[every["item"].isin(self.kept)]

    @cached_property
    def stored(self) -> None:
        return None

    @cached_property
    def cache_key(self) -> object:
        return key_of((self.entry, self.entry.label, self.kept))


@fragment
def two_curves(sweeps: Sequence[StoredSweep]) -> None:
    with phone.below_on_phone():
        (first, first_depths), (second, second_depths) = _choose_curves(sweeps)
        moved = switch("Only the items whose spans differ", "moved")
    with st.container():
        _compare(first, first_depths, second, second_depths, moved)
    phone.controls_here()
    with st.expander("Method"):
        st.markdown(_METHOD)


def _choose_curves(sweeps: Sequence[StoredSweep]) -> list[tuple[SweepCurve, list[int]]]:
    tasks = sorted({sweep.entry.task for sweep in sweeps})
    task = one_listed("Task", tasks, "on", "hp", format_func=labels.task_title, width=300)
    sweeps = sorted(sweeps, key=lambda sweep: len(sweep.entry.label))  # the plain model first
    offered = {
        curve_id(sweep.id, level, protocol): SweepCurve(sweep, level, protocol)
        for sweep, level, protocol in product(sweeps, labels.LEVELS, labels.PROTOCOLS)
        if sweep.entry.task == task and sweep.has(level, protocol)
    }
    level = next(iter(offered.values())).level
    other_level = next((each for each, curve in offered.items() if curve.level != level), None)
    left, right = st.columns(2, gap="medium")
    with left:
        first = _side("first", offered, None)
    with right:
        return [first, _side("second", offered, other_level)]


def _compare(
    first: SweepCurve,
    first_depths: list[int],
    second: SweepCurve,
    second_depths: list[int],
    moved: bool,
) -> None:
    used = [cast(StoredSweep, sweep) for sweep in dict.fromkeys([first.sweep, second.sweep])]
    if len(stored.readable(used)) < len(used):
        return
    warn_of(sweep.entry for sweep in used)
    if not (first_depths and second_depths):
        notice("Choose a depth for each curve, of those that its sweep ran.")
        return
    if not first.sweep.asks_the_same(second.sweep):
        notice("These are sweeps of different items, so they cannot be paired.")
        return
    basis = "Differences are on shared items. Each curve is of its own right answers."
    if moved:
        if not (kept := tuple(spans_differ(first, second))):
            notice("These two curves pool the same spans in every item that they share.")
            return
        first, second = (c._replace(sweep=_cut_down(c.sweep.entry, kept)) for c in (first, second))
        basis = "Only the right answers whose spans differ between the two curves are counted."

    found = {
        "Drop, first − second": drop_difference((first, first_depths), (second, second_depths))
    }
    if len(used) > 1 and not moved:
        found["Accuracy unpooled, first − second"] = accuracy_difference(*used)
    found["Largest fall of the first curve"] = first.largest_fall()
    curves = [
        curve
        for each in dict.fromkeys([first, second])
        for curve in curves_of(cast(StoredSweep, each.sweep))
        if (curve.level, curve.protocol) == (each.level, each.protocol)
    ]
    relative = len({curve.n_layers for curve in curves}) > 1
    chart(
        curves_figure(curves, chart_form(), relative=relative, paper=False),
        curves_table(curves, paper=False, relative=relative),
        name="two-curves",
        alt="The share of right answers that survive pooling, for the two curves",
        about=f"{'; '.join(curve.name for curve in curves)}. {basis} Bands are 95% intervals.",
        commands=reporting(sweep.entry for sweep in used),
    )
    figure_cards(Figure.of(what, estimate, "points") for what, estimate in found.items())
    st.html(tag("small", " ".join([basis, *curve_notes(curves, "survival")])))


@cached(8)
def _cut_down(entry: Entry[SweepManifest], kept: tuple[str, ...]) -> StoredSweep:
    return _CutDown(entry, kept=kept)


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
