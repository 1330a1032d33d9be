"""Edits to a study's design that are not saved yet.

They are kept in the database, so that they outlive a reload, and raters never see them. A draft
holds the edited fields as they were typed, and may be no valid design until it is finished.
"""

import copy
import re
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.study.design import Design
from cap_core.study.questions import Question
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import studies
from cap_core.study.studies import Study, change_study, select_studies, stored_draft

Fields = dict[str, Any]

_POINT = r"-?\d{1,7}"
_LABEL = re.compile(rf"\s*({_POINT})\s*[=:]\s*(\S.*)")


def as_typed(design: Design) -> Fields:
    """A design's fields as a form shows them. Labels and options are lines of text."""
    fields = design.model_dump()
    fields["questions"] = [typed_question(question) for question in design.questions]
    for check in fields["attention_checks"]:
        check["answer"] = str(check["answer"])
    return fields


def typed_question(question: Question) -> Fields:
    labels = (f"{point} = {label}" for point, label in question.labels.items())
    lines = {"labels": "\n".join(labels), "options": "\n".join(question.options)}
    return question.model_dump() | lines


def read_draft(database: Database, study: Study) -> Fields:
    """The fields that have unsaved edits, as they were typed."""
    with database.read() as connection:
        return stored_draft(connection, study)


def edit_draft(database: Database, study: Study, edit: Callable[[Fields], None]) -> None:
    """Let ``edit`` change the design's typed fields in place, and keep those that now differ."""
    with database.write() as connection:
        for current in select_studies(connection, studies.c.key == study.key):  # unless deleted
            saved = as_typed(current.design)
            fields = copy.deepcopy(saved) | stored_draft(connection, study)
            edit(fields)
            draft = {name: value for name, value in fields.items() if value != saved[name]}
            _store(connection, study, draft)


def discard_draft(database: Database, study: Study) -> None:
    with database.write() as connection:
        _store(connection, study, {})


def save_draft(database: Database, study: Study) -> None:
    """Make the edits the study's design. If they are refused, they stay a draft."""
    draft = read_draft(database, study)
    change_study(database, study, **_changes(study.design, draft))


def with_draft(design: Design, draft: Fields) -> Design:
    """The design as it would be if the draft were saved."""
    changed = Design.checked(**design.model_dump() | _changes(design, draft))
    if draft.keys() & set(Design.FROZEN):
        changed.check_sentences()
    return changed


def _store(connection: sa.Connection, study: Study, draft: Fields) -> None:
    connection.execute(studies.update().where(studies.c.id == study.id).values(draft=draft or None))


def _changes(design: Design, draft: Fields) -> Fields:
    """The draft's fields as a design takes them."""
    changes: Fields = stripped(draft)
    if "questions" in changes:
        changes["questions"] = [_question(typed) for typed in changes["questions"]]
    questions = changes.get("questions", design.model_dump()["questions"])
    checked = [q["kind"] for q in questions if q["kind"] != "text" and q["about"] == "phrase"]
    for check in changes.get("attention_checks", ()):
        if checked[:1] == ["scale"] and re.fullmatch(_POINT, check["answer"]):
            check["answer"] = int(check["answer"])
    return changes


def stripped(typed: Any) -> Any:
    """A copy without the spaces that were typed around any of its texts."""
    if isinstance(typed, dict):
        return {name: stripped(value) for name, value in typed.items()}
    if isinstance(typed, list):
        return [stripped(value) for value in typed]
    return typed.strip() if isinstance(typed, str) else typed


def _question(typed: Fields) -> Fields:
    """Without what was typed for another kind of question, which the form no longer shows."""
    question = {name: typed[name] for name in ("id", "kind", "about", "text", "required")}
    if typed["kind"] == "scale":
        question |= {name: typed[name] for name in ("low", "high", "level")}
        question["labels"] = _labels(typed["labels"])
    if typed["kind"] == "choice":
        question["options"] = _lines(typed["options"])
    if typed["kind"] != "text" and typed["about"] == "phrase":
        question["skip"] = typed["skip"]
    return question


def _labels(text: str) -> dict[int, str]:
    labels: dict[int, str] = {}
    for line in _lines(text):
        found = _LABEL.fullmatch(line)
        if not found or int(found[1]) in labels:
            raise CapError(f"Cannot use the label {line[:50]!r}. Name each point once: 0 = Never")
        labels[int(found[1])] = found[2]
    return labels


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
