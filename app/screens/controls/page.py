"""Controls: is a drop about words and phrases, or would any pooling do as much?"""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from cap_core.corpora.tasks import TASKS
from cap_core.figures import labels
from cap_core.figures.controls import controls_drawing, points_of
from cap_core.pooling.analysis import controls
from cap_core.pooling.analysis.controls import SweepCurve
from cap_core.pooling.options import AVERAGE
from cap_core.text.segment import RANDOM_LEVELS

from ...data import sweeps as stored
from ...data.sweeps import StoredSweep
from ...widgets import commands, phone
from ...widgets.choice import model_names, one_listed, one_measure, one_model, one_of, one_tab
from ...widgets.control_charts import (
    ShownSplit,
    choose_split,
    control_chart,
    export_of,
    show_findings,
)
from ...widgets.links import link
from ...widgets.markup import links, notice, tag, warn_of
from ...widgets.reruns import folded, fragment
from .tables_of_tests import group_tests, paired_tests
from .token_reduction import token_reduction
from .two_curves import two_curves

_METHOD = """
- **Random spans** have the sizes of the item’s own spans in a shuffled order, so they remove as
  many tokens. If they break as much, the drop is not about words or phrases. A short prompt has few
  orders, so the shuffle may give its own spans back. The split **Shuffle** sets those items apart.
- **Last token** keeps one vector of each span and discards the rest. If it breaks less than
  pooling, the span’s last token already carries what is needed, and mixing does the damage.
- **Deleted** removes the spans. If that breaks nothing, the answers never depended on them.
- **After a start token,** everything is run again with no span at position 0, where most models
  keep an outsized vector. That curve is tested against the one as asked, and its controls against
  it.
- **Copying** separates items such as `knife_fight` → `fight`. **Position 0** separates items
  whose own spans pool the first token, and **Prompt’s end** those that pool the last, at which the
  answer is read. A split compares different items.
- **Groups** from a column of your table are compared over all layers, in what pooling costs and in
  what deleting costs. A group that survives both merely depends less on its spans.
- **Tests** of a control are paired, on the items that every line’s unpooled model gets right. They
  are the exact sign test, or Wald’s where several random draws are averaged, with Holm’s correction
  over the table. Differences have Agresti and Min’s 95% interval, and bands of survival are
  Wilson’s. Items of a table that share a pair, a template or a phrase get cluster-robust ones.
"""


def show() -> None:
    st.title("Controls")
    st.write("Is a drop about words and phrases, or would pooling any tokens do as much?")
    sweeps = stored.available()
    views = {
        "paired": ("Paired controls", _paired),
        "reduction": ("Token reduction", token_reduction),
        "two": ("Two curves", two_curves),
    }
    _, view = one_tab(views)
    view(sweeps)


@fragment
def _paired(sweeps: Sequence[StoredSweep]) -> None:
    choices = phone.below_on_phone()
    first, second, third = choices.columns(3)
    with first:
        own = one_model(sweeps)
    with second:
        found = {sweep.entry.task for sweep in own}
        tasks = [*(task for task in reversed(TASKS) if task in found), *sorted(found)]
        task = one_listed("Task", tasks, "task", format_func=labels.task_title)
    if not (own := stored.readable(sweep for sweep in own if sweep.entry.task == task)):
        return
    row = choices.container(horizontal=True, gap="medium")
    with row:
        curve = _choose_curve(own)
        measure = one_measure(own)
    with third:
        against = _choose_other(curve, sweeps)

    with st.container():
        split = None
        if against is None:
            split = choose_split(row, curve, _find_controls(curve, sweeps), with_flags=True)
        elif obstacle := curve.obstacle(against):
            notice(f"That result {obstacle}. Choose another.")
        else:
            other = {against.sweep.entry.label: against}
            split = choose_split(row, curve, other, with_flags=True, is_against=True)
        if split:
            _show_comparison(split, measure)
    phone.controls_here()
    with st.container():
        if split and split.analysis.controls and split.rows["n"].any():
            folded("Paired tests, layer by layer", "tests", partial(paired_tests, split))
        if split and split.by and split.analysis.pairings:
            folded("The groups’ difference", "groups", partial(group_tests, split, measure))
    with st.expander("Method"):
        st.markdown(_METHOD)


def _show_comparison(split: ShownSplit, measure: str) -> None:
    analysis, merged = split.analysis, split.by is None
    warn_of(line.sweep.entry for line in analysis.comparison.lines.values())
    drawing = controls_drawing(analysis, measure, merged)
    control_chart(split, drawing, points_of(analysis, measure, merged))
    if analysis.controls or analysis.groups:
        st.header("What the data support")
        show_findings(analysis.findings)
    if not analysis.is_against:
        export_of(split)


def _choose_curve(own: Sequence[StoredSweep]) -> SweepCurve:
    ran = {level: sweep for sweep in own for level in sweep.manifest.settings.levels}
    levels = [level for level in RANDOM_LEVELS if level in ran] or list(ran)
    level = one_of("Level", labels.among(labels.LEVELS, levels), "level")
    protocols = {p: name for p, name in labels.PROTOCOLS.items() if ran[level].has(level, p)}
    return SweepCurve(ran[level], level, one_of("Protocol", protocols, "protocol", AVERAGE))


def _choose_other(curve: SweepCurve, sweeps: Sequence[StoredSweep]) -> SweepCurve | None:
    """The same curve of another result. None stands for the curve's own controls."""
    others = {
        other.model_id: other
        for other in sweeps
        if other is not curve.sweep
        and other.entry.task == curve.sweep.entry.task
        and other.manifest.model.n_layers == curve.sweep.manifest.model.n_layers
        and other.has(curve.level, curve.protocol)
    }
    models = model_names(sweeps, "beside")
    names = {"controls": "Its controls"} | {each: models[each] for each in others}
    chosen = one_listed("Set beside", names, "beside", format_func=names.__getitem__)
    return curve._replace(sweep=others[chosen]).aligned_with(curve) if chosen in others else None


def _find_controls(curve: SweepCurve, sweeps: Sequence[StoredSweep]) -> dict[str, SweepCurve]:
    """Those that are stored. The page points to others of this model, or says how to make them."""
    found = controls.find_controls(curve, sweeps)
    if not (missing := controls.missing_controls(curve, found)):
        return found
    notice(f"No stored result has this curve’s {' or '.join(missing)}.")
    revision, task = curve.sweep.manifest.model.revision, curve.sweep.entry.task
    elsewhere = {
        f"“{other.entry.label}” has controls for {labels.LEVELS[level].lower()}": link(
            "controls", model=other.id, task=task, level=level
        )
        for other in sweeps
        if (other.manifest.model.revision, other.entry.task) == (revision, task)
        for level in other.manifest.settings.controlled
    }
    if elsewhere:
        st.html(links(elsewhere))
    made = controls.command_for_controls(curve)
    typed = commands.respelled(made, revision, curve.sweep.entry.shipped)
    st.html(tag("p", "Make this curve’s with ", tag("code", typed)))
    return found
