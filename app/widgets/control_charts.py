"""A curve beside its controls: what the data support, and the charts."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.figures.controls import controls_figure, measure_range
from cap_core.pooling.analysis.controls import (
    CURVE,
    DELETED,
    LAST,
    RANDOM,
    SPLITS,
    START,
    SweepCurve,
    with_start,
)
from cap_core.pooling.analysis.findings import Finding

from ..data.curves import drawn
from .chart import chart, grid
from .markup import notice, tag

_STYLE = Path(__file__).parents[1] / "static" / "findings.css"
_KEY = tag("small", " Brackets hold 95% intervals.")
_NAMES = {RANDOM: "Random spans", LAST: "Last token", DELETED: "Deleted"}
_PANELS = {
    "target_in_prompt": ("The answer is not in the prompt", "The answer is in the prompt"),
    "position_0_pooled": ("Position 0 stays alone", "Position 0 is pooled"),
    "last_token_pooled": ("The last token stays alone", "The last token is pooled"),
    "spans_differ": ("Every line has the same spans", "The spans differ"),
}


def series_names(curve_name: str) -> dict[str, str]:
    names = {CURVE: curve_name} | _NAMES
    return names | {with_start(series): name for series, name in names.items()}


def show_findings(found: Sequence[Finding]) -> None:
    """Each in a few words, which open on its numbers."""
    st.html(_STYLE)
    items = (
        tag("details", tag("summary", gist), tag("p", text, _KEY if "(" in text else ""))
        for gist, text in found
    )
    st.html(tag("div", items, cls="found"))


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


def on_screen(rows: pd.DataFrame, names: dict[str, str], columns: Sequence[str]) -> pd.DataFrame:
    """For a download: these columns, after those that say which line and panel a row is in."""
    series = rows["series"]
    keys = {"line": series.map(names), "start_token": series.str.endswith(START)}
    split = [name for name in SPLITS if name in rows]
    depth = [name for name in ("layer", "unpooled_blocks") if name in rows]
    return rows.assign(**keys)[[*split, *keys, *depth, "n", *columns]]


def control_charts(
    curve: SweepCurve,
    groups: Sequence[tuple[str, pd.DataFrame]],
    names: dict[str, str],
    measure: str,
    about: str,
    commands: Sequence[str],
    beside: SweepCurve | None = None,
) -> None:
    """A chart for each of ``groups``, which are from ``panels``."""
    sweeps = [each.sweep for each in (curve, beside) if each]
    models = tuple(sweep.entry.label for sweep in sweeps)
    n_layers, cells = curve.sweep.manifest.model.n_layers, grid(len(groups), in_a_row=2)
    shared = measure_range(pd.concat(points for _, points in groups), measure)
    for number, (cell, (title, points)) in enumerate(zip(cells, groups, strict=False), 1):
        with cell:
            if measure != "survival":
                points = points.assign(n=points["n_measured"])
            if not points["n"].any():
                notice(f"{title}: undefined, because no right answer is of this kind.")
                continue
            points = points[points["n"] > 0]
            if beside:
                points = _on_shared_axis(points, curve, beside)
            setting = names, curve.protocol, title, n_layers, measure, models, shared
            chart(
                drawn(controls_figure, points, *setting),
                on_screen(points, names, [measure + end for end in ("", "_ci_low", "_ci_high")]),
                name=f"controls-{number}",
                alt=f"{title}: how right answers fare, for a curve and its controls",
                about=f"{about}. Bands are 95% intervals.",
                commands=commands,
            )
    if notes := " ".join(dict.fromkeys(sweep.manifest.site_note for sweep in sweeps)).strip():
        st.html(tag("small", notes))


def _on_shared_axis(points: pd.DataFrame, curve: SweepCurve, beside: SweepCurve) -> pd.DataFrame:
    """For two sites, each line's own layers, and how many blocks run before each is pooled."""
    own_offset, other_offset = (each.sweep.manifest.site_offset for each in (curve, beside))
    if own_offset == other_offset:
        return points
    is_own = points["series"] == CURVE
    layers = points["layer"].where(is_own, points["layer"] - beside.shift)
    offsets = is_own.map({True: own_offset, False: other_offset})
    return points.assign(layer=layers, unpooled_blocks=layers + offsets)
