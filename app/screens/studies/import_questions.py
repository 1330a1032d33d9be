"""Ask what a file of ratings leaves in doubt: its columns, its groups, its labels and its codes.

Each widget's name ends in ``key``, so that the answers about one file are not applied to another.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, floor

import streamlit as st

from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import Choices, RatingsFile, read_groups
from cap_core.ratings.groups import Group, GroupedFile
from cap_core.ratings.layouts import roles_of, sort_into_groups
from cap_core.ratings.long_tables import LONG
from cap_core.ratings.scale_points import (
    MOST_POINTS,
    NO_SENSE,
    UnclearCodes,
    UnclearLabels,
    codes_in_words,
)
from cap_core.tables.reading import Table
from cap_core.tables.roles import IGNORE, UnclearColumns, write_columns

from ...widgets import messages, state
from ...widgets.markup import notice, tag
from ...widgets.table_preview import RoleForm, show_top

_MOST_GROUPS, _MOST_OPTIONS = 100, 2000
_NO_COLUMN = {
    "rater": "No column names the rater: the ratings are means, or one person’s",
    "sentence": "Store no sentences",
}
"""The roles of which a user may need to say that no column has them."""


def ask_and_read(table: Table, scale: Scale, key: str) -> RatingsFile | None:
    """The ratings, or None while a question is open."""
    show_top(table)
    form = RoleForm(table, key, {})
    has_question = state.memory().get("asked-about-columns") == key
    with st.expander("Columns", expanded=has_question):
        columns = _ask_for_columns(form)
    try:
        layout = sort_into_groups(table, columns, scale)
    except UnclearColumns as question:
        if not has_question:
            state.memory()["asked-about-columns"] = key
            st.rerun()  # to open the expander
        _show_column_question(form, question)
        return None
    groups = _ask_for_groups(layout, key)
    if not groups:
        return None
    choices = Choices(leave_out=_ask_what_to_leave_out(groups, key))
    if layout.stand_in:
        label = "Who gave these ratings?"
        messages.name_control("--rater", label)
        kept = state.kept(f"import-rater-{key}")
        rater = st.text_input(label, placeholder=layout.stand_in, width=300, **kept)
        choices = replace(choices, rater=rater.strip())
    return _read(layout, groups, scale, choices, key)


def _ask_for_columns(form: RoleForm) -> str:
    """Ask for each role's column, and return the answers in the form of ``--columns``."""
    roles = roles_of(form.found)
    chosen = form.ask([role for role in LONG if role in roles], "Not chosen")
    labels = form.found.labels[:_MOST_OPTIONS]
    kept = state.kept(f"ignore-{form.key}")
    ignored = st.multiselect("Columns to leave out", labels, placeholder="None", **kept)
    if st.toggle("Optional columns", **state.kept(f"more-roles-{form.key}")):
        chosen |= form.ask([role for role in roles if role not in LONG], "Not chosen")
    for role, label in _NO_COLUMN.items():
        if st.checkbox(label, **state.kept(f"no-{role}-{form.key}")):
            chosen[role] = ""
    return write_columns([*chosen.items(), *((IGNORE, name) for name in ignored)])


def _show_column_question(form: RoleForm, question: UnclearColumns) -> None:
    def accept() -> None:
        ignored = [name for role, name in question.proposed if role == IGNORE]
        st.session_state[state.key(f"ignore-{form.key}")] = ignored
        for role, name in question.proposed:
            if role != IGNORE:
                form.set(role, name)
            if role in _NO_COLUMN:
                st.session_state[state.key(f"no-{role}-{form.key}")] = not name
            if role not in (*LONG, IGNORE):
                st.session_state[state.key(f"more-roles-{form.key}")] = True

    problem = messages.for_page(question.problem)
    if question.open_roles:
        notice(f"{problem} Choose the columns above.", "warning")
    else:
        notice(f"{problem} If not, choose the columns above.", "warning")
        st.button("Yes, read it so", on_click=accept)


def _ask_for_groups(layout: GroupedFile, key: str) -> list[Group]:
    plain = layout.plain_choice()
    if not layout.groups or (plain and len(layout.groups) == 1):
        return layout.choose()
    chosen = []
    with st.expander("Which of these are the ratings?", expanded=not plain):
        for number, group in enumerate(layout.groups[:_MOST_GROUPS], 1):
            name = f"group-{key}-{number}-{hash((group.title, *group.phrases))}-{group in plain}"
            with st.container(horizontal=True, wrap=False):
                if st.checkbox(f"Group {number}", group in plain, width=100, **state.kept(name)):
                    chosen.append(group)
                lines = (tag("div", tag("small", line)) for line in group.sample())
                st.html(tag("div", tag("b", group.title[:200]), lines, cls="prose"))
        if len(layout.groups) > _MOST_GROUPS:
            notice(f"These are the first of {len(layout.groups):,} groups.", "warning")
    if not chosen:
        notice("Tick the groups to import.", "warning")
    return chosen


def _ask_what_to_leave_out(groups: Sequence[Group], key: str) -> list[str]:
    phrases = list(dict.fromkeys(phrase for group in groups for phrase in group.phrases))
    kept = state.kept(f"leave-out-{key}")
    options = phrases[:_MOST_OPTIONS]
    return st.multiselect("Phrases to leave out", options, placeholder="None", width=480, **kept)


def _read(
    layout: GroupedFile, groups: Sequence[Group], scale: Scale, choices: Choices, key: str
) -> RatingsFile | None:
    """Each time that reading stops at a question, ask it, and read again if it is answered."""
    while True:
        try:
            return read_groups(layout, groups, scale, choices)
        except UnclearLabels as question:
            labels = _ask_for_labels(question, scale, key)
            if labels is None:
                return None
            choices = replace(choices, labels={**choices.labels, **labels})
        except UnclearCodes as question:
            st.html(tag("p", question.problem, cls="prose"))
            ways = {codes_in_words(codes, scale).capitalize(): codes for codes in question.options}
            kept = state.kept(f"codes-{key}-{scale}-{len(ways)}")
            way = st.radio("What do the numbers mean?", ways, None, **kept)
            if way is None:
                return None
            choices = replace(choices, codes=ways[way])


def _ask_for_labels(question: UnclearLabels, scale: Scale, key: str) -> dict[str, str] | None:
    said = f"Some answers are words. What is each worth on the scale {scale}?"
    st.html(tag("p", said))
    is_short = scale.high - scale.low < MOST_POINTS
    inner = range(floor(scale.low) + 1, ceil(scale.high)) if is_short else ()
    points = [f"{point:g}" for point in (scale.low, *inner, scale.high)]
    options = [*points, NO_SENSE, "leave it out"]
    worths = {}
    for number, label in enumerate(question.labels, 1):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            worths[label] = st.selectbox(
                f"Worth of label {number}",
                options,
                None,
                placeholder="Choose or type",
                accept_new_options=True,
                label_visibility="collapsed",
                width=170,
                **state.kept(f"label-{key}-{hash(label)}"),
            )
            st.html(tag("span", label, cls="prose"))
    if None in worths.values():
        return None
    return {label: "" if worth == options[-1] else str(worth) for label, worth in worths.items()}
