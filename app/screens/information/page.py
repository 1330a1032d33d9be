"""Information: when a model learns its answer, and whether redundant spans are safer to pool."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from cap_core.base.settings import PROGRAM
from cap_core.corpora.tasks import TASKS
from cap_core.figures import labels, numbers
from cap_core.figures.information import MEASURES, SIZES, information_panel
from cap_core.figures.panels import panels_figure
from cap_core.pooling.analysis import information
from cap_core.stats.estimates import UNDEFINED, Estimate, named

from ...data import comparisons
from ...data import sweeps as stored
from ...data.sweeps import StoredSweep
from ...widgets.chart import chart
from ...widgets.choice import one_model, one_of
from ...widgets.commands import reporting
from ...widgets.downloads import table_downloads
from ...widgets.markup import notice, table, tag, warn_of
from ...widgets.reruns import folded, fragment
from ...widgets.screen import chart_form

_LATE = "Bits gained in the later half of the layers less the earlier, with 95% intervals."
_HINDSIGHT = "This rule was chosen after seeing the result."
_OVERALL = "Partial rank correlation of redundancy and safety, with 95% intervals."
_METHOD = f"""
The paper argues that a model gathers its answer late, and that tokens which share information are
safer to pool. It measures neither. All intervals are at 95%.

- **The lens.** The last position’s vector at each layer goes through the model’s final norm and
  output head. Early layers were not trained to be read so, and may know more than this shows.
- **Entropy** is that of the lens’s distribution. It measures confidence, right or wrong.
- **Information gained** is log₂ of how much likelier the target is after its own prompt than after
  the average of 256 others. Its mean is the InfoNCE lower bound on mutual information. It cannot
  pass 8 bits, and falls below 0 where the lens is confidently wrong.
- **If layer 0 is 0 bits.** {information.FROM_ZERO}
- **Redundancy** is −½ log₂(1 − ρ²), where ρ is the correlation of two neighbouring tokens’
  standardised vectors, averaged within an item’s spans and without position 0. It sees only
  linear likeness, coordinate by coordinate, so it is a proxy for the paper’s mutual information.
- **Safety** is how little pooling moves the prediction (KL divergence). Its rank correlation with
  redundancy holds constant the number of tokens removed, and whether position 0 is pooled. Over
  all layers, each item has its mean rank.
"""


def show() -> None:
    st.title("Information")
    sweeps = [sweep for sweep in stored.available() if sweep.manifest.settings.information]
    if not sweeps:
        notice(f"No result has these measures. Make one with “{PROGRAM} sweep --information”.")
        return
    if not (own := stored.readable(one_model(sweeps, width=360))):
        return
    own.sort(key=lambda sweep: [*TASKS, sweep.entry.task].index(sweep.entry.task))
    warn_of(sweep.entry for sweep in own)

    st.header("Does the model find its answer late?")
    chart_cell, table_cell = st.columns([3, 2], gap="large", vertical_alignment="center")
    lens = {sweep: comparisons.lens(sweep) for sweep in own}
    with chart_cell:
        _chart("gain", lens)
    with table_cell:
        st.write("If so, the later half of the layers gains more bits than the earlier.")
        readings = {"Later − earlier": False, "If layer 0 is 0 bits*": True}
        found = {
            title: [comparisons.late_gain(sweep, from_zero) for sweep in own]
            for title, from_zero in readings.items()
        }
        _estimates(own, found, "late-gain", f"{_LATE} *{_HINDSIGHT}", f"*{_HINDSIGHT}")
    folded("Entropy by layer", "entropy", partial(_chart, "entropy", lens))

    st.header("Are redundant spans safer to pool?")
    _safety(own)
    with st.expander("Method and limits"):
        st.markdown(_METHOD)


@fragment
def _safety(own: Sequence[StoredSweep]) -> None:
    ran = (level for sweep in own for level in sweep.manifest.settings.levels)
    level = one_of("Level", labels.among(labels.LEVELS, ran), "level")
    spans = {sweep: comparisons.redundancy(sweep) for sweep in own}
    spans = {sweep: rows[rows["level"] == level] for sweep, rows in spans.items()}
    if not (spans := {sweep: rows for sweep, rows in spans.items() if rows["n_pooled"].any()}):
        notice("Undefined, because no right answer has anything to pool at this level.")
        return
    chart_cell, table_cell = st.columns([3, 2], gap="large", vertical_alignment="center")
    with chart_cell:
        _chart("safety", spans, level)
    with table_cell:
        st.write("If so, the correlation lies above zero.")
        found = {"All layers": [comparisons.overall_safety(sweep, level) for sweep in spans]}
        _estimates(list(spans), found, "overall-safety", f"{labels.LEVELS[level]}. {_OVERALL}")
    folded("Redundancy by layer", "redundancy", partial(_chart, "redundancy", spans, level))


def _estimates(
    sweeps: Sequence[StoredSweep],
    found: Mapping[str, Sequence[Estimate]],
    name: str,
    about: str,
    footnote: str = "",
) -> None:
    """A row for each sweep, and a column for each list of estimates, which share their items."""
    tasks = [labels.task_title(sweep.entry.task) for sweep in sweeps]
    rows = list(zip(tasks, zip(*found.values(), strict=True), strict=True))

    def cell(estimate: Estimate) -> str:
        value, bounds = numbers.estimate_parts(*estimate[:3])
        return tag("span", tag("b", value), tag("small", bounds.strip("()")))

    body = [[task, f"{own[0].n:,}", *map(cell, own)] for task, own in rows]
    note = tag("small", f"With 95% intervals. {footnote}")
    st.html(tag("div", table(["", "n", *found], body, "numbers compact"), note))

    def saved() -> pd.DataFrame:
        return pd.DataFrame(
            {"task": sweep.entry.task, "measure": title, "n": estimate.n} | named("value", estimate)
            for title, estimates in found.items()
            for sweep, estimate in zip(sweeps, estimates, strict=True)
        )

    def typeset() -> pd.DataFrame:
        cells = ([task, own[0].n, *(numbers.estimate(*e[:3]) for e in own)] for task, own in rows)
        return pd.DataFrame(cells, columns=["Task", "n", *found])

    table_downloads(saved, name, typeset, f"{sweeps[0].entry.label}. {about}")


def _chart(column: str, tables: Mapping[StoredSweep, pd.DataFrame], level: str = "") -> None:
    report, title, _ = MEASURES[column]
    about = next(iter(tables)).entry.label
    columns = ["task", "layer", SIZES[report][0], *named(column, UNDEFINED)]
    if level:
        about += f" · {labels.LEVELS[level]}"
        columns.insert(1, "level")
    lines = {labels.task_title(sweep.entry.task): rows for sweep, rows in tables.items()}
    chart(
        panels_figure([information_panel(lines, column, about)], chart_form(0.58)),
        pd.concat(rows.assign(task=sweep.entry.task)[columns] for sweep, rows in tables.items()),
        name=column,
        alt=f"{title}, by layer and task",
        about=f"{about}. Bands are 95% intervals.",
        commands=reporting((sweep.entry for sweep in tables), report),
    )
