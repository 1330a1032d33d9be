"""The top of an uploaded table, with a choice of column for each role."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.errors import CapError
from cap_core.ratings.phrase_sets import NUMBERED_SENTENCE
from cap_core.tables.reading import Table, TableFile, find_table
from cap_core.tables.roles import quoted, write_columns

from . import state
from .markup import notice, table

_ROWS, _COLUMNS, _CHOICES = 4, 30, 2000
_NO_COLUMN = "(no column)"


def choose_columns(
    file: TableFile,
    needed: Sequence[str],
    optional: Sequence[str] = (),
    before: Mapping[str, str] | None = None,
) -> TableFile | None:
    """The file with the roles as chosen, or None while it is unreadable or a question is open.

    ``before`` holds choices made earlier, on which the lists open.
    """
    try:
        found = find_table(file, needed, optional)
        show_top(found)
        form = RoleForm(found, hashlib.sha256(file.data).hexdigest(), before or {})
        chosen = form.ask(needed, "Choose a column")
        more, is_settled = form.ask_optional(optional, chosen)
    except CapError as error:
        notice(str(error), "error")
        return None
    if missing := [role for role in needed if not chosen.get(role, role in found.columns)]:
        notice(f"Choose the column of the {' and of the '.join(missing)} above.")
        return None
    if not is_settled:
        return None
    return replace(file, columns=write_columns((chosen | more).items()) or None)


def show_top(found: Table) -> None:
    top = ([cell[:80] for cell in row[:_COLUMNS]] for row in found.top[:_ROWS])
    st.html(table(found.labels[:_COLUMNS], top, "preview"))


@dataclass(frozen=True)
class RoleForm:
    """Lists of a table's columns, one for each role. They open on what the header says."""

    found: Table
    key: str
    """It differs from file to file, so that one file's choices are not applied to another."""
    before: Mapping[str, str]

    def ask(self, roles: Sequence[str], placeholder: str = "None") -> dict[str, str]:
        """Draw the lists, and return the column of each role that was changed. Empty means none."""
        row = st.container(horizontal=True)
        changed = {}
        for role in roles:
            name = self._select(row, role, self.found.labels[:_CHOICES], placeholder) or ""
            if name != self._named(role):
                changed[role] = name
        return changed

    def ask_optional(
        self, roles: Sequence[str], chosen: Mapping[str, str]
    ) -> tuple[dict[str, str], bool]:
        """As ``ask``, and also whether every column that looks like a role's has been settled."""
        labels = self.found.labels
        places = {role: labels.index(name) if name else None for role, name in chosen.items()}
        so_far = self.found.assuming(places)
        known = [*roles, *filter(NUMBERED_SENTENCE.fullmatch, so_far.columns)]
        doubtful = {role: found for role in roles if (found := so_far.lookalikes(role, known))}
        answers, is_settled = {}, True
        for role, found in doubtful.items():
            likely = [labels[at] for at in found]
            options = list(dict.fromkeys([*likely, _NO_COLUMN, *labels[:_CHOICES]]))
            name = self._select(st.container(), role, options, "Choose")
            if name is None:
                notice(f"Does {quoted(likely)} hold the {role}? Choose above.", "warning")
                is_settled = False
            else:
                answers[role] = "" if name == _NO_COLUMN else name
        if others := [role for role in roles if role not in doubtful]:
            with st.expander("Optional columns"):
                answers |= self.ask(others)
        return answers, is_settled

    def set(self, role: str, name: str) -> None:
        """Choose a column, as a button's callback may."""
        st.session_state[state.key(f"role-{role}-{self.key}")] = name or None

    def _named(self, role: str) -> str:
        """The column that has this role unless the user chooses another."""
        columns = self.found.columns
        return self.found.labels[columns.index(role)] if role in columns else ""

    def _select(
        self, place: DeltaGenerator, role: str, labels: list[str], empty: str
    ) -> str | None:
        options = list(dict.fromkeys([*labels, *filter(None, [self._named(role)])]))
        opening = self.before[role] or _NO_COLUMN if role in self.before else self._named(role)
        kept = state.kept(f"role-{role}-{self.key}")
        st.session_state.setdefault(kept["key"], opening if opening in options else None)
        title = f"{role.replace('_', ' ').capitalize()} column"
        return place.selectbox(title, options, None, placeholder=empty, width=200, **kept)
