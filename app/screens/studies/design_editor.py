"""A form for everything that a study's raters read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.study.design import AttentionCheck, Design, Example, Practice, Shown
from cap_core.study.drafts import Fields, typed_question
from cap_core.study.questions import Question
from cap_core.study.rater_texts import Words

from ...widgets.scripts import script
from .draft import DraftFields

_KINDS = {"scale": "A scale", "choice": "A choice", "text": "A short text"}
_SUBJECTS = {"phrase": "The phrase", "each word": "Each word", "each part": "Each of two parts"}
_LEVELS = {"ordinal": "In order", "interval": "Evenly spaced"}
_DIRECTIONS = {"auto": "As the language", "ltr": "Left to right", "rtl": "Right to left"}
_LISTS: dict[str, tuple[str, type[Shown], str]] = {
    "examples": ("Example", Example, "These follow the instructions."),
    "practice": ("Practice item", Practice, "The feedback appears once the rater has answered."),
    "attention_checks": (
        "Attention check",
        AttentionCheck,
        "Each puts the first scale or choice. With none here, a check asks for a named answer.",
    ),
}
_FIELDS = {
    "text": "Question, if worded otherwise",
    "sentence": "Sentence, if any",
    "left": "Left part",
    "right": "Right part",
}
_WIDE_FIELDS = ("sentence", "reason", "feedback")
_SEND_WHILE_TYPING = f"<script>{{{script(Path(__file__).with_name('design-editor.js'))}}}</script>"


def design_editor(form: DraftFields, frozen: bool) -> None:
    """Of a ``frozen`` design, only the consent and the instructions can be edited."""
    with st.container(key="design-editor"):
        if not frozen:
            row = st.container(horizontal=True)
            advice = "A code, such as fr or pt-BR."
            form.field(row.text_input, "Language", "language", width=200, help=advice)
            _pick(form, row, "Direction", "direction", _DIRECTIONS)
        for column, name in zip(st.columns(2), Design.LONG_TEXTS, strict=True):
            form.field(column.text_area, str(Design.options()[name].label), name, height=240)
        if not frozen:
            _frozen_once_answered(form)
    st.html(_SEND_WHILE_TYPING, unsafe_allow_javascript=True)


def _frozen_once_answered(form: DraftFields) -> None:
    st.header("Questions")
    blank = typed_question(Question(text="…")) | {"text": ""}
    _entries(form.part("questions"), "Question", blank, _question)
    for name, (title, record, advice) in _LISTS.items():
        with st.expander(f"{title}s"):
            st.caption(advice)
            blank = dict.fromkeys(record.model_fields, "")
            _entries(form.part(name), title, blank, _texts)
    with st.expander("Buttons and messages"):
        st.caption("Keep whatever stands in braces, as it is filled in.")
        for name, english in Words():
            form.part("words").field(st.text_input, english, name)


def _pick(form: DraftFields, row: Any, label: str, name: str, options: dict[str, str]) -> str:
    def box(label: str, value: str, **more: Any) -> None:
        ids = list(options)
        row.selectbox(label, ids, ids.index(value), options.get, width=200, **more)

    return str(form.field(box, label, name))


def _entries(
    entries: DraftFields, title: str, blank: Fields, draw: Callable[[DraftFields], None]
) -> None:
    """A box for each entry of a list, with buttons to move, remove and add one."""

    def change(how: Callable[[list[Fields]], object]) -> None:
        entries.change(how)
        st.rerun()

    for at in range(len(entries.value)):
        entry = entries.part(at)
        with st.container(border=True):
            row = st.container(horizontal=True, vertical_alignment="center")
            row.markdown(f"**{title} {at + 1}**", width="stretch")
            if at and row.button("Move up", f"{entry.key}-up", type="tertiary"):
                change(partial(_move_up, at))
            if row.button("Remove", f"{entry.key}-remove", type="tertiary"):
                change(partial(_remove, at))
            draw(entry)
    if st.button(f"Add one more {title.lower()}", f"{entries.key}-add"):
        change(lambda listed: listed.append(blank))


def _move_up(at: int, listed: list[Fields]) -> None:
    listed.insert(at - 1, listed.pop(at))


def _remove(at: int, listed: list[Fields]) -> None:
    del listed[at]


def _texts(entry: DraftFields) -> None:
    row = st.container(horizontal=True)
    for name in entry.value:
        label = _FIELDS.get(name, name.capitalize())
        entry.field(row.text_input, label, name, width=420 if name in _WIDE_FIELDS else 200)


def _question(question: DraftFields) -> None:
    field = question.field
    advice = "If it is asked of each word or part, write {word} where that goes."
    field(st.text_input, "Question", "text", help=advice)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    kind = _pick(question, row, "Answered with", "kind", _KINDS)
    about = _pick(question, row, "About", "about", _SUBJECTS)
    field(row.text_input, "Column in the export", "id", width=200, placeholder="Automatic")
    field(row.checkbox, "Required", "required")
    row = st.container(horizontal=True)
    if kind == "scale":
        field(row.number_input, "From", "low", step=1, width=120)
        field(row.number_input, "To", "high", step=1, width=120)
        _pick(question, row, "Its points are", "level", _LEVELS)
        field(row.text_area, "Labels, one a line", "labels", placeholder="0 = Not at all")
    elif kind == "choice":
        field(row.text_area, "Options, one a line", "options")
    if kind != "text" and about == "phrase":
        label, advice = "An answer that ends the item", "For the first question."
        field(row.text_input, label, "skip", width=260, placeholder="None", help=advice)
