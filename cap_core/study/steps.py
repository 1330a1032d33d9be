"""One rater's way through a study. All of it is in the database, so any tab can resume it."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import Field, ValidationError

from cap_core.base.errors import CapError
from cap_core.base.records import Record
from cap_core.study import assignment
from cap_core.study.design import PRACTICE
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import TYPED, answers, now, phrases, raters, studies
from cap_core.study.studies import (
    DRAFT,
    IMPORTED,
    OPEN,
    Study,
    checked_label,
    code_of,
    find_rater,
    select_studies,
)

_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\{%.*%\}|PROLIFIC_PID", re.IGNORECASE)
_RETURN = "If you came from Prolific and cannot take part, please return the study there."
TAKEN = (
    "Someone in this study already has that ID, or nearly. If it is not you, choose another. If it "
    "is, open the study from Prolific or from the address that you had while rating, which is in "
    "your browser’s history. The researcher can also send it to you."
)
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
class AssignedPhrase:
    id: int
    phrase: str | None
    left: str | None
    right: str | None
    expected: int | None
    """For an attention check, the rating that it asks for."""
    given: Response | None


@dataclass(frozen=True)
class RaterProgress:
    practised: int
    done: int
    total: int
    current: AssignedPhrase | None
    """None once every answer is saved."""
    previous: AssignedPhrase | None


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


def holder(database: Database, study: Study, name: str) -> tuple[str, str] | None:
    """The ID and code of whoever has this ID, or nearly. None if it is free."""
    with database.read() as connection:
        rater = find_rater(connection, study, name)
    return (rater.name, code_of(rater)) if rater else None


def check_places(database: Database, study: Study, typed: bool = False) -> None:
    """Refuse a newcomer before they read the consent form."""
    with database.read() as connection:
        _check_places(connection, study, typed)


def join(
    database: Database,
    study: Study,
    name: str,
    prolific_study: str | None = None,
    prolific_session: str | None = None,
    code: str = "",
) -> None:
    """Record consent to ``study``'s text, and reserve phrases. Joining again changes nothing.

    One who typed their ID joins with a random ``code``, and cannot come back without it.
    """
    name = check_rater(name)
    session = TYPED + code if code else prolific_session
    source = {"prolific_study": prolific_study, "prolific_session": session}
    source = {key: checked_label(v, "link") for key, v in source.items() if v and v.strip()}
    with database.write() as connection:
        if _own_row(connection, study, name, code):
            return
        [current] = select_studies(connection, studies.c.id == study.id)
        _check_places(connection, current, bool(code))
        design = current.design
        chosen = assignment.pick_phrases(
            connection, current, name, design.items, fill=design.full_lists
        )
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
        assignment.store_list(connection, current, rater_id, name, chosen)


def progress_of(
    database: Database, study: Study, name: str, code: str = ""
) -> RaterProgress | None:
    """None for someone who has not joined. Refuses someone who names another's ID."""
    with database.read() as connection:
        rater = _own_row(connection, study, name, code)
        if rater is None:
            return None
        own = answers.c.rater_id == rater.id
        counts = sa.select(sa.func.count(answers.c.answered_at), sa.func.count()).where(own)
        done, total = connection.execute(counts).one()
        return RaterProgress(rater.practised, done, total, *_neighbours(connection, rater.id))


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

    The same answer may come twice, from a double click or a lost connection. A different one is
    refused, unless the rater went back to ``revise`` their latest.
    """
    with database.write() as connection:
        rater = _present(connection, study, name)
        current, previous = _neighbours(connection, rater.id)
        item = previous if revise and current else current
        if item is None or item.id != item_id:
            item = _item(connection.execute(_own(rater.id).where(answers.c.id == item_id)).first())
            if item and item.given and _choices(item.given) == _choices(response):
                return
            raise CapError(
                "That answer was not saved: the item had been answered already, perhaps in another "
                "tab, and the earlier answer stands."
                if item and item.given
                else "That answer was not saved, as your list has changed. Please go on from here."
            )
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


def _choices(response: Response) -> tuple[int | None, ...]:
    given = response.rating, response.left_rating, response.right_rating
    return given if response.rating else ()


def _own_row(connection: sa.Connection, study: Study, name: str, code: str) -> Any:
    rater = find_rater(connection, study, name)
    if rater and (rater.name, code_of(rater)) != (name, code):
        raise CapError(TAKEN)
    return rater


def _present(connection: sa.Connection, study: Study, name: str) -> Any:
    """The rater, whose hold on their phrases is renewed."""
    rater = find_rater(connection, study, name)
    if rater is None or rater.name != name:
        raise CapError("That answer was not saved, as you are no longer in this study.")
    [study] = select_studies(connection, studies.c.id == study.id)  # the page's may be old
    if rater.last_seen is None or rater.last_seen < study.held_since():
        assignment.renew_list(connection, study, rater.id, name)
    connection.execute(raters.update().where(raters.c.id == rater.id).values(last_seen=now()))
    return rater


def _own(rater_id: int) -> sa.Select[Any]:
    items = sa.select(answers, phrases.c.phrase, phrases.c.left, phrases.c.right).outerjoin(phrases)
    return items.where(answers.c.rater_id == rater_id).limit(1)


def _neighbours(
    connection: sa.Connection, rater_id: int
) -> tuple[AssignedPhrase | None, AssignedPhrase | None]:
    """The first unanswered item, and the last answered one."""
    own, waiting = _own(rater_id), answers.c.answered_at.is_(None)
    current = connection.execute(own.where(waiting).order_by(answers.c.position)).first()
    previous = connection.execute(own.where(~waiting).order_by(answers.c.position.desc())).first()
    return _item(current), _item(previous)


def _item(row: Any) -> AssignedPhrase | None:
    if row is None:
        return None
    given = None
    if row.answered_at:
        ratings = {n: getattr(row, n) for n in ("rating", "left_rating", "right_rating")}
        given = Response.checked(
            {n: v and int(v) for n, v in ratings.items()} | {"seconds": row.seconds}
        )
    return AssignedPhrase(row.id, row.phrase, row.left, row.right, row.expected, given)


def _check_places(connection: sa.Connection, study: Study, typed: bool) -> None:
    """Prolific caps its own places, so one whom it sends to a full study is a replacement."""
    if study.status != OPEN:
        state = "has not opened yet" if study.status == DRAFT else "is closed"
        raise CapError(f"This study {state}. {_RETURN}")
    counts, quota = assignment.coverage(connection, study).values(), study.design.quota
    if all(cover.done >= quota for cover in counts):
        raise CapError(f"This study has all the ratings it needs. {_RETURN}")
    waits = typed or not study.design.full_lists
    if waits and all(cover.done + cover.held >= quota for cover in counts):
        raise CapError(
            "Other people are rating all the remaining phrases. Some may come free: please reload "
            f"this page in {study.design.hold_minutes} minutes. {_RETURN}"
        )
