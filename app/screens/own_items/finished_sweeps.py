"""The finished sweeps of a person's own tables: a list of them, and the chosen one's result."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.notices import warn
from cap_core.base.plurals import counted
from cap_core.base.settings import ASSETS
from cap_core.figures import labels
from cap_core.figures.controls import analysis_drawing, controls_drawing, drawn_points, points_of
from cap_core.pooling.analysis import controls
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import entry_of, list_results
from cap_core.text.segment import RANDOM_LEVELS

from ...data import sweeps
from ...data.cache import cached
from ...data.catalog import OWN
from ...data.sweeps import StoredSweep
from ...runtime.upload_folders import Workspace
from ...widgets import state
from ...widgets.choice import one_listed, one_measure
from ...widgets.control_charts import choose_split, control_chart, export_of, show_findings
from ...widgets.links import link
from ...widgets.markup import links, notice, table, tag
from .uploaded_table import EXAMPLE


def choose_sweep(workspace: Workspace, out: Path) -> None:
    """Make the list open on this one. It must be called before the list is drawn."""
    state.update(sweep=_id(workspace, out))


def earlier_sweeps(workspace: Workspace) -> None:
    """The page opens on the person's latest sweep, and on the example only if they have none."""
    own = {_id(workspace, sweep.entry.folder.path): sweep for sweep in _finished(workspace)}
    names = {each: _name(sweep) for each, sweep in own.items()} | {EXAMPLE: "An example"}
    with st.container():
        if state.get("sweep", EXAMPLE) not in names:
            notice("That sweep is not here: it was another browser’s, or is no longer kept.")
    row = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    chosen = EXAMPLE
    if own:
        with row:
            label = f"Your sweeps ({len(own)})"
            chosen = one_listed(label, names, "sweep", format_func=names.__getitem__, width=420)
    for sweep in sweeps.readable([own[chosen] if chosen in own else _example()]):
        _show_result(sweep, row, chosen in own, workspace.is_owners)


def _id(workspace: Workspace, folder: Path) -> str:
    return OWN + folder.relative_to(workspace.results).as_posix()


def _finished(workspace: Workspace) -> list[StoredSweep]:
    """The latest first. The owner's include those that the command line made from a table."""
    found: list[StoredSweep] = []
    if workspace.is_owners:
        found = [s for s in sweeps.sweeps()[0] if not (s.entry.shipped or s.manifest.settings.task)]
    else:
        with suppress(OSError):  # an old one has just been removed
            found = [
                StoredSweep(entry) for entry in list_results(SweepManifest, [workspace.results])[0]
            ]
    return sorted(found, key=lambda sweep: sweep.manifest.created, reverse=True)


@cached()
def _example() -> StoredSweep:
    return StoredSweep(entry_of(open_result(ASSETS / "example-sweep")))


def _level(sweep: StoredSweep) -> str:
    """The user's own spans if it has them, and a random level only if it has no other."""
    levels = sweep.manifest.settings.levels
    return min(levels, key=lambda level: (level != "given", level not in RANDOM_LEVELS))


def _name(sweep: StoredSweep) -> str:
    made = sweep.manifest.created[:16].replace("T", " ")
    return f"{sweep.entry.task} · {sweep.entry.label} · {labels.LEVELS[_level(sweep)]} · {made} UTC"


def _show_result(sweep: StoredSweep, choices: DeltaGenerator, is_own: bool, is_owner: bool) -> None:
    """A person's own sweep adds its measure and groups to the row ``choices``."""
    manifest, pooled, task = sweep.manifest, _level(sweep), sweep.entry.task
    measure = "survival"
    if is_own:
        with choices.container(width="content"):
            measure = one_measure([sweep])
    counts = sweeps.summary(sweep).set_index("level").loc[[pooled]].iloc[0]
    opening = "" if is_own else "A picked example, of names and idioms: "
    st.html(tag("p", opening + " ".join(_what_was_tested(sweep, counts)), cls="lead"))
    with st.container():
        for warning in manifest.warnings if is_own else ():
            warn(warning)
        _show_left_out(sweep)
    if not counts["n_correct"]:
        notice("Survival is undefined, because no item was answered correctly.")
        return
    if not counts["n_tested"]:
        notice("Survival is undefined, because no right answer has a span of several tokens.")
        return
    curve = controls.chosen_curve(sweep, pooled)
    split = choose_split(choices if is_own else None, curve, controls.find_controls(curve, []))
    analysis = split.analysis
    if split.by:
        drawing, points = analysis_drawing(analysis, measure), drawn_points(analysis, measure)
    else:
        drawing = controls_drawing(analysis, measure, merged=True)
        points = points_of(analysis, measure, merged=True)
    control_chart(split, drawing, points)
    with st.expander("What the data support", expanded=is_own):
        for warning in () if is_own else manifest.warnings:
            warn(warning)
        show_findings(analysis.findings)
    export_of(split)
    if is_own and is_owner:  # the other pages list no visitor's sweep
        onward = {
            "See each item": link(
                "curves", models=sweep.id, tasks=task, levels=pooled, point="true"
            ),
            "Test it against the controls": link(
                "controls", model=sweep.id, task=task, level=pooled, split=split.by
            ),
        }
        st.html(links(onward))


def _what_was_tested(sweep: StoredSweep, counts: pd.Series) -> list[str]:
    """``counts`` is a row of the sweep's summary."""
    manifest, model = sweep.manifest, sweep.entry.label.partition(" · ")[0]
    said = [f"{model} gets {counts['n_correct']:,} of {manifest.counts.scored:,} items right."]
    if n_idle := counts["n_nothing_pooled"]:
        fate = "are counted apart" if manifest.sets_apart else "count as survivors"
        said.append(f"Those with nothing to pool ({n_idle:,}) {fate}.")
    if manifest.settings.start_token == "on":
        said.append("A start token went before every prompt, so that no span holds position 0.")
    if counts["n_tested"] and not manifest.settings.controls:
        said.append("No controls were run.")
    return said


def _show_left_out(sweep: StoredSweep) -> None:
    if sweep.manifest.lists_left_out and len(rows := sweep.entry.folder.read("left_out")):
        with st.expander(f"Left out: {counted(len(rows), 'item')}"):
            head = ["Item", "Prompt", "Target", "Reason"]
            st.html(table(head, rows.to_numpy().tolist(), "lined"))
