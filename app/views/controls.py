"""Controls: is a drop about words and phrases, or would any pooling do as much?"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.analysis import controls
from cap_core.analysis.controls import CURVE, SweepCurve
from cap_core.base.correlation import spell_p
from cap_core.corpora.tasks import TASKS
from cap_core.spec.pooling import AVERAGE
from cap_core.text.segment import RANDOM_LEVELS

from .. import labels
from ..data import comparisons
from ..data import sweeps as stored
from ..data.sweeps import StoredSweep
from ..parts import commands
from ..parts.choice import models_of, one_listed, one_measure, one_model, one_of, one_tab
from ..parts.control_charts import control_charts, panels, series_names, show_findings
from ..parts.downloads import table_downloads
from ..parts.markup import notice, table, tag, warn_of
from ..parts.reduction import token_reduction
from ..parts.two_curves import two_curves

_SPLITS = {
    "none": "None",
    "target_in_prompt": "Copying",
    "position_0_pooled": "Position 0",
    "spans_differ": "Shuffle",
}
_SPLITS_HELP = (
    "Whether the answer is in the prompt; whether the first token is pooled; or whether the "
    "random spans differ from the item’s own."
)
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
  whose own spans pool the first token. A split compares different items.
- **Tests** are paired, on the items that every line’s unpooled model gets right. They are the exact
  sign test, or Wald’s where several random draws are averaged, with Holm’s correction over the
  table. Differences have Agresti and Min’s 95% interval, and bands of survival are Wilson’s.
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


def _paired(sweeps: Sequence[StoredSweep]) -> None:
    first, second, third = st.columns(3)
    with first:
        own = one_model(sweeps)
    with second:
        found = {sweep.entry.task for sweep in own}
        tasks = [*(task for task in reversed(TASKS) if task in found), *sorted(found)]
        task = one_listed("Task", tasks, "task", format_func=labels.task_title)
    if not (own := stored.readable(sweep for sweep in own if sweep.entry.task == task)):
        return
    with st.container(horizontal=True, gap="medium"):
        curve = _choose_curve(own)
        chosen = one_of("Split by", _SPLITS, "split", help=_SPLITS_HELP)
        split = chosen if chosen in controls.SPLITS else None
        measure = one_measure(own)
    with third:
        against = _choose_other(curve, sweeps)

    model = curve.sweep.entry.label
    level, protocol = labels.LEVELS[curve.level], labels.PROTOCOLS[curve.protocol]
    if against is None:
        compared = _find_controls(curve, sweeps)
        names = series_names(f"{level}, {protocol.lower()}")
    elif obstacle := curve.obstacle(against):
        notice(f"That result {obstacle}. Choose another.")
        return
    else:
        other = against.sweep.entry.label  # the files' column "series" says it too
        compared, names = {other: against}, {CURVE: model, other: other}
    rows = comparisons.compare(curve, list(compared.items()), split)
    warn_of(each.sweep.entry for each in (curve, *compared.values()))
    about = f"{model}, {labels.task_title(task)}, {level}, {protocol}"
    typed = commands.comparing(curve, compared.values(), split, against)
    control_charts(
        curve, panels(rows, split, labels.task_title(task)), names, measure, about, typed
    )
    if compared and against is None:
        st.header("What the data support")
        show_findings(comparisons.findings(curve, list(compared.items())))
    if compared and rows["n"].any():
        _tests(rows, names, split, about)
    with st.expander("Method"):
        st.markdown(_METHOD)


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
    names = {"controls": "Its controls"} | {id: other.entry.label for id, other in others.items()}
    aliases = models_of(sweeps)["aliases"]
    chosen = one_listed(
        "Set beside", names, "beside", format_func=names.__getitem__, aliases=aliases
    )
    return curve._replace(sweep=others[chosen]) if chosen in others else None


def _find_controls(curve: SweepCurve, sweeps: Sequence[StoredSweep]) -> dict[str, SweepCurve]:
    """Those that are stored. The page says how to make the rest."""
    found = controls.find_controls(curve, sweeps)
    if missing := controls.missing_controls(curve, found):
        notice(f"No stored result has this curve’s {' or '.join(missing)}.")
        revision, shipped = curve.sweep.manifest.model.revision, curve.sweep.entry.shipped
        typed = commands.respelled(controls.command_for_controls(curve), revision, shipped)
        st.html(tag("p", "Make one with ", tag("code", typed)))
    return found


def _tests(rows: pd.DataFrame, names: dict[str, str], split: str | None, about: str) -> None:
    st.header("Paired tests")
    st.write(
        "How many more answers survive than on the curve itself, in percentage points. "
        "Bold marks a difference that stays below p = 0.05 after correction."
    )
    tested = rows.dropna(subset="p")
    head, columns = ["Layer"], []
    for title, own in panels(tested, split, ""):
        for series, points in own.groupby("series", sort=False):
            head.append(tag("span", names[series], tag("small", title)))
            columns.append({point.layer: _difference(point) for point in points.itertuples()})
    layers = sorted(set(tested["layer"]))
    body = [[str(layer), *(column.get(layer, "–") for column in columns)] for layer in layers]
    st.html(table(head, body, "numbers tests"))
    table_downloads(lambda: rows, "paired-tests", about=about)


def _difference(point: Any) -> str:
    value, low, high = (
        f"{share * 100:+z.1f}".replace("-", "−")
        for share in (point.difference, point.difference_ci_low, point.difference_ci_high)
    )
    strength = "b" if point.p_holm < 0.05 else "span"
    return tag(
        "span", tag(strength, value), tag("small", f"{low} to {high}, {spell_p(point.p_holm)}")
    )
