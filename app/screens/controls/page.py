"""Controls: is a drop about words and phrases, or would any pooling do as much?"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.corpora.tasks import TASKS
from cap_core.figures import labels
from cap_core.pooling.analysis import controls
from cap_core.pooling.analysis.controls import CURVE, SweepCurve
from cap_core.pooling.options import AVERAGE
from cap_core.stats.correlation import spell_p
from cap_core.text.segment import RANDOM_LEVELS

from ...data import comparisons
from ...data import sweeps as stored
from ...data.sweeps import StoredSweep
from ...widgets import commands, phone
from ...widgets.choice import model_names, one_listed, one_measure, one_model, one_of, one_tab
from ...widgets.control_charts import control_charts, on_screen, panels, series_names, show_findings
from ...widgets.downloads import table_downloads
from ...widgets.markup import links, notice, table, tag, warn_of
from ...widgets.reruns import folded, fragment
from .token_reduction import token_reduction
from .two_curves import two_curves

_SPLITS = {
    "none": "None",
    "target_in_prompt": "Copying",
    "position_0_pooled": "Position 0",
    "last_token_pooled": "Prompt’s end",
    "spans_differ": "Shuffle",
}
_SPLITS_HELP = (
    "Whether the answer is in the prompt; whether its first token is pooled; whether its last "
    "is; or whether the random spans differ from the item’s own."
)
_TESTS = "How many more answers survive than on the curve itself, with 95% intervals and Holm’s p"
_TESTED = ["difference", "difference_ci_low", "difference_ci_high", "p", "p_holm"]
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
    with choices.container(horizontal=True, gap="medium"):
        curve = _choose_curve(own)
        chosen = one_of("Split by", _SPLITS, "split", help=_SPLITS_HELP)
        split = chosen if chosen in controls.SPLITS else None
        measure = one_measure(own)
    with third:
        against = _choose_other(curve, sweeps)

    with st.container():
        tests = _compare(curve, against, sweeps, split, measure)
    phone.controls_here()
    with st.container():
        if tests:
            folded("Paired tests, layer by layer", "tests", tests)
    with st.expander("Method"):
        st.markdown(_METHOD)


def _compare(
    curve: SweepCurve,
    against: SweepCurve | None,
    sweeps: Sequence[StoredSweep],
    split: str | None,
    measure: str,
) -> Callable[[], None] | None:
    """Draws the charts and findings. What it returns draws the tests, if there are any."""
    model, task = curve.sweep.entry.label, curve.sweep.entry.task
    level, protocol = labels.LEVELS[curve.level], labels.PROTOCOLS[curve.protocol]
    if against is None:
        compared = _find_controls(curve, sweeps)
        names = series_names(f"{level}, {protocol.lower()}")
    elif obstacle := curve.obstacle(against):
        notice(f"That result {obstacle}. Choose another.")
        return None
    else:
        other = against.sweep.entry.label
        compared, names = {other: against}, {CURVE: model, other: other}
    rows = comparisons.compare(curve, list(compared.items()), split)
    warn_of(each.sweep.entry for each in (curve, *compared.values()))
    about = f"{model}, {labels.task_title(task)}, {level}, {protocol}"
    if sources := {each.sweep.entry.label for each in compared.values()} - {model}:
        about += f", beside {' and '.join(sorted(sources))}"
    typed = commands.comparing(curve, compared.values(), split, against)
    groups = panels(rows, split, labels.task_title(task))
    control_charts(curve, groups, names, measure, about, typed, against)
    if compared and against is None:
        st.header("What the data support")
        show_findings(comparisons.findings(curve, list(compared.items())))
    return partial(_tests, rows, names, split, about) if compared and rows["n"].any() else None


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
        f"“{other.entry.label}” has controls for {labels.LEVELS[level].lower()}": labels.link(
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


def _tests(rows: pd.DataFrame, names: dict[str, str], split: str | None, about: str) -> None:
    st.write(f"{_TESTS}. These are percentage points, in bold if p < 0.05.")
    tested = rows.dropna(subset="p")
    lines = [
        (title, names[series], points)
        for title, own in panels(tested, split, "")
        for series, points in own.groupby("series", sort=False)
    ]
    head = ["Layer", *(tag("span", name, tag("small", title)) for title, name, _ in lines)]
    columns = [{p.layer: _difference(p) for p in points.itertuples()} for *_, points in lines]
    layers = sorted(set(tested["layer"]))
    body = [[str(layer), *(column.get(layer, "–") for column in columns)] for layer in layers]
    st.html(table(head, body, "numbers tests"))

    def typeset() -> pd.DataFrame:
        return pd.DataFrame(
            ({"Items": title} if title else {})
            | {"Line": name, "Layer": point.layer, "n": point.n}
            | {"Difference (points)": "{} ({} to {})".format(*_points(point))}
            | {"Holm p": spell_p(point.p_holm).removeprefix("p ").removeprefix("= ")}
            for title, name, points in lines
            for point in points.itertuples()
        )

    def numbers() -> pd.DataFrame:
        against = tested["against"].map(names)
        return on_screen(tested.assign(against=against), names, ["against", *_TESTED])

    table_downloads(numbers, "paired-tests", typeset, f"{about}. {_TESTS}.")


def _points(point: Any) -> list[str]:
    shares = point.difference, point.difference_ci_low, point.difference_ci_high
    return [f"{share * 100:+z.1f}".replace("-", "−") for share in shares]


def _difference(point: Any) -> str:
    value, low, high = _points(point)
    strength = "b" if point.p_holm < 0.05 else "span"
    return tag(
        "span", tag(strength, value), tag("small", f"{low} to {high}, {spell_p(point.p_holm)}")
    )
