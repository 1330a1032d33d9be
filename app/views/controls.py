"""Controls: is a drop about words and phrases, or would any pooling do as much?"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.analysis import controls
from cap_core.analysis.sweeps import Sweep
from cap_core.base.correlation import spell_p
from cap_core.corpora.tasks import TASKS
from cap_core.spec.pooling import AVERAGE
from cap_core.text.segment import RANDOM_LEVELS

from .. import labels
from ..data import sweeps as stored
from ..figures.controls import controls_figure
from ..parts import commands
from ..parts.chart import chart, grid
from ..parts.choice import one_listed, one_of, one_view
from ..parts.downloads import table_downloads
from ..parts.markup import name_skipped, notice, table, tag, warn_of
from ..parts.reduction import token_reduction
from ..parts.two_curves import two_curves

_ITS_CONTROLS = "Its controls"
_SPLITS = {
    "": "None",
    "target_in_prompt": "Copying",
    "position_0_pooled": "Position 0",
    "spans_differ": "Shuffle",
}
_SPLITS_HELP = (
    "Whether the answer is in the prompt; whether the first token is pooled; or whether the "
    "random spans differ from the item’s own."
)
_PANELS = {
    "target_in_prompt": ("The answer is not in the prompt", "The answer is in the prompt"),
    "position_0_pooled": ("Position 0 stays alone", "Position 0 is pooled"),
    "spans_differ": ("Every line has the same spans", "The spans differ"),
}
_METHOD = """
- **Random spans** have the sizes of the item’s own spans in a shuffled order, so they remove as
  many tokens. If they break as much, the drop is not about words or phrases. A short prompt has few
  orders, so the shuffle may give its own spans back. The split **Shuffle** sets those items apart.
- **Last token** keeps one vector of each span and discards the rest. If it breaks less than
  pooling, the span’s last token already carries what is needed, and mixing does the damage.
- **Copying** separates items such as `knife_fight` → `fight`. **Position 0** separates items
  whose own spans pool the first token, where many models park their attention. A split compares
  different items. For the same items, set the curve beside a run with a start token.
- **Tests** are paired, on the items that every line’s unpooled model gets right: the exact sign
  test, which is McNemar’s for one protocol, with Holm’s correction over the table. Differences have
  Agresti and Min’s 95% interval, and bands are Wilson’s.
"""


def show() -> None:
    st.title("Controls")
    st.write("Is a drop about words and phrases, or would pooling any tokens do as much?")
    sweeps, skipped = stored.sweeps()
    name_skipped(skipped)
    views = {
        "Paired controls": _paired,
        "Token reduction": token_reduction,
        "Two curves": two_curves,
    }
    _, view = one_view(views)
    view(sweeps)


def _paired(sweeps: Sequence[Sweep]) -> None:
    first, second, third = st.columns(3)
    with first:
        model = one_listed("Model", (sweep.entry.label for sweep in sweeps), "model")
    own = [sweep for sweep in sweeps if sweep.entry.label == model]
    with second:
        found = {sweep.entry.task for sweep in own}
        tasks = [*(task for task in reversed(TASKS) if task in found), *sorted(found)]
        task = one_listed("Task", tasks, "task", format_func=labels.task_title)
    own = stored.readable(sweep for sweep in own if sweep.entry.task == task)
    if not own:
        return
    with st.container(horizontal=True, gap="medium"):
        curve = controls.SweepCurve(*_choose_curve(own))
        split = one_of("Split by", _SPLITS, "split", help=_SPLITS_HELP) or None
    others = {
        other.entry.label: controls.SweepCurve(other, curve.level, curve.protocol)
        for other in sweeps
        if other is not curve.sweep
        and other.entry.task == task
        and other.manifest.model.n_layers == curve.sweep.manifest.model.n_layers
        and other.has(*curve[1:])
    }
    with third:
        beside = one_listed("Set beside", [_ITS_CONTROLS, *others], "beside")

    names = {
        controls.CURVE: f"{labels.LEVELS[curve.level]}, {labels.PROTOCOLS[curve.protocol].lower()}"
    }
    if beside == _ITS_CONTROLS:
        compared = controls.find_controls(curve, sweeps)
        names |= {name: name.capitalize() for name in compared}
        if missing := controls.wanted_controls(curve).keys() - compared.keys():
            notice(f"No stored result has this curve’s {' or '.join(sorted(missing))}.")
            entry = curve.sweep.entry
            typed = commands.respelled(
                controls.command_for_controls(curve),
                curve.sweep.manifest.model.revision,
                entry.shipped,
            )
            st.html(tag("p", "Make one with ", tag("code", typed)))
    elif obstacle := curve.obstacle(others[beside]):
        notice(f"That result {obstacle}. Choose another.")
        return
    else:
        compared, names = {beside: others[beside]}, {controls.CURVE: model, beside: beside}
    key = [(stored.key(series.sweep), *series[1:]) for series in (curve, *compared.values())]
    rows = _compare(repr(key), split, curve, compared)
    against = None if beside == _ITS_CONTROLS else others[beside]
    made_by = commands.comparing(curve, compared.values(), split, against)
    warn_of(series.sweep.entry for series in (curve, *compared.values()))
    setting = labels.LEVELS[curve.level], labels.PROTOCOLS[curve.protocol]
    about = ", ".join([model, labels.task_title(task), *setting])
    _panels(rows, names, curve, split, made_by, about)
    if compared and rows["n"].any():
        _tests(rows, names, split, about)
    with st.expander("Method"):
        st.markdown(_METHOD)


def _choose_curve(own: Sequence[Sweep]) -> tuple[Sweep, str, str]:
    ran = {level: sweep for sweep in own for level in sweep.manifest.settings.levels}
    levels = [level for level in RANDOM_LEVELS if level in ran] or list(ran)
    level = one_of("Level", {level: labels.LEVELS[level] for level in levels}, "level")
    protocols = {p: name for p, name in labels.PROTOCOLS.items() if ran[level].has(level, p)}
    return ran[level], level, one_of("Protocol", protocols, "protocol", AVERAGE)


@st.cache_resource(show_spinner="Pairing the items…", max_entries=128)
def _compare(
    key: str,
    split: str | None,
    _curve: controls.SweepCurve,
    _controls: dict[str, controls.SweepCurve],
) -> pd.DataFrame:
    return controls.compare(_curve, _controls, split)


def _groups(rows: pd.DataFrame, split: str | None, whole: str) -> dict[str, pd.DataFrame]:
    if split is None:
        return {whole: rows}
    return {_PANELS[split][value]: rows[rows[split] == value] for value in (True, False)}


def _panels(
    rows: pd.DataFrame,
    names: dict[str, str],
    curve: controls.SweepCurve,
    split: str | None,
    made_by: list[str],
    about: str,
) -> None:
    groups = _groups(rows, split, labels.task_title(curve.sweep.entry.task))
    n_layers = curve.sweep.manifest.model.n_layers
    for number, (cell, (title, own)) in enumerate(
        zip(grid(len(groups)), groups.items(), strict=False)
    ):
        with cell:
            if not own["n"].any():
                notice(f"{title}: undefined, because no right answer is of this kind.")
                continue
            chart(
                controls_figure(own, names, curve.protocol, title, n_layers),
                own,
                name=f"controls-{number + 1}",
                alt=f"{title}: right answers that survive, for a curve and its controls",
                about=about,
                commands=made_by,
            )


def _tests(rows: pd.DataFrame, names: dict[str, str], split: str | None, about: str) -> None:
    st.header("Paired tests")
    st.write(
        "How many more answers survive than on the curve itself, in percentage points. "
        "Bold marks a difference that stays below p = 0.05 after correction."
    )
    tested = rows.dropna(subset="p")
    head, columns = ["Layer"], []
    for title, own in _groups(tested, split, "").items():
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
