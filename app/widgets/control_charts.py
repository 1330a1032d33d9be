"""A curve beside its controls: the choice of its groups, its chart, and what the data support."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.figures import labels
from cap_core.figures.controls import series_names
from cap_core.figures.panels import Drawing
from cap_core.pooling.analysis.analysis import Analysis
from cap_core.pooling.analysis.controls import SweepCurve
from cap_core.pooling.analysis.groups import MOST_GROUPS, own_columns
from cap_core.pooling.analysis.wording import Conclusion

from ..data import comparisons
from . import commands
from .chart import chart
from .choice import one_listed
from .export_button import export_button
from .markup import notice, tag
from .screen import chart_form

_STYLE = Path(__file__).parents[1] / "static" / "findings.css"
_KEY = tag("small", " Brackets hold 95% intervals.")
_NONE = "none"
_FLAGS = {
    "target_in_prompt": "Copying",
    "position_0_pooled": "Position 0",
    "last_token_pooled": "Prompt’s end",
    "spans_differ": "Shuffle",
}
_FLAGS_HELP = (
    "A column of your table; whether the answer is in the prompt; whether its first token is "
    "pooled; whether its last is; or whether the random spans differ from the item’s own."
)
_PAIRS_HELP = "The column in which items that belong together have the same value."


class ShownSplit(NamedTuple):
    analysis: Analysis
    by: str | None
    """None if the chart merges the groups. The findings still keep apart any that differ."""

    @property
    def rows(self) -> pd.DataFrame:
        return self.analysis.rows if self.by else self.analysis.merged_rows

    @property
    def about(self) -> str:
        """What the page's choices say, for a saved chart or table."""
        curve = self.analysis.curve
        model, task = curve.sweep.entry.label, labels.task_title(curve.sweep.entry.task)
        about = f"{model}, {task}, {labels.LEVELS[curve.level]}, {labels.PROTOCOLS[curve.protocol]}"
        if others := {each.sweep.entry.label for each in self.analysis.controls.values()} - {model}:
            about += f", beside {' and '.join(sorted(others))}"
        return f"{about}, by {self.by}" if self.by else about


def choose_split(
    place: DeltaGenerator | None,
    curve: SweepCurve,
    controls: dict[str, SweepCurve],
    with_flags: bool = False,
    is_against: bool = False,
) -> ShownSplit:
    """Draws the lists of columns in any ``place``. They open on the table's groups and pairs."""
    n_items = len(curve.sweep.items)
    columns = own_columns(curve.sweep.manifest, curve.sweep.items)
    n_values = {name: cells.nunique() for name, cells in columns.items()}
    names = {_NONE: "None"} | {name: name for name, n in n_values.items() if 1 < n <= MOST_GROUPS}
    if with_flags:
        names |= _FLAGS
    analysis = comparisons.analysis(curve, controls, is_against=is_against)
    if place is None or len(names) == 1:
        return ShownSplit(analysis, analysis.by)
    with place:
        hint = _FLAGS_HELP if with_flags else None
        by = one_listed(
            "Split by", names, "split", analysis.by, names.__getitem__, help=hint, width=150
        )
    if by == _NONE:
        return ShownSplit(analysis, None)
    if by != analysis.by:
        analysis = comparisons.analysis(curve, controls, by, is_against=is_against)

    repeating = [name for name, n in n_values.items() if 1 < n < n_items and name != by]
    if repeating and analysis.pairings and not curve.sweep.manifest.settings.task:
        offered = [analysis.paired_by or _NONE, *repeating]
        with place:
            paired_by = one_listed(
                "Paired by",
                offered,
                "paired_by",
                format_func=lambda name: "None" if name == _NONE else name,
                help=_PAIRS_HELP,
                width=150,
            )
        if paired_by != offered[0]:
            analysis = comparisons.analysis(curve, controls, by, paired_by)
    return ShownSplit(analysis, by)


def control_chart(split: ShownSplit, drawing: Drawing, points: pd.DataFrame) -> None:
    """``points`` are those that the drawing shows."""
    analysis = split.analysis
    if points.empty:
        notice("This is undefined, because no right answer has anything to pool.")
        return
    against = next(iter(analysis.controls.values())) if analysis.is_against else None
    typed = commands.comparing(analysis.curve, analysis.controls.values(), split.by, against)
    if split.by and analysis.paired_by:
        typed[-1] += f" --paired-by {shlex.quote(analysis.paired_by)}"
    named = points.assign(series=points["series"].map(series_names(analysis)))
    chart(
        drawing.figure(chart_form()),
        named.rename(columns={"series": "line"}),
        name="controls",
        alt=drawing.caption,
        about=f"{split.about}. Bands are 95% intervals.",
        commands=typed,
    )
    notes = [line.sweep.manifest.site_note for line in analysis.comparison.lines.values()]
    if split.by and analysis.groups:
        absent = set(map(analysis.groups.name, analysis.groups.values)) - set(points["group"])
        notes += [f"“{name}” is undefined, as it has no right answer." for name in sorted(absent)]
    if said := " ".join(dict.fromkeys(notes)).strip():
        st.html(tag("small", said))


def export_of(split: ShownSplit) -> None:
    """The button for a figure, a table, a methods paragraph and a report of these choices."""
    analysis, curve = split.analysis, split.analysis.curve
    paired_by = analysis.paired_by if split.by else None
    export_button(curve.sweep.entry, split.by, paired_by, curve.level, curve.protocol)


def show_findings(found: Sequence[Conclusion]) -> None:
    """Each in a few words, which open on its numbers."""
    st.html(_STYLE)
    items = (
        tag("details", tag("summary", gist), tag("p", text, _KEY if "(" in text else ""))
        for gist, text in found
    )
    st.html(tag("div", items, cls="found"))
