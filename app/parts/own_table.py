"""The table on the page Your items: its upload, its columns and its first items.

The URL holds the table's id and its columns' roles. A cookie holds the key to a visitor's desk, so
that a link shows nothing to anyone else.
"""

import re
import secrets
from collections.abc import Sequence

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.settings import ASSETS
from cap_core.base.tables.reading import TableFile
from cap_core.base.tables.roles import parse_columns
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import NEEDED, OPTIONAL, SENTENCES, find_items
from cap_core.spec.sweep import SweepSettings
from cap_core.text.doubts import warn_of_spans
from cap_core.text.joints import AS_TYPED, continuation
from cap_core.text.prompts import MASK

from ..runtime import upload
from ..runtime.access import is_owner
from ..runtime.desks import KEPT_SECONDS, Desk, clear_old_desks
from .choice import one_of
from .markup import Html, notice, table, tag
from .table_preview import choose_columns

EXAMPLE = "example"
_EXAMPLE_FILE = ASSETS / "example-items.csv"
_COOKIE = "cap_desk"
_SHOWN = 4


def my_desk() -> Desk:
    if is_owner():
        return Desk.of_owner()
    if _COOKIE not in st.session_state:
        clear_old_desks()
    sent = str(st.context.cookies.get(_COOKIE))
    secret = sent if re.fullmatch("[0-9a-f]{32}", sent) else secrets.token_hex(16)
    return Desk.of_visitor(st.session_state.setdefault(_COOKIE, secret))


def example() -> TableFile:
    return TableFile(_EXAMPLE_FILE.name, _EXAMPLE_FILE.read_bytes())


def open_table(table_id: str | None) -> None:
    for key in ("table", "columns", "rows"):
        st.query_params.pop(key, None)
    st.session_state.pop("rows", None)
    if table_id:
        st.query_params["table"] = table_id


def chosen_table(desk: Desk) -> TableFile | None:
    """The one that the URL names, once its columns are settled. An upload takes its place."""
    limits, turn = upload.limits_of(desk), st.session_state.get("uploads", 0)
    private = "" if desk.is_owners else " Only this browser sees it, for a day."
    with st.container():
        if uploaded := st.file_uploader(
            f"Sweep your own table of prompts and targets, up to {limits.items} rows.{private}",
            key=f"upload-{turn}",
            max_upload_size=-(-limits.kilobytes // 1000),
        ):
            file = upload.bounded(TableFile(uploaded.name, uploaded.getvalue()), limits)
            open_table(desk.keep(file).parent.name)
            st.session_state["uploads"] = turn + 1  # a new key empties the uploader
            st.rerun()
    if not (table_id := st.query_params.get("table")):
        return None
    if not (found := example() if table_id == EXAMPLE else desk.table(table_id)):
        notice("That table is not here: it was another browser’s, or is no longer kept.")
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(tag("b", found.name, cls="prose"), width="content")
        st.button("Close", on_click=open_table, args=[None], type="tertiary")
        if not desk.is_owners:
            _remember_desk()
    return found if table_id == EXAMPLE else _with_roles(upload.bounded(found, limits))


def show_items(items: Sequence[Item], settings: SweepSettings) -> None:
    head = ["Prompt and target", *["Tags"] * any(item.tags for item in items)]
    head[0] += f": {_SHOWN} of {len(items):,} items" * (len(items) > _SHOWN)
    st.html(table(head, (_row(item, settings)[: len(head)] for item in items[:_SHOWN]), "items"))
    warn_of_spans([item.prompt for item in items], settings.levels, settings.parser)


def _remember_desk() -> None:
    """Only a browser that has a table gets the cookie."""
    cookie = f"{_COOKIE}={st.session_state[_COOKIE]}; max-age={KEPT_SECONDS}; path=/; samesite=lax"
    secure = 'location.protocol == "https:" ? "; secure" : ""'
    script = f'<script>document.cookie = "{cookie}" + ({secure})</script>'
    st.html(script, unsafe_allow_javascript=True)


def _with_roles(file: TableFile) -> TableFile | None:
    kinds = {"prompts": "A prompt and its answer", "sentences": "A good and a bad sentence"}
    found, own = find_items(file)
    likely = "sentences" if own == SENTENCES else "prompts"
    linked = st.query_params.get("columns", "")
    try:
        before = dict(parse_columns(linked))
    except CapError:
        before = {}
    unclear = not set(own) <= set(found.columns)
    with st.expander("Columns", expanded=unclear):
        needed = (
            SENTENCES if one_of("Each row holds", kinds, "rows", likely) != "prompts" else NEEDED
        )
        unused = {"tag", *["foil"] * (needed == SENTENCES)}
        optional = [role for role in OPTIONAL if role not in unused]
        chosen = choose_columns(file, needed, optional, before=before)
    if chosen and (columns := str(chosen.columns or "")) != linked:
        st.query_params["columns"] = columns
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
