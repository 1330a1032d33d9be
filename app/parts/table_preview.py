"""The top of an uploaded table, with a choice of column for each role."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.tables.reading import Table, TableFile, find_table
from cap_core.base.tables.roles import IGNORE, write_columns

from .markup import notice, table

_ROWS, _COLUMNS, _CHOICES = 4, 30, 2000


def choose_columns(
    file: TableFile,
    needed: Sequence[str],
    optional: Sequence[str] = (),
    found: Table | None = None,
    before: Mapping[str, str] | None = None,
) -> TableFile | None:
    """The file with the roles as chosen, or None while it is unreadable or a needed role is open.

    ``found`` is for a table that may be a grid: then any role may stay open. ``before`` holds
    choices made earlier, on which the lists open.
    """
    grid = found is not None
    try:
        found = found or find_table(file, needed, optional)
        top = [cells[:_COLUMNS] for cells in found.top[:_ROWS]]
    except CapError as error:
        notice(str(error), "error")
        return None
    labels, key = found.labels[:_CHOICES], hashlib.sha256(file.data).hexdigest()
    st.html(table(labels[:_COLUMNS], ([cell[:80] for cell in row] for row in top), "preview"))
    settled = dict(zip(reversed(found.columns), reversed(found.labels), strict=True))
    chosen: dict[str, str] = {}

    def ask(roles: Sequence[str], placeholder: str) -> None:
        row = st.container(horizontal=True)
        for role in roles:
            at = f"role-{role}-{key}"
            options = list(dict.fromkeys([*labels, *filter(None, [settled.get(role)])]))
            opening = (before or {}).get(role, settled.get(role))
            st.session_state.setdefault(at, opening if opening in options else None)
            title = f"{role.replace('_', ' ').capitalize()} column"
            name = row.selectbox(title, options, None, key=at, placeholder=placeholder, width=200)
            chosen[role] = name or ""

    ask(needed, "None" if grid else "Choose a column")
    ignored = []
    if grid:
        ignored = st.multiselect(
            "Columns to leave out", labels, key=f"ignore-{key}", placeholder="None"
        )
    if optional:
        with st.expander("Optional columns"):
            ask(optional, "None")
    if not grid and (missing := [role for role in needed if not chosen[role]]):
        notice(f"Choose the column of the {' and of the '.join(missing)} above.")
        return None
    pairs = [(role, name) for role, name in chosen.items() if name != settled.get(role, "")]
    pairs += [(IGNORE, name) for name in ignored]
    return replace(file, columns=write_columns(pairs) or None)
