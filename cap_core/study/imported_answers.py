"""Store a file's answers under a study's questions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.ratings.files import RATING_COLUMNS, PhraseKey, RatingRow, RatingsFile
from cap_core.study.design import Design
from cap_core.study.questions import MAIN, Question, Slot, Value, slots_for
from cap_core.study.storage.schema import answers, now, raters, responses
from cap_core.study.studies import Study
from cap_core.tables import cells
from cap_core.tables.roles import quoted

ANOTHER_STUDY = "Import the file into another study. Name that with --study."

Responses = dict[tuple[str, str], Value]
"""By a question's id and the part that it is about. None is the answer that ends the item."""


def design_of(file: RatingsFile) -> dict[str, Any]:
    """What a new study takes over from our own export. Any other file gives nothing."""
    design = {
        name: file.design[name] for name in ("language", "questions") if file.design.get(name)
    }
    if "questions" in design:
        design |= {"checks": 0, "examples": [], "practice": []}
    return design


def check_questions(study: Study, file: RatingsFile) -> None:
    """Refuse a file whose answers have no place among the study's questions."""
    if file.design.get("questions"):
        own = {_identity(question, study.knows_wording) for question in study.questions}
        asked = Design.checked(**design_of(file)).questions
        fits = all(_identity(question, study.knows_wording) in own for question in asked)
    else:
        has_parts = any(given.values[2:] != (None, None) for given in file.answers.values())
        subjects = {question.about for question in study.questions if question.id == MAIN}
        fits = "phrase" in subjects and ("each part" in subjects or not has_parts)
    if not fits:
        raise CapError(f"{file.name} has other questions than {study.name!r}. {ANOTHER_STUDY}")


def _identity(question: Question, with_wording: bool) -> tuple[object, ...]:
    wording = question.text if with_wording else ""
    scale = question.low, question.high
    return question.id, question.about, question.kind, scale, tuple(question.options), wording


def store_answers(
    connection: sa.Connection,
    study: Study,
    file: RatingsFile,
    rater_ids: Mapping[str, int],
    phrase_ids: Mapping[PhraseKey, int],
) -> tuple[list[int], int]:
    """Returns the ids of the file's answers, and how many of them the study did not have."""
    stored, places = _stored(connection, study), _Places(connection, study)
    rows, added = [], {}
    for (rater, item), answer in file.answers.items():
        key = rater_ids[rater], phrase_ids[item]
        try:
            given = _responses(study, item[0], answer)
        except CapError as error:
            raise CapError(
                f"{file.name}, row {answer.row}: {error} Nothing was imported."
            ) from None
        if key not in stored:
            added[key] = given
            rows.append(
                {
                    "rater_id": key[0],
                    "phrase_id": key[1],
                    "position": places.take(key[0], answer.position),
                    "seconds": answer.seconds,
                    "answered_at": answer.answered_at or now(),
                }
            )
        elif stored[key] != given:
            raise CapError(
                f"{file.name}, row {answer.row}: {study.name!r} already has another rating of "
                f"{item[0]!r} by {rater!r}. Nothing was imported. If the earlier import was wrong, "
                f"undo it. If not, these ratings need a study of their own. Name it with --study."
            )
    if rows:
        connection.execute(answers.insert(), rows)
    of_study = sa.select(*answers.c["rater_id", "phrase_id", "id"]).join(raters)
    found = connection.execute(of_study.where(raters.c.study_id == study.id))
    ids = {(rater_id, phrase_id): id for rater_id, phrase_id, id in found}
    said = [
        {"answer_id": ids[key], "question": question, "part": part}
        | {"number": None if isinstance(value, str) else value}
        | {"text": value if isinstance(value, str) else None}
        for key, given in added.items()
        for (question, part), value in given.items()
    ]
    if said:
        connection.execute(responses.insert(), said)
    _warn_of_other_columns(study, file)
    return [ids[rater_ids[rater], phrase_ids[item]] for rater, item in file.answers], len(rows)


def _stored(connection: sa.Connection, study: Study) -> dict[tuple[int, int], Responses]:
    """The answers that the study already has, by rater and phrase."""
    found = defaultdict[tuple[int, int], Responses](dict)
    own = sa.select(*answers.c["rater_id", "phrase_id"], responses).select_from(answers)
    for row in connection.execute(own.join(raters).outerjoin(responses).where(_of(study))):
        given = found[row.rater_id, row.phrase_id]
        if row.question:
            given[row.question, row.part] = row.text if row.number is None else row.number
    return found


def _of(study: Study) -> sa.ColumnElement[bool]:
    return raters.c.study_id == study.id


class _Places:
    """Gives each answer a place in its rater's list: the file's own, or else the next one."""

    def __init__(self, connection: sa.Connection, study: Study) -> None:
        query = sa.select(*answers.c["rater_id", "position"]).join(raters).where(_of(study))
        self._taken = {(rater_id, position) for rater_id, position in connection.execute(query)}
        self._last = defaultdict[int, int](int)
        for rater_id, position in self._taken:
            self._last[rater_id] = max(self._last[rater_id], position)

    def take(self, rater_id: int, wanted: int | None) -> int:
        is_free = wanted is not None and (rater_id, wanted) not in self._taken
        position = wanted if wanted and is_free else self._last[rater_id] + 1
        self._taken.add((rater_id, position))
        self._last[rater_id] = max(self._last[rater_id], position)
        return position


def _responses(study: Study, phrase: str, answer: RatingRow) -> Responses:
    rating, no_sense, left, right = answer.values
    given: Responses = {}
    if answer.further is None:
        parts = zip(("", "left", "right"), (rating, left, right), strict=True)
        given |= {(MAIN, part): number for part, number in parts if number is not None}
    else:
        numbers = dict(zip(RATING_COLUMNS, (rating, left, right), strict=True))
        for slot in _slots(study.design.questions, phrase):
            cell = answer.further.get(slot.column, "")
            value = numbers[slot.column] if slot.column in numbers else _value(slot, cell)
            if value is not None:
                given[slot.question.id, slot.part] = value
        if (main := study.design.main) and given.get((main.id, "")) != rating:
            raise CapError(f"the columns {MAIN} and {main.id} differ. Make them the same.")
    if no_sense:
        given[study.design.questions[0].id, ""] = None
    return given


def _slots(questions: Sequence[Question], phrase: str) -> list[Slot]:
    return slots_for(questions, phrase, "left", "right")


def _value(slot: Slot, cell: str) -> Value:
    question = slot.question
    value = cells.number(cell, slot.column) if question.kind == "scale" else cell or None
    if question.kind == "choice":  # a table's cells are read without the spaces around them
        value = next((option for option in question.options if option.strip() == cell), value)
    if value is not None and not question.accepts(value):
        raise CapError(f"{cell[:40]!r} is no answer to the question {slot.column}. Correct it.")
    return value


def _warn_of_other_columns(study: Study, file: RatingsFile) -> None:
    longest = max((phrase for phrase, _ in file.phrases), key=lambda phrase: len(phrase.split()))
    asked = {slot.column for slot in _slots(study.design.questions, longest)}
    filled = {column for answer in file.answers.values() for column in answer.further or ()}
    if others := sorted(filled - asked):
        warn(f"{file.name}: columns not stored, as they answer no question: {quoted(others)}.")
