"""The table on the page Your items: its upload, its columns and its first items.

The view holds the table's id and its columns' roles. A cookie holds the key to a visitor's
workspace, so that a link shows nothing to anyone else.
"""

import math
import re
import secrets
from collections import Counter
from collections.abc import Sequence

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.settings import ASSETS
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import NEEDED, OPTIONAL, SENTENCES, find_items
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.tables.reading import TableFile
from cap_core.tables.roles import parse_columns
from cap_core.text.language_warnings import warn_of_spans
from cap_core.text.prompts import MASK
from cap_core.text.target_spacing import AS_TYPED, continuation

from ...runtime import upload_sweeps
from ...runtime.access import is_owner
from ...runtime.upload_folders import KEPT_SECONDS, Workspace, clear_old_workspaces
from ...widgets import state, uploads
from ...widgets.choice import one_of, one_or_none
from ...widgets.markup import Html, notice, table, tag
from ...widgets.messages import name_control
from ...widgets.table_preview import choose_columns

EXAMPLE = "example"
_EXAMPLE_FILE = ASSETS / "example-items.csv"
_COOKIE = "cap_desk"
_SHOWN = 4


def my_workspace() -> Workspace:
    if is_owner():
        return Workspace.of_owner()
    if _COOKIE not in st.session_state:
        clear_old_workspaces()
    sent = str(st.context.cookies.get(_COOKIE))
    secret = sent if re.fullmatch("[0-9a-f]{32}", sent) else secrets.token_hex(16)
    return Workspace.of_visitor(st.session_state.setdefault(_COOKIE, secret))


def example() -> TableFile:
    return TableFile(_EXAMPLE_FILE.name, _EXAMPLE_FILE.read_bytes())


def open_table(table_id: str | None) -> None:
    state.update(table=table_id)
    _forget_choices()


def _forget_choices() -> None:
    """Each table opens on its own columns, and on its own spans if it has any."""
    state.forget("columns", "rows", "level")


def chosen_table(workspace: Workspace) -> TableFile | None:
    """The one that the view names, once its columns are settled. An upload takes its place."""
    limits = upload_sweeps.limits_of(workspace)
    private = "" if workspace.is_owners else " Only this browser sees it, for a day."
    with st.container(key="upload"):
        if uploaded := uploads.one_file(
            f"Sweep your own table of prompts and targets, up to {limits.items} rows.{private}",
            "table",
            max_upload_size=math.ceil(limits.kilobytes / 1000),
        ):
            file = upload_sweeps.bounded(TableFile(uploaded.name, uploaded.getvalue()), limits)
            open_table(workspace.keep(file).parent.name)
            uploads.clear("table")
            st.rerun()
    table_id = state.get("table")
    with st.container():
        _choose_table(workspace, table_id)
    if not table_id:
        return None
    if table_id == EXAMPLE:
        return example()
    if not (found := workspace.table(table_id)):
        notice("That table is not here: it was another browser’s, or is no longer kept.")
        return None
    if not workspace.is_owners:
        _remember_workspace()
    return _with_roles(upload_sweeps.bounded(found, limits))


def _choose_table(workspace: Workspace, table_id: str) -> None:
    """A list of the tables uploaded so far. Clearing it closes the one that is open."""
    names = workspace.table_names()
    if table_id == EXAMPLE:
        names[EXAMPLE] = _EXAMPLE_FILE.name
    if not names:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        one_or_none(
            f"Your tables ({len(names)})",
            names,
            "table",
            _told_apart(names).__getitem__,
            placeholder="Open one again",
            on_change=_forget_choices,
            width=420,
        )
        if table_id in names and table_id != EXAMPLE:
            with st.popover("Delete", type="tertiary"):
                st.write("Delete this table from the list? Any sweeps of it stay.")
                st.button("Delete the table", on_click=_delete, args=[workspace, table_id])


def _delete(workspace: Workspace, table_id: str) -> None:
    workspace.delete_table(table_id)
    open_table(None)


def _told_apart(names: dict[str, str]) -> dict[str, str]:
    """An edited table is often uploaded under its old name. ``names`` has the latest first."""
    seen: Counter[str] = Counter()
    numbered = {}
    for table_id, name in reversed(names.items()):
        seen[name] += 1
        numbered[table_id] = name if seen[name] == 1 else f"{name} (version {seen[name]})"
    return numbered


def show_items(items: Sequence[Item], settings: SweepSettings) -> None:
    head = ["Prompt and target"]
    if len(items) > _SHOWN:
        head[0] += f": {_SHOWN} of {len(items):,} items"
    if any(item.tags for item in items):
        head.append("Tags")
    st.html(table(head, (_row(item, settings)[: len(head)] for item in items[:_SHOWN]), "items"))
    warn_of_spans([item.prompt for item in items], settings.levels, settings.parser)


def _remember_workspace() -> None:
    """Only a browser that has a table gets the cookie."""
    cookie = f"{_COOKIE}={st.session_state[_COOKIE]}; max-age={KEPT_SECONDS}; path=/; samesite=lax"
    secure = 'location.protocol == "https:" ? "; secure" : ""'
    script = f'<script>document.cookie = "{cookie}" + ({secure})</script>'
    st.html(script, unsafe_allow_javascript=True)


def _with_roles(file: TableFile) -> TableFile | None:
    """None while a column's role is open."""
    kinds = {"prompts": "A prompt and its answer", "sentences": "A good and a bad sentence"}
    found, own = find_items(file)
    likely = "sentences" if own == SENTENCES else "prompts"
    try:
        before = dict(parse_columns(state.get("columns")))
    except CapError:
        before = {}
    name_control("--columns", "Columns")
    has_question = not set(own) <= set(found.columns) or any(
        found.lookalikes(role, OPTIONAL) for role in OPTIONAL
    )
    with st.expander("Columns", expanded=has_question):
        is_prompts = one_of("Each row holds", kinds, "rows", likely) == "prompts"
        unused = {"tag"} if is_prompts else {"tag", "foil"}
        optional = [role for role in OPTIONAL if role not in unused]
        chosen = choose_columns(file, NEEDED if is_prompts else SENTENCES, optional, before=before)
    if not chosen:
        return None
    state.update(columns=chosen.columns or None)
    return chosen


def _row(item: Item, settings: SweepSettings) -> list[str]:
    parts: list[str | Html] = []
    reached, shift = 0, item.subject_span[0]
    for start, end in ((a + shift, b + shift) for a, b in item.spans):
        parts += [
            item.prompt[reached:start],
            tag("span", item.prompt[start:end], cls="child right"),
        ]
        reached = end
    rest = item.prompt[reached:].replace("\n", "↵")
    written = continuation(
        item.prompt, item.spaced_target, AS_TYPED if item.whole else settings.joint
    )
    apart = settings.chat_template or MASK in item.prompt
    target = tag("b", f" → {item.target}" if apart else written)
    foil = item.foil and tag("small", f" not {item.foil.strip()}")
    return [tag("span", parts, rest, target, foil, cls="prompt"), ", ".join(item.tags)]
