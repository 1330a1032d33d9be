"""Layer curves: how many right answers survive pooling at each layer."""

from collections.abc import Container, Iterable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.settings import PROGRAM
from cap_core.corpora.blimp import BLIMP_TASK
from cap_core.corpora.tasks import TASKS
from cap_core.figures import labels, numbers
from cap_core.figures.curves import CurveView
from cap_core.figures.training import is_over_training
from cap_core.pooling.analysis.summary import estimate_in
from cap_core.pooling.options import AVERAGE, PAPER_PROTOCOLS
from cap_core.replication.claims import Figure
from cap_core.replication.paper_drops import beside_blimp
from cap_core.text.segment import RANDOM_LEVELS

from ...data import sweeps as stored
from ...data.curves import StoredCurve, curves_of
from ...data.sweeps import Filter, StoredSweep
from ...widgets import phone, state
from ...widgets.choice import (
    expander,
    model_names,
    one_layer,
    one_listed,
    one_measure,
    one_of,
    some_listed,
    some_of,
    switch,
)
from ...widgets.export_choice import export_choice
from ...widgets.markup import figure_cards, notice, table, tag, warn_of
from ...widgets.paging import first_page
from ...widgets.reruns import folded, fragment
from .curve_chart import curve_chart
from .drop_table import drops_table
from .item_list import item_list
from .running_text import running_text

_COPIED = {"either": "Either", "yes": "Yes", "no": "No"}
_OF_THE_POINT = {"curve", "layer", "show", "search", "page"}
_PROTOCOLS_HELP = "Ways to merge vectors. Average is the mean result of max, mean and sum."
_CARDS = {
    "drop": "Drop",
    "pooled_survival": labels.MEASURES["pooled_survival"],
    "baseline_accuracy": "Accuracy unpooled",
    "token_reduction": "Tokens removed",
}
_METHOD = """
- **Pooling.** The residual stream entering one layer is cut into spans, and each span becomes one
  vector: its maximum, mean or sum. The remaining layers run on the shorter sequence. *Average* is
  the mean of those three protocols’ accuracies, as in the paper’s figure 2.
- **Survival** is the paper’s *grouped accuracy*: of the items that the model answers correctly
  without pooling, the share that it still does. The *drop* is the rest. Bands are 95% Wilson
  intervals, widened where your own items share a pair, a template or a phrase.
- **Items with nothing to pool** have no span of several tokens. In the paper’s tasks they survive,
  as in the paper, and *Survival if pooled* leaves them out. In pairs and in your own tables they
  are counted apart, unless the note under the chart says otherwise.
- **Log-probability** is the mean change in that of the right answer, over the same items, and over
  the wrong ones too if the sweep pooled them. For a pair, the **margin** is the right answer’s less
  the wrong one’s. Their bands are Student’s.
- **Phrases** are the children of the root in spaCy’s parse, with the prompt’s last token left on
  its own. The paper used another parser and rule, so its phrase values are not like for like.
- **Target is in the prompt** marks items that can be answered by copying, such as
  `knife_fight` → `fight`. The paper does not split by this, so its values are hidden when you do.
- **Hollow markers** are the values in Aljaafari, Carvalho and Freitas’s paper.
- **The items** at a point come in the order of KL, the Kullback–Leibler divergence in nats, which
  says how far pooling moved the probabilities. A dot in a token stands for a space.
- **Revisions** of one model, such as `pythia-70m@step1000`, are drawn over its training when only
  they are chosen.
- **A fine-tuned model** is scored on prompts that it never saw, and is drawn with its original on
  the items that both were scored on.
"""


def show() -> None:
    st.title("Layer curves")
    st.write("How many right answers survive if each word or phrase is merged at one layer?")
    if not (every := stored.available()):
        notice(f"There are no results yet. Make the shipped ones with “{PROGRAM} remake”.")
        return
    sweeps = _choose_sweeps(every)
    warn_of(sweep.entry for sweep in sweeps)
    _curves(sweeps, every)
    for sweep in (sweep for sweep in sweeps if sweep.manifest.settings.task == BLIMP_TASK):
        _beside_blimp(sweep)
    folded("Running text: what pooling costs with no task", "text", running_text)
    export_choice([sweep.entry for sweep in sweeps])
    folded("Method and data", "method", partial(_method, sweeps))


@fragment
def _curves(sweeps: list[StoredSweep], every: list[StoredSweep]) -> None:
    levels, protocols, only = _choose_filters(sweeps, every)
    offered = [c for sweep in sweeps for c in curves_of(sweep, only) if c.level in levels]
    curves = [curve for curve in offered if curve.protocol in protocols]
    charts = st.container()
    phone.controls_here()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        view = CurveView(
            measure=one_measure(sweeps, if_pooled=True),
            bands=switch("95% intervals", "bands", True),
            paper=switch("The paper’s values", "paper", True),
            relative=switch("Relative depth", "relative", len({c.n_layers for c in curves}) > 1),
        )
        over_training = is_over_training(sweeps) and switch("Over training", "training", True)
    with charts:
        for protocol in protocols if offered else ():
            if all(curve.protocol != protocol for curve in offered):
                having = (s for s in every if any(s.has(each, protocol) for each in labels.LEVELS))
                _say_where(labels.PROTOCOLS[protocol], having)
        if not curves:
            notice("No stored result fits this choice. Pick a model, task, level and protocol.")
            return

    point = _items_expander()
    with point:
        marked = _choose_point([c for c in curves if c.n_tested]) if point.open else None
    with charts:
        curve_chart(curves, view._replace(marked=marked), over_training)
    if marked:
        curve, layer = marked
        row = curve.points.set_index("layer").loc[layer]
        with point:
            first = "pooled_survival" if view.measure == "pooled_survival" else "drop"
            shown = first, "baseline_accuracy", "token_reduction"
            figure_cards(Figure.of(_CARDS[m], estimate_in(row, m), "share") for m in shown)
            item_list(curve, layer)
    with st.container():
        if compared := [c for c in offered if c.protocol in PAPER_PROTOCOLS and not c.of_pairs]:
            folded("Drops, beside the paper’s", "drops", partial(drops_table, compared))


def _choose_sweeps(sweeps: list[StoredSweep]) -> list[StoredSweep]:
    """Until it is changed, each of the two lists holds what the other's choice needs."""
    first_model = {sweep.entry.task: sweep.model_id for sweep in reversed(sweeps)}
    names, usual = model_names(sweeps, "models"), [sweeps[0].model_id]
    needed = [first_model[task] for task in state.get_all("tasks") if task in first_model]
    swept = _tasks_of(sweeps, [each for each in state.get_all("models") if each in names] or usual)
    left, right = st.columns([1, 2])  # multiselects, because these labels are users' text
    with left:
        opening = list(dict.fromkeys(needed)) or usual
        models = some_listed("Models", names, "models", opening, names.__getitem__)
    with right:
        opening = [task for task in swept if task != BLIMP_TASK] or swept
        tasks = some_listed("Tasks", _tasks_of(sweeps, names), "tasks", opening, labels.task_title)
    with st.container():
        for task in tasks:
            if models and task not in _tasks_of(sweeps, models):
                _say_where(labels.task_title(task), (s for s in sweeps if s.entry.task == task))
        chosen = stored.readable(
            s for task in tasks for s in sweeps if s.entry.task == task and s.model_id in models
        )
    return [each for sweep in chosen for each in stored.with_original(sweep, sweeps)]


def _tasks_of(sweeps: Sequence[StoredSweep], models: Container[str]) -> list[str]:
    """The tasks that these models were swept on, the paper's first."""
    found = dict.fromkeys(sweep.entry.task for sweep in sweeps if sweep.model_id in models)
    return [task for task in TASKS | found if task in found]


def _choose_filters(
    chosen: Sequence[StoredSweep], every: Sequence[StoredSweep]
) -> tuple[list[str], list[str], Filter]:
    with phone.below_on_phone(horizontal=True, gap="medium"):
        settings = [sweep.manifest.settings for sweep in every]
        ran = labels.among(labels.LEVELS, (level for s in settings for level in s.levels))
        levels = some_of("Levels", ran, "levels", [name for name in ran if name in RANDOM_LEVELS])
        ran = labels.among(labels.PROTOCOLS, (p for s in settings for p in (AVERAGE, *s.protocols)))
        protocols = some_of("Protocols", ran, "protocols", [AVERAGE], help=_PROTOCOLS_HELP)
        copied = one_of("Target is in the prompt", _COPIED, "copied")
        tagged = None
        if tags := sorted({name for sweep in chosen for name in sweep.tags}):
            tagged = one_listed("Tag", ["", *tags], "tag", format_func=_tag_label, width=200)
    return levels, protocols, Filter({"yes": True, "no": False}.get(copied), tagged or None)


def _items_expander() -> Any:
    """A link that names a point, or a part of its list, opens it."""
    if state.names() & _OF_THE_POINT:
        state.update(point=True)
    label = "Click a point to list its items"
    return expander(label, "point", on_change=lambda: state.forget(*_OF_THE_POINT))


def _say_where(name: str, having: Iterable[StoredSweep]) -> None:
    """A sample or a variant is an entry of its own under Models, which is easily missed."""
    names = "; ".join(list(dict.fromkeys(sweep.entry.label for sweep in having))[:5])
    notice(f"This choice has no curve for “{name}”. Under Models, these have one: {names}.")


def _tag_label(name: str) -> str:
    return name or "Any tag, or none"


def _choose_point(curves: Sequence[StoredCurve]) -> tuple[StoredCurve, int] | None:
    if not (by_id := {curve.id: curve for curve in curves}):
        return None
    left, right = st.columns(2, gap="medium")
    with left:
        names = {curve.id: curve.name for curve in curves}
        curve = by_id[
            one_listed("Curve", names, "curve", None, names.__getitem__, on_change=first_page)
        ]
    with right:
        return curve, one_layer(curve.layers, curve.layers[0], on_change=first_page)


def _beside_blimp(sweep: StoredSweep) -> None:
    st.header("BLiMP without pooling")
    rows = [
        [
            row.paradigm.replace("_", " ").capitalize(),
            f"{row.n:,}",
            numbers.share(row.accuracy, row.accuracy_ci_low, row.accuracy_ci_high),
            tag("span", numbers.percent(row.published_gpt2), cls="paper"),
        ]
        for row in beside_blimp(sweep.items).itertuples()
    ]
    st.html(table(["Paradigm", "Pairs", sweep.entry.label, "Published"], rows, "lined"))
    st.caption("The published values are Warstadt and others’, for their GPT-2.")


def _method(sweeps: Sequence[StoredSweep]) -> None:
    st.markdown(_METHOD)
    rows = []
    for sweep in sweeps:
        manifest, first = sweep.manifest, stored.summary(sweep).iloc[0]
        accuracy = first.baseline_accuracy, first.baseline_ci_low, first.baseline_ci_high
        rows.append(
            [
                f"{labels.task_title(sweep.entry.task)} · {sweep.entry.label}",
                f"{first.n_items:,}",
                f"{manifest.counts.left_out:,}",
                numbers.share(*accuracy),
            ]
        )
    head = ["Result, before any filter", "Items", "Left out", "Accuracy unpooled"]
    st.html(table(head, rows, "lined"))
