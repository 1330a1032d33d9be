"""One rater's way through a study. All of it is in the database, so any tab can resume it."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import Field, ValidationError

from cap_core.errors import CapError
from cap_core.results.manifest import Record
from cap_core.study import assignment
from cap_core.study.design import PRACTICE
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import answers, now, phrases, raters, studies
from cap_core.study.studies import (
    DRAFT,
    IMPORTED,
    OPEN,
    Study,
    checked_label,
    find_rater,
    select_studies,
)

_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\{%.*%\}|PROLIFIC_PID", re.IGNORECASE)
_RETURN = "If you came from Prolific and cannot take part, please return the study there."
_Choice = Literal[1, 2, 3] | None


class Response(Record):
    """No ``rating`` means that the phrase does not make sense."""

    rating: _Choice
    left_rating: _Choice = None
    right_rating: _Choice = None
    seconds: float = Field(default=0, ge=0, le=1e8)

    @classmethod
    def checked(cls, values: Any) -> "Response":
        try:
            return cls.model_validate(values)
        except ValidationError:
            raise CapError("That answer was not understood. Choose again.") from None


@dataclass(frozen=True)
class Item:
    id: int
    phrase: str | None
    left: str | None
    right: str | None
    expected: int | None
    """For an attention check, the rating that it asks for."""
    given: Response | None


@dataclass(frozen=True)
class Standing:
    practised: int
    done: int
    total: int
    current: Item | None
    """None once every answer is saved."""
    previous: Item | None


def study_by_key(database: Database, key: str) -> Study:
    with database.read() as connection:
        found = select_studies(connection, studies.c.key == key) if key.isalnum() else []
    if not found or found[0].status == IMPORTED:
        raise CapError("This link does not lead to a study. Check that you have all of it.")
    return found[0]


def check_rater(name: str) -> str:
    if _PLACEHOLDER.search(name[:400]):
        raise CapError(
            "The participant ID in this link is still Prolific's placeholder, so your work could "
            "not be credited to you. Open the study from Prolific, which fills in your ID."
        )
    return checked_label(name, "participant ID")


def check_places(database: Database, study: Study) -> None:
    """Refuse a newcomer before they read the consent form."""
    with database.read() as connection:
        _check_places(connection, study)


def join(
    database: Database,
    study: Study,
    name: str,
    prolific_study: str | None = None,
    prolific_session: str | None = None,
) -> None:
    """Record consent to ``study``'s text, and reserve phrases. Joining again changes nothing."""
    name = check_rater(name)
    source = {"prolific_study": prolific_study, "prolific_session": prolific_session}
    source = {
        key: checked_label(value, "link")
        for key, value in source.items()
        if value and value.strip()
    }
    with database.write() as connection:
        if find_rater(connection, study, name):
            return
        [current] = select_studies(connection, studies.c.id == study.id)
        _check_places(connection, current)
        chosen = assignment.pick(connection, current, name, current.design.items)
        added = raters.insert().values(
            study_id=study.id,
            name=name,
            consent=study.design.consent,
            consented_at=now(),
            last_seen=now(),
            practised=0,
            excluded=False,
            **source,
        )
        rater_id = connection.execute(added.returning(raters.c.id)).scalar_one()
        assignment.hand_out(connection, current, rater_id, name, chosen)


def standing(database: Database, study: Study, name: str) -> Standing | None:
    """None for someone who has not joined."""
    with database.read() as connection:
        rater = find_rater(connection, study, name)
        if rater is None:
            return None
        own = answers.c.rater_id == rater.id
        counts = sa.select(sa.func.count(answers.c.answered_at), sa.func.count()).where(own)
        done, total = connection.execute(counts).one()
        return Standing(rater.practised, done, total, *_neighbours(connection, rater.id))


def practise(database: Database, study: Study, name: str, number: int) -> None:
    """Note that practice item ``number``, from 0, is done. Its answer is not kept."""
    with database.write() as connection:
        rater = _present(connection, study, name)
        if number == rater.practised < len(PRACTICE):
            connection.execute(
                raters.update().where(raters.c.id == rater.id).values(practised=number + 1)
            )


def answer(
    database: Database,
    study: Study,
    name: str,
    item_id: int,
    response: Response,
    revise: bool = False,
) -> None:
    """Save the answer to the item that was shown. When this returns, it is on disk.

    A second answer to the same item, from a double click or another tab, changes nothing, unless
    the rater went back to ``revise`` their latest one.
    """
    with database.write() as connection:
        rater = _present(connection, study, name)
        current, previous = _neighbours(connection, rater.id)
        item = previous if revise and current else current
        if item is None or item.id != item_id:
            return
        parts = (response.left_rating, response.right_rating)
        asked = response.rating is not None and item.left is not None
        if asked and None in parts:
            raise CapError("Say how much each part contributes, too.")
        values = {
            "rating": response.rating,
            "no_sense": response.rating is None,
            "left_rating": parts[0] if asked else None,
            "right_rating": parts[1] if asked else None,
            "seconds": response.seconds + (item.given.seconds if item.given else 0),
            "answered_at": now(),
        }
        connection.execute(answers.update().where(answers.c.id == item.id).values(values))


def _present(connection: sa.Connection, study: Study, name: str) -> Any:
    """The rater, whose hold on their phrases is renewed."""
    rater = find_rater(connection, study, name)
    if rater is None:
        raise CapError("You are no longer in this study. Reload the page.")
    if rater.last_seen < assignment.held_since(study):
        assignment.take_back(connection, study, rater.id, name)
    connection.execute(raters.update().where(raters.c.id == rater.id).values(last_seen=now()))
    return rater


def _neighbours(connection: sa.Connection, rater_id: int) -> tuple[Item | None, Item | None]:
    """The first unanswered item, and the last answered one."""
    own = (
        sa.select(answers, phrases.c.phrase, phrases.c.left, phrases.c.right)
        .outerjoin(phrases)
        .where(answers.c.rater_id == rater_id)
        .limit(1)
    )
    waiting = answers.c.answered_at.is_(None)
    current = connection.execute(own.where(waiting).order_by(answers.c.position)).first()
    previous = connection.execute(own.where(~waiting).order_by(answers.c.position.desc())).first()
    return _item(current), _item(previous)


def _item(row: Any) -> Item | None:
    if row is None:
        return None
    given = None
    if row.answered_at:
        ratings = {n: getattr(row, n) for n in ("rating", "left_rating", "right_rating")}
        given = Response.checked(
            {n: v and int(v) for n, v in ratings.items()} | {"seconds": row.seconds}
        )
    return Item(row.id, row.phrase, row.left, row.right, row.expected, given)


def _check_places(connection: sa.Connection, study: Study) -> None:
    if study.status != OPEN:
        state = "has not opened yet" if study.status == DRAFT else "is closed"
        raise CapError(f"This study {state}. {_RETURN}")
    counts, quota = assignment.coverage(connection, study).values(), study.design.quota
    if all(done >= quota for done, _ in counts):
        raise CapError(f"This study has all the ratings it needs. {_RETURN}")
    if all(done + held >= quota for done, held in counts):
        raise CapError(
            "Other people are rating all the remaining phrases. Some may come free: please reload "
            f"this page in {study.design.hold_minutes} minutes. {_RETURN}"
        )
