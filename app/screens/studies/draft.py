"""Fields that keep each edit of a study's design as a draft, and the bar that saves it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.study import drafts
from cap_core.study.design import Design
from cap_core.study.drafts import Fields
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study

from ...widgets import state
from ...widgets.admin import attempt, in_callback
from ...widgets.markup import tag

_NAMES = {"words": "Buttons and messages", "attention_checks": "Your attention checks"}


@dataclass(frozen=True)
class DraftFields:
    """A design's typed fields, or a part of them such as one question, and the way to edit them."""

    fields: Fields
    edit: Callable[[Callable[[Fields], None]], None]
    """Applies a change to the fields, wherever they are kept."""
    key: str
    path: tuple[str | int, ...] = ()
    """The way from ``fields`` to this part."""

    @property
    def value(self) -> Any:
        return self._within(self.fields)

    def _within(self, fields: Fields) -> Any:
        part: Any = fields
        for step in self.path:
            part = part[step]
        return part

    def part(self, name: str | int) -> "DraftFields":
        """Adding or removing an entry renews its list's keys, so a late click hits no other."""
        size = f"of{len(self.value)}" if isinstance(name, int) else ""
        return DraftFields(self.fields, self.edit, f"{self.key}-{name}{size}", (*self.path, name))

    def change(self, change: Callable[[Any], object]) -> None:
        """Let ``change`` alter this part in place."""

        def apply(fields: Fields) -> None:
            try:
                change(self._within(fields))
            except IndexError:
                raise CapError("That entry has been removed in another tab.") from None

        self.edit(apply)

    def field(self, widget: Callable[..., Any], label: str, name: str, **more: Any) -> Any:
        """Draw ``widget`` for the field ``name``, and return the field's value.

        An edit is kept by a callback, which runs even if the same click leaves the form.
        """
        key, shown = state.key(f"{self.key}-{name}"), self.value[name]

        def edited() -> None:
            self.change(lambda part: part.update({name: st.session_state[key]}))

        if key not in st.session_state or st.session_state[key] != shown:
            st.session_state[key] = shown
        # Without `value`, a browser that redraws the widget would send an empty one as an edit.
        widget(label, value=shown, key=key, on_change=partial(in_callback, edited), **more)
        return shown


def draft_form(study: Study) -> DraftFields:
    """The study's design with its unsaved edits."""
    database = open_database()
    fields = drafts.as_typed(study.design) | drafts.read_draft(database, study)
    return DraftFields(fields, partial(drafts.edit_draft, database, study), f"draft-{study.key}")


def edited_fields(study: Study) -> str:
    """The fields that have unsaved edits, by their names on the page. Empty if none has."""
    options = Design.options()
    names = [
        _NAMES.get(name) or getattr(options.get(name), "label", "") or name.capitalize()
        for name in drafts.read_draft(open_database(), study)
    ]
    return ", ".join(names)


def save_bar(study: Study) -> None:
    """Stays at the foot of the window while there are unsaved edits."""
    database, edited = open_database(), edited_fields(study)

    def save() -> str:
        drafts.save_draft(database, study)
        return f"Saved “{study.name}”."

    def discard() -> str:
        drafts.discard_draft(database, study)
        return f"The edits to “{study.name}” are discarded."

    with st.bottom:
        row = st.container(horizontal=True, vertical_alignment="center")
        if row.button("Save", f"save-{study.key}", type="primary"):
            attempt(save)
        if not edited:
            return
        with row.popover("Discard"):
            st.write("The design goes back to how it was last saved.")
            if st.button("Discard the edits", f"discard-{study.key}"):
                attempt(discard)
        row.html(tag("small", f"These changes are not saved yet: {edited}."))
