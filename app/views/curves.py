"""Layer curves: how many right answers survive pooling at each layer."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial

import streamlit as st

from cap_core.analysis.sweep_summary import estimate_in
from cap_core.analysis.sweeps import Sweep
from cap_core.base.settings import PROGRAM
from cap_core.corpora.tasks import TASKS
from cap_core.replication.claims import Figure
from cap_core.spec.pooling import AVERAGE, PAPER_PROTOCOLS
from cap_core.text.segment import RANDOM_LEVELS

from .. import labels
from ..data import sweeps as stored
from ..figures.curves import Curve, curves_figure, curves_of, curves_table
from ..parts.chart import chart, grid
from ..parts.choice import one_layer, one_listed, one_of, some_listed, some_of
from ..parts.commands import reporting
from ..parts.drops import drops_table
from ..parts.item_list import Among, item_list
from ..parts.markup import figure_cards, name_skipped, notice, table, warn_of
from ..parts.paging import first_page

_COPIED = {"Either": None, "Yes": True, "No": False}
_ANY_TAG = "Any tag, or none"
_AT_A_POINT = {
    "drop": "Drop at this point",
    "baseline_accuracy": "Accuracy without pooling",
    "token_reduction": "Tokens removed from right answers",
}
_METHOD = """
- **Pooling.** The residual stream entering one layer is cut into spans, and each span becomes one
  vector: its maximum, mean or sum. The remaining layers run on the shorter sequence. *Average* is
  the mean of those three protocols’ accuracies, as in the paper’s figure 2.
- **Survival** is the paper’s *grouped accuracy*: of the items that the model answers correctly
  without pooling, the share that it still does. The *drop* is the rest. Bands are 95% Wilson
  intervals.
- **Phrases** are the children of the root in spaCy’s parse, with the prompt’s last token left on
  its own. The paper used another parser and rule, so its phrase values are not like for like.
- **Target is in the prompt** marks items that can be answered by copying, such as
  `knife_fight` → `fight`. The paper does not split by this, so its values are hidden when you do.
- **A fine-tuned model** is scored on prompts that it never saw, and is drawn with its original on
  the items that both were scored on.
"""


def show() -> None:
    st.title("Layer curves")
    st.write(
        "Of the answers that a model gets right, how many survive when words or phrases are "
        "pooled at each layer? Click a point, or choose one below, to see its items."
    )
    sweeps, skipped = stored.sweeps()
    name_skipped(skipped)
    if not sweeps:
        notice(f"There are no results yet. Make the shipped ones with “{PROGRAM} remake”.")
        return

    sweeps, levels, protocols, among = _choose(sweeps)
    sources = _curves(sweeps, levels, protocols, among)
    warn_of(sweep.entry for sweep in sweeps)
    charts = st.container()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        options = {
            "bands": st.toggle("95% intervals", True, key="bands", bind="query-params"),
            "paper": st.toggle("The paper’s values", True, key="paper", bind="query-params"),
            "relative": st.toggle("Relative depth", key="relative", bind="query-params"),
        }
    if not sources:
        with charts:
            notice("No stored result fits this choice. Pick a model, task, level and protocol.")
        return

    marked = None
    if defined := {c.name: (c, s) for c, s in sources.items() if c.points["n_correct"].any()}:
        st.header("The items at one point")
        curve, sweep, layer = _choose_point(defined)
        marked = (curve, layer)
    with charts:
        _panels(sources, among, len(protocols) > 1, marked, options)
    if marked:
        row = curve.points.set_index("layer").loc[layer]
        figure_cards(Figure.of(t, estimate_in(row, m), "share") for m, t in _AT_A_POINT.items())
        item_list(sweep, among, curve, layer, f"{curve.name}, layer {layer}{_filters_text(among)}")

    if compared := list(_curves(sweeps, levels, PAPER_PROTOCOLS, among)):
        st.header("Drops, beside the paper’s")
        st.write(
            "The share of right answers that break, at the four depths that the paper reports."
        )
        drops_table(compared, _about(compared, among))
    with st.expander("Method and data"):
        st.markdown(_METHOD)
        _provenance(sweeps)


def _choose(
    sweeps: Sequence[Sweep],
) -> tuple[list[Sweep], list[str], list[str], Among]:
    settings = [sweep.manifest.settings for sweep in sweeps]
    models = list(dict.fromkeys(sweep.entry.label for sweep in sweeps))
    found = dict.fromkeys(sweep.entry.task for sweep in sweeps)
    tasks = [task for task in TASKS | found if task in found]
    levels = [level for level in labels.LEVELS if any(level in s.levels for s in settings)]
    protocols = [p for p in labels.PROTOCOLS if any(p in (AVERAGE, *s.protocols) for s in settings)]

    left, right = st.columns([1, 2])  # multiselects, because these labels are users' text
    with left:
        models = some_listed("Models", models, "models", models[:1])
    with right:
        tasks = some_listed("Tasks", tasks, "tasks", tasks, format_func=labels.task_title)
    with st.container(horizontal=True, gap="medium"):
        real = [level for level in levels if level in RANDOM_LEVELS]
        levels = some_of("Levels", {name: labels.LEVELS[name] for name in levels}, "levels", real)
        protocols = some_of(
            "Protocols", {p: labels.PROTOCOLS[p] for p in protocols}, "protocols", [AVERAGE]
        )
        copied = one_of("Target is in the prompt", {name: name for name in _COPIED}, "copied")
        chosen = stored.readable(
            s for task in tasks for s in sweeps if s.entry.task == task and s.entry.label in models
        )
        tags = sorted({name for sweep in chosen for name in sweep.tags})
        tagged = one_listed("Tag", [_ANY_TAG, *tags], "tag", width=200) if tags else _ANY_TAG
    paired = [each for s in chosen for each in stored.with_original(s, sweeps)]
    return paired, levels, protocols, (_COPIED[copied], None if tagged == _ANY_TAG else tagged)


def _curves(
    sweeps: Iterable[Sweep], levels: Sequence[str], protocols: Sequence[str], among: Among
) -> dict[Curve, Sweep]:
    return {
        curve: sweep
        for sweep in sweeps
        for curve in _all_curves(sweep, among)
        if curve.level in levels and curve.protocol in protocols
    }


@lru_cache(maxsize=256)
def _all_curves(sweep: Sweep, among: Among) -> list[Curve]:
    summary = stored.summary(sweep, *among).assign(**_filters(among))
    return curves_of(sweep, summary, among == (None, None))


def _filters(among: Among) -> dict[str, object]:
    return {k: v for k, v in zip(("target_in_prompt", "tag"), among, strict=True) if v is not None}


def _filters_text(among: Among) -> str:
    copied, tagged = among
    place = "" if copied is None else f", target {'in' if copied else 'not in'} the prompt"
    return place + (f", tag {tagged}" if tagged else "")


_figure = lru_cache(maxsize=256)(curves_figure)


def _choose_point(curves: dict[str, tuple[Curve, Sweep]]) -> tuple[Curve, Sweep, int]:
    left, right = st.columns(2, gap="medium")
    with left:
        curve, sweep = curves[one_listed("Curve", curves, "curve", on_change=first_page)]
    layers = [int(layer) for layer in curve.points["layer"]]
    with right:
        return curve, sweep, one_layer(layers, layers[0], on_change=first_page)


def _panels(
    curves: Mapping[Curve, Sweep],
    among: Among,
    row_per_model: bool,
    marked: tuple[Curve, int] | None,
    options: dict[str, bool],
) -> None:
    """One panel a task. Models share a panel only if colour is not needed for protocols."""
    by = next(reversed(_filters(among)), None)
    caveat = ["# A report splits by one filter, so only the CSV has both."] * (None not in among)
    several_models = len({curve.model for curve in curves}) > 1
    panels: dict[str, list[Curve]] = {}
    for curve in sorted(curves, key=lambda curve: curve.model if row_per_model else ""):
        suffix = f" · {curve.model}" if row_per_model and several_models else ""
        panels.setdefault(labels.task_title(curve.task) + suffix, []).append(curve)

    cells = zip(grid(len(panels)), panels.items(), strict=False)
    for number, (cell, (title, own)) in enumerate(cells):
        with cell:
            drawn = [curve for curve in own if curve.points["n_correct"].any()]
            if not drawn:
                n = max(curve.points["n_items"].iloc[0] for curve in own)
                why = (
                    f"none of these {n:,} items was answered correctly"
                    if n
                    else "no item fits this filter"
                )
                notice(f"{title}{_filters_text(among)}: undefined, because {why}.")
                continue
            here = marked if marked and marked[0] in drawn else None
            chart(
                _figure(tuple(drawn), title=title, marked=here, **options),
                partial(curves_table, drawn),
                name=f"curves-{number + 1}",
                alt=f"{title}: the share of right answers that survive pooling, by layer",
                about=_about(own, among),
                commands=[*reporting((curves[curve].entry for curve in own), by), *caveat],
                on_click=partial(_pick, drawn),
            )


def _about(curves: Sequence[Curve], among: Among) -> str:
    parts = [curve.model for curve in curves] + [labels.PROTOCOLS[c.protocol] for c in curves]
    return ", ".join(dict.fromkeys(parts)) + _filters_text(among)


def _pick(curves: Sequence[Curve], index: int, layer: int) -> None:
    curve = curves[index]
    st.session_state["curve"] = curve.name
    if layer in curve.points["layer"].to_numpy():  # a paper's marker may lie at a layer not run
        st.session_state["layer"] = layer
    first_page()


def _provenance(sweeps: Sequence[Sweep]) -> None:
    rows = []
    for sweep in sweeps:
        manifest, first = sweep.manifest, stored.summary(sweep).iloc[0]
        bounds = labels.interval(first.baseline_ci_low, first.baseline_ci_high)
        rows.append(
            [
                f"{labels.task_title(sweep.entry.task)} · {sweep.entry.label}",
                f"{first.n_items:,}",
                f"{manifest.counts.left_out:,}",
                f"{labels.percent(first.baseline_accuracy)} ({bounds})",
            ]
        )
    head = ["Result, before any filter", "Items", "Left out (several tokens)", "Accuracy unpooled"]
    st.html(table(head, rows, "lined"))
