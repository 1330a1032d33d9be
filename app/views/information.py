"""Information: when a model learns its answer, and whether redundant spans are safer to pool."""

import pandas as pd
import streamlit as st

from cap_core.analysis import information
from cap_core.base.settings import PROGRAM
from cap_core.corpora.tasks import TASKS
from cap_core.replication.claims import Figure

from .. import labels
from ..data import comparisons
from ..data import sweeps as stored
from ..figures.information import by_layer_figure
from ..parts.chart import chart, in_grid
from ..parts.choice import one_model, one_of
from ..parts.commands import reporting
from ..parts.markup import figure_cards, notice, warn_of

_PANELS = {
    "information": {
        "gain": ("Information gained about the target", "Bits"),
        "entropy": ("Entropy of the answer", "Bits"),
    },
    "redundancy": {
        "safety": ("Redundancy against safety", "Partial rank correlation"),
        "redundancy": ("Redundancy within a span", "Bits a coordinate"),
    },
}
"""By report, the columns that it draws, each with its chart's title and its axis."""
_SIZES = {"information": ("n_items", "items"), "redundancy": ("n_pooled", "right answers")}
_METHOD = """
- **The lens.** The last position’s vector at each layer goes through the model’s final norm and
  output head. Early layers were not trained to be read so, and may know more than this shows.
- **Entropy** is that of the lens’s distribution. It measures confidence, right or wrong.
- **Information gained** is log₂ of how much likelier the target is after its own prompt than after
  the average of 256 others. Its mean is the InfoNCE lower bound on mutual information. It cannot
  pass 8 bits, and falls below 0 where the lens is confidently wrong.
- **Redundancy** is −½ log₂(1 − ρ²), where ρ is the correlation of two neighbouring tokens’
  standardised vectors, averaged within an item’s spans and without position 0. It sees only
  linear likeness, coordinate by coordinate, so it is a proxy for the paper’s mutual information.
- **Safety** is how little pooling moves the prediction (KL divergence). Its rank correlation with
  redundancy holds constant the number of tokens removed, and whether position 0 is pooled.
"""


def show() -> None:
    st.title("Information")
    st.write(
        "The paper argues that a model gathers its answer late, and that tokens which share "
        "information are safer to pool. These charts measure both."
    )
    sweeps = [sweep for sweep in stored.available() if sweep.manifest.settings.information]
    if not sweeps:
        notice(f"No result has these measures. Make one with “{PROGRAM} sweep --information”.")
        return
    if not (own := stored.readable(one_model(sweeps, width=360))):
        return
    own.sort(key=lambda sweep: [*TASKS, sweep.entry.task].index(sweep.entry.task))
    warn_of(sweep.entry for sweep in own)
    _charts("information", {sweep: comparisons.lens(sweep) for sweep in own})

    st.header("Does the information come late?")
    st.write(
        "If so, more is gained in the second half of the layers than in the first, and this "
        f"difference lies above zero. {information.FROM_ZERO}"
    )
    for sweep in own:
        task = labels.task_title(sweep.entry.task)
        readings = {f"{task}, as in the chart": False, f"{task}, with layer 0 as 0 bits": True}
        figure_cards(
            Figure.of(what, information.late_gain(sweep, from_zero), "bits")
            for what, from_zero in readings.items()
        )

    st.header("Are redundant spans safer to pool?")
    st.write("If so, the correlation lies above zero.")
    ran = (level for sweep in own for level in sweep.manifest.settings.levels)
    level = one_of("Level", labels.among(labels.LEVELS, ran), "level")
    spans = {sweep: comparisons.redundancy(sweep) for sweep in own}
    spans = {sweep: rows[rows["level"] == level] for sweep, rows in spans.items()}
    if spans := {sweep: rows for sweep, rows in spans.items() if rows["n_pooled"].any()}:
        _charts("redundancy", spans, f", {labels.LEVELS[level]}")
        st.caption("The correlation over all layers, where each item has its mean rank:")
        figure_cards(
            Figure.of(
                labels.task_title(s.entry.task), information.overall_safety(s, level), "number"
            )
            for s in spans
        )
    else:
        notice("Undefined, because no right answer has anything to pool at this level.")
    with st.expander("Method and limits"):
        st.markdown(_METHOD)


def _charts(report: str, tables: dict[stored.StoredSweep, pd.DataFrame], setting: str = "") -> None:
    lines = {labels.task_title(sweep.entry.task): rows for sweep, rows in tables.items()}
    n, counted = _SIZES[report]
    sizes = " / ".join(f"{rows[n].iloc[0]:,}" for rows in lines.values())
    for cell, (column, (title, axis)) in in_grid(_PANELS[report].items()):
        with cell:
            chart(
                by_layer_figure(lines, column, title, f"n = {sizes} {counted}", axis),
                pd.concat(lines, names=["task"]).reset_index("task"),
                name=column,
                alt=f"{title}, by layer and task",
                about=next(iter(tables)).entry.label + setting,
                commands=reporting((sweep.entry for sweep in tables), report),
            )
