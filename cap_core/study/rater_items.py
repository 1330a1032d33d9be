"""The items in a rater's list, with the questions about each and the answers given."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cap_core.base.errors import CapError
from cap_core.study.design import Design, Shown
from cap_core.study.marking import marked
from cap_core.study.questions import Slot, Value, column_of, slots_for
from cap_core.study.rater_texts import Words
from cap_core.study.storage.schema import answers, now, phrases, responses
from cap_core.text.tokens import Span

# These are run for every answer, and take longer to build than to run.
_OWN = (
    sa.select(answers, *phrases.c["phrase", "left", "right", "sentence", "marks"])
    .outerjoin(phrases)
    .where(answers.c.rater_id == sa.bindparam("rater"))
    .limit(1)
)
_CURRENT = _OWN.where(answers.c.answered_at.is_(None)).order_by(answers.c.position)
_PREVIOUS = _OWN.where(answers.c.answered_at.is_not(None)).order_by(answers.c.position.desc())
_OF_ITEM = responses.c.answer_id == sa.bindparam("item")
_GIVEN, _ADD = responses.select().where(_OF_ITEM), responses.insert()
_ANSWERED = answers.update().where(answers.c.id == sa.bindparam("item"))


class Response(BaseModel):
    """A rater's answers about one item, each under its column's name."""

    model_config = ConfigDict(frozen=True, extra="allow")

    seconds: float = Field(default=0, ge=0, le=1e8)

    @property
    def values(self) -> dict[str, Any]:
        return self.model_extra or {}

    @classmethod
    def checked(cls, sent: Any, words: Words) -> "Response":
        try:
            return cls.model_validate(sent)
        except ValidationError:
            raise CapError(words.not_understood) from None


@dataclass(frozen=True)
class AssignedPhrase:
    id: int | str
    phrase: str | None
    """None for an attention check."""
    heading: str
    """The sentence if there is one, and else the phrase."""
    marks: Sequence[Span]
    slots: Sequence[Slot]
    expected: Value = None
    """For an attention check, the answer that it asks for."""
    feedback: str = ""
    given: Response | None = None


def rated_item(design: Design, id: int | str, row: Any) -> AssignedPhrase:
    """The item for one row of the table ``phrases``."""
    slots = slots_for(design.questions, row.phrase, row.left, row.right)
    return AssignedPhrase(id, row.phrase, row.sentence or row.phrase, row.marks or (), slots)


def practice_item(design: Design, number: int) -> AssignedPhrase:
    """The practice item with this number, counted from 0."""
    own = design.practice[number]
    slots = slots_for(design.questions, own.phrase, own.left, own.right)
    return AssignedPhrase(
        f"practice {number}", own.phrase, *heading_of(own), slots, feedback=own.feedback
    )


def check_item(design: Design, id: int | str, number: int) -> AssignedPhrase:
    """The attention check with this number, from 1. The design may since have lost some."""
    checks, question = design.attention(), design.checked_question
    check = checks[(number - 1) % len(checks)]
    assert question
    asked = question.model_copy(update={"text": check.text or question.text, "required": True})
    return AssignedPhrase(id, None, *heading_of(check), [Slot(asked)], check.answer)


def heading_of(own: Shown) -> tuple[str, Sequence[Span]]:
    """The text to show, and its marks. A phrase that cannot be found is left unmarked."""
    if own.sentence:
        with suppress(CapError):
            return marked(own.phrase, own.sentence)
    return own.sentence or own.phrase, ()


def neighbours(
    connection: sa.Connection, design: Design, rater_id: int
) -> tuple[AssignedPhrase | None, AssignedPhrase | None]:
    """The first unanswered item, and the last answered one."""
    return _item(connection, design, _CURRENT, rater_id), _item(
        connection, design, _PREVIOUS, rater_id
    )


def item_by_id(
    connection: sa.Connection, design: Design, rater_id: int, item_id: int
) -> AssignedPhrase | None:
    if not 0 <= item_id < 2**31:  # the database would fail on it
        return None
    return _item(connection, design, _OWN.where(answers.c.id == item_id), rater_id)


def store_response(
    connection: sa.Connection, item: AssignedPhrase, values: Mapping[str, Value], seconds: float
) -> None:
    if item.given:
        connection.execute(responses.delete().where(_OF_ITEM), {"item": item.id})
        seconds += item.given.seconds
    rows = [
        {"answer_id": item.id, "question": slot.question.id, "part": slot.part}
        | {"number": None, "text": None}
        | {"number" if slot.question.kind == "scale" else "text": values[slot.column]}
        for slot in item.slots
        if slot.column in values
    ]
    if rows:
        connection.execute(_ADD, rows)
    connection.execute(_ANSWERED, {"item": item.id, "seconds": seconds, "answered_at": now()})


def _item(
    connection: sa.Connection, design: Design, query: sa.Select[Any], rater_id: int
) -> AssignedPhrase | None:
    if (row := connection.execute(query, {"rater": rater_id}).first()) is None:
        return None
    item = (
        check_item(design, row.id, row.expected)
        if row.expected
        else rated_item(design, row.id, row)
    )
    if row.answered_at is None:
        return item
    given = {
        column_of(each.question, each.part): each.text if each.number is None else int(each.number)
        for each in connection.execute(_GIVEN, {"item": row.id})
    }
    return replace(item, given=Response(seconds=row.seconds, **given))
