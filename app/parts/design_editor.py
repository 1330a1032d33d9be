"""A form for everything that a study's raters read."""

import re
import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.study.design import AttentionCheck, Design, Example, Practice, Shown
from cap_core.study.questions import Question
from cap_core.study.words import Words

Values = dict[str, Any]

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
_LABEL = re.compile(r"\s*(-?\d{1,7})\s*[=:]\s*(\S.*)")


def design_editor(design: Design, draft: str, frozen: bool) -> Callable[[], Values]:
    """Draws the form, and gives the function that reads it, which may refuse what was typed."""
    values: Values = {}
    if not frozen:
        row = st.container(horizontal=True)
        own = _kept(draft, "language", width=200, help="A code, such as fr or pt-BR.")
        values["language"] = row.text_input("Language", design.language, **own).strip()
        values["direction"] = _pick(row, "Direction", _DIRECTIONS, design.direction, draft)
    for column, name in zip(st.columns(2), Design.LONG_TEXTS, strict=True):
        label = str(Design.options()[name].label)
        values[name] = column.text_area(label, getattr(design, name), 240, **_kept(draft, name))
    if frozen:
        return lambda: values
    st.header("Questions")
    new = Question(text="…").model_dump() | {"text": ""}
    questions = _entries(f"{draft}-questions", "Question", design.questions, new, _question)
    for name, (title, record, advice) in _LISTS.items():
        with st.expander(f"{title}s"):
            st.caption(advice)
            blank = dict.fromkeys(record.model_fields, "")
            values[name] = _entries(f"{draft}-{name}", title, getattr(design, name), blank, _texts)
    with st.expander("Buttons and messages"):
        st.caption("Keep whatever stands in braces, as it is filled in.")
        values["words"] = {
            name: st.text_input(english, getattr(design.words, name), **_kept(draft, f"w-{name}"))
            for name, english in Words()
        }

    def read() -> Values:
        asked: list[Values] = [
            own | {"labels": _labels(own.get("labels", ""))} for own in questions
        ]
        first = next((q for q in asked if q["kind"] != "text" and q["about"] == "phrase"), {})
        checks = [_typed(own, first.get("kind")) for own in values["attention_checks"]]
        return values | {"questions": asked, "attention_checks": checks}

    return read


def _kept(draft: str, name: str, **more: Any) -> Values:
    """Not in an ``st.form``, which would forget a half-written text on a look at another tab."""
    return {"key": f"{draft}-{name}", "persist_state": "session", **more}


def _pick(row: Any, label: str, options: dict[str, str], stored: str, draft: str) -> str:
    at, more = list(options).index(stored), _kept(draft, label, width=200)
    return str(row.selectbox(label, list(options), at, options.__getitem__, **more))


def _entries(
    key: str, title: str, stored: list[Any], new: Values, draw: Callable[[Values, str], Values]
) -> list[Values]:
    """Each keeps a key of its own, so that its text stays with it when another is removed."""
    first = [(f"{key}-{at}", each.model_dump()) for at, each in enumerate(stored)]
    entries: list[tuple[str, Values]] = st.session_state.setdefault(key, first)

    def remove(own: str) -> None:
        entries[:] = [entry for entry in entries if entry[0] != own]

    def move_up(own: str) -> None:
        for at in [at for at, entry in enumerate(entries) if at and entry[0] == own]:
            entries.insert(at - 1, entries.pop(at))

    found = []
    for at, (own, values) in enumerate(entries):
        with st.container(border=True, key=own):
            row = st.container(horizontal=True, vertical_alignment="center")
            row.markdown(f"**{title} {at + 1}**", width="stretch")
            if at:
                row.button("Move up", f"{own}-up", on_click=move_up, args=(own,), type="tertiary")
            row.button("Remove", f"{own}-remove", on_click=remove, args=(own,), type="tertiary")
            found.append(draw(values, own))
    added = ((f"{key}-{secrets.token_hex(4)}", new),)
    st.button(f"Add one more {title.lower()}", f"{key}-add", on_click=entries.append, args=added)
    return found


def _texts(stored: Values, key: str) -> Values:
    row = st.container(horizontal=True)
    return {
        name: row.text_input(
            _FIELDS.get(name, name.capitalize()),
            str(value),
            **_kept(key, name, width=420 if name in ("sentence", "reason", "feedback") else 200),
        ).strip()
        for name, value in stored.items()
    }


def _question(stored: Values, key: str) -> Values:
    advice = "If it is asked of each word or part, write {word} where that goes."
    own: Values = {
        "text": st.text_input("Question", stored["text"], **_kept(key, "text", help=advice))
    }
    row = st.container(horizontal=True, vertical_alignment="bottom")
    own["kind"] = _pick(row, "Answered with", _KINDS, stored["kind"], key)
    own["about"] = _pick(row, "About", _SUBJECTS, stored["about"], key)
    more = _kept(key, "id", width=200, placeholder="Automatic")
    own["id"] = row.text_input("Column in the export", stored["id"], **more).strip()
    own["required"] = row.checkbox("Required", stored["required"], **_kept(key, "required"))
    row = st.container(horizontal=True)
    if own["kind"] == "scale":
        for end, label in (("low", "From"), ("high", "To")):
            own[end] = row.number_input(label, value=stored[end], **_kept(key, end, width=120))
        own["level"] = _pick(row, "Its points are", _LEVELS, stored["level"], key)
        lines = "\n".join(f"{point} = {label}" for point, label in stored["labels"].items())
        more = _kept(key, "labels", placeholder="0 = Not at all")
        own["labels"] = row.text_area("Labels, one a line", lines, **more)
    elif own["kind"] == "choice":
        lines = "\n".join(stored["options"])
        typed = row.text_area("Options, one a line", lines, **_kept(key, "options"))
        own["options"] = [line.strip() for line in typed.splitlines() if line.strip()]
    if own["kind"] != "text" and own["about"] == "phrase":
        more = _kept(key, "skip", width=260, placeholder="None", help="For the first question.")
        own["skip"] = row.text_input("An answer that ends the item", stored["skip"], **more).strip()
    return own


def _labels(text: str) -> dict[int, str]:
    labels: dict[int, str] = {}
    for line in filter(str.strip, text.splitlines()):
        if not (found := _LABEL.fullmatch(line)) or int(found[1]) in labels:
            raise CapError(f"Cannot use the label {line[:50]!r}. Name each point once: 0 = Never")
        labels[int(found[1])] = found[2].strip()
    return labels


def _typed(check: Values, kind: str | None) -> Values:
    is_point = kind == "scale" and re.fullmatch(r"-?\d{1,7}", check["answer"])
    return check | {"answer": int(check["answer"])} if is_point else check
