"""Information: when a model learns its answer, and whether redundant spans are safer to pool."""

from collections.abc import Iterable, Mapping

import pandas as pd
import streamlit as st

from cap_core.analysis import information
from cap_core.analysis.sweeps import Sweep
from cap_core.base.settings import PROGRAM
from cap_core.corpora.tasks import TASKS
from cap_core.replication.claims import Figure

from .. import labels
from ..data import sweeps as stored
from ..figures.information import by_layer_figure
from ..parts.chart import chart, grid
from ..parts.choice import one_listed, one_of
from ..parts.commands import reporting
from ..parts.markup import figure_cards, name_skipped, notice, warn_of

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
    sweeps, skipped = stored.sweeps()
    name_skipped(skipped)
    sweeps = [sweep for sweep in sweeps if sweep.manifest.settings.information]
    if not sweeps:
        notice(f"No result has these measures. Make one with “{PROGRAM} sweep --information”.")
        return
    model = one_listed("Model", (sweep.entry.label for sweep in sweeps), "model", width=360)
    own = stored.readable(sweep for sweep in sweeps if sweep.entry.label == model)
    own.sort(key=lambda sweep: [*TASKS, sweep.entry.task].index(sweep.entry.task))
    tables = {
        labels.task_title(sweep.entry.task): _summaries(stored.key(sweep), sweep) for sweep in own
    }
    if not tables:
        return

    warn_of(sweep.entry for sweep in own)
    lenses = {task: lens for task, (lens, _) in tables.items()}
    size = _size((lens["n_items"].iloc[0] for lens in lenses.values()), "items")
    _charts(
        lenses,
        size,
        model,
        reporting((sweep.entry for sweep in own), "information"),
        gain=("Information gained about the target", "Bits"),
        entropy=("Entropy of the answer", "Bits"),
    )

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
    ran = {level for sweep in own for level in sweep.manifest.settings.levels}
    level = one_of("Level", {k: name for k, name in labels.LEVELS.items() if k in ran}, "level")
    spans = {task: rows[rows["level"] == level] for task, (_, rows) in tables.items()}
    if spans := {task: rows for task, rows in spans.items() if rows["n_pooled"].any()}:
        size = _size((rows["n_pooled"].iloc[0] for rows in spans.values()), "right answers")
        _charts(
            spans,
            size,
            f"{model}, {labels.LEVELS[level]}",
            reporting((sweep.entry for sweep in own), "redundancy"),
            safety=("Redundancy against safety", "Partial rank correlation"),
            redundancy=("Redundancy within a span", "Bits a coordinate"),
        )
        st.caption("The correlation over all layers, where each item has its mean rank:")
        figure_cards(
            Figure.of(
                labels.task_title(s.entry.task), information.overall_safety(s, level), "number"
            )
            for s in own
            if labels.task_title(s.entry.task) in spans
        )
    else:
        notice("Undefined, because no right answer has anything to pool at this level.")
    with st.expander("Method and limits"):
        st.markdown(_METHOD)


def _charts(
    lines: Mapping[str, pd.DataFrame],
    size: str,
    about: str,
    commands: list[str],
    **panels: tuple[str, str],
) -> None:
    data = pd.concat(lines, names=["task"]).reset_index("task")
    for cell, (column, (title, axis)) in zip(grid(len(panels)), panels.items(), strict=False):
        with cell:
            figure = by_layer_figure(lines, column, title=title, subtitle=size, axis=axis)
            chart(
                figure,
                data,
                name=column,
                alt=f"{title}, by layer and task",
                about=about,
                commands=commands,
            )


def _size(sizes: Iterable[int], what: str) -> str:
    return f"n = {' / '.join(f'{n:,}' for n in sizes)} {what}"


@st.cache_resource(show_spinner="Summarising the measures…", max_entries=64)
def _summaries(key: str, _sweep: Sweep) -> tuple[pd.DataFrame, pd.DataFrame]:
    return information.lens_summary(_sweep), information.redundancy_summary(_sweep)
