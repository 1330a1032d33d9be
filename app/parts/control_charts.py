"""A curve beside its controls: what the data support, and the charts."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from cap_core.analysis.controls import CURVE, DELETED, LAST, RANDOM, START, SweepCurve, with_start

from ..figures.controls import controls_figure
from .chart import chart, grid
from .markup import notice, tag

_NAMES = {RANDOM: "Random spans", LAST: "Last token", DELETED: "Deleted"}
_PANELS = {
    "target_in_prompt": ("The answer is not in the prompt", "The answer is in the prompt"),
    "position_0_pooled": ("Position 0 stays alone", "Position 0 is pooled"),
    "spans_differ": ("Every line has the same spans", "The spans differ"),
}


def series_names(curve_name: str) -> dict[str, str]:
    names = {CURVE: curve_name} | _NAMES
    return names | {with_start(series): name for series, name in names.items()}


def show_findings(sentences: Sequence[str]) -> None:
    items = [tag("li", sentence) for sentence in sentences]
    st.html(tag("div", tag("ul", items), tag("small", "Brackets hold 95% intervals."), cls="found"))


def panels(rows: pd.DataFrame, split: str | None, whole: str) -> list[tuple[str, pd.DataFrame]]:
    """The rows of ``controls.compare``, by the split's value and by framing."""
    groups = [(whole, rows)]
    if split:
        groups = [(_PANELS[split][value], rows[rows[split] == value]) for value in (True, False)]
    if not (rows["series"] == START).any():
        return groups
    framings = {False: "as asked", True: "after a start token"}
    return [
        (f"{title}, {words}" if title else words.capitalize(), own[started == value])
        for title, own in groups
        for started in [own["series"].str.endswith(START)]
        for value, words in framings.items()
    ]


def control_charts(
    curve: SweepCurve,
    groups: Sequence[tuple[str, pd.DataFrame]],
    names: dict[str, str],
    measure: str,
    about: str,
    commands: Sequence[str],
) -> None:
    n_layers, cells = curve.sweep.manifest.model.n_layers, grid(len(groups), in_a_row=2)
    every = pd.concat(points for _, points in groups)
    ends = [0, *every[[measure, f"{measure}_ci_low", f"{measure}_ci_high"]].stack().dropna()]
    for number, (cell, (title, points)) in enumerate(zip(cells, groups, strict=False), 1):
        with cell:
            if not points["n"].any():
                notice(f"{title}: undefined, because no right answer is of this kind.")
                continue
            drawn = points[points["n"] > 0]
            figure = controls_figure(drawn, names, curve.protocol, title, n_layers, measure)
            if measure != "survival":  # so that the panels can be compared
                figure.update_yaxes(range=[min(ends) - 0.1, max(ends) + 0.1])
            chart(
                figure,
                points,
                name=f"controls-{number}",
                alt=f"{title}: how right answers fare, for a curve and its controls",
                about=about,
                commands=commands,
            )
