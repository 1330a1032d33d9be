"""One rater's way through a study. All of it is in the database, so any tab can resume it."""

import re
from typing import Any, NamedTuple

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.study import assignment
from cap_core.study.questions import accepted
from cap_core.study.rater_items import (
    AssignedPhrase,
    Response,
    item_by_id,
    neighbours,
    store_response,
)
from cap_core.study.rater_texts import Words, filled
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import TYPED, answers, now, raters, studies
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
INSTRUCTIONS = -1
"""The step before the first practice item."""
_COUNTS = sa.select(sa.func.count(answers.c.answered_at), sa.func.count()).where(
    answers.c.rater_id == sa.bindparam("rater")
)
_SEEN = raters.update().where(raters.c.id == sa.bindparam("rater"))


class Taken(CapError):
    """The ID is someone else's."""


class RaterProgress(NamedTuple):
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


def check_rater(name: str, words: Words) -> str:
    if _PLACEHOLDER.search(name[:400]):
        raise CapError(words.placeholder_id)
    try:
        return checked_label(name, "participant ID")
    except CapError:
        raise CapError(words.bad_id) from None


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
    name = check_rater(name, study.design.words)
    session = TYPED + code if code else prolific_session
    source = {"prolific_study": prolific_study, "prolific_session": session}
    source = {key: checked_label(v, "link") for key, v in source.items() if v and v.strip()}
    with database.write() as connection:
        if _own_row(connection, study, name, code):
            return
        [current] = select_studies(connection, studies.c.id == study.id)
        _check_places(connection, current, bool(code))
        added = raters.insert().values(
            study_id=study.id,
            name=name,
            consent=study.design.consent,
            consented_at=now(),
            last_seen=now(),
            practised=INSTRUCTIONS,
            excluded=False,
            **source,
        )
        connection.execute(added)
        rater_id = find_rater(connection, current, name).id
        design = current.design
        chosen = assignment.pick_phrases(
            connection, current, rater_id, design.items, fill=design.full_lists
        )
        assignment.store_list(connection, current, rater_id, chosen)


def progress_of(
    database: Database, study: Study, name: str, code: str = ""
) -> RaterProgress | None:
    """Where a rater has got to, or None if they have not joined. Another's ID is refused."""
    with database.read() as connection:
        rater = _own_row(connection, study, name, code)
        if rater is None:
            return None
        done, total = connection.execute(_COUNTS, {"rater": rater.id}).one()
        around = neighbours(connection, study.design, rater.id)
        return RaterProgress(rater.practised, done, total, *around)


def practise(database: Database, study: Study, name: str, number: int) -> None:
    """Note that practice item ``number``, from 0, is done, or the ``INSTRUCTIONS``."""
    with database.write() as connection:
        study, rater = _present(connection, study, name)
        if number == rater.practised < len(study.design.practice):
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
        study, rater = _present(connection, study, name)
        design, words = study.design, study.design.words
        current, previous = neighbours(connection, design, rater.id)
        item = previous if revise and current else current
        if item is None or item.id != item_id:
            item = item_by_id(connection, design, rater.id, item_id)
            if not (item and item.given):
                raise CapError(words.list_changed)
            if item.given.values != accepted(item.slots, response.values):
                raise CapError(words.answered_already)
        elif (values := accepted(item.slots, response.values)) is None:
            raise CapError(words.not_understood)
        else:
            store_response(connection, item, values, response.seconds)


def _own_row(connection: sa.Connection, study: Study, name: str, code: str) -> Any:
    rater = find_rater(connection, study, name)
    if rater and (rater.name, code_of(rater)) != (name, code):
        raise Taken(study.design.words.id_taken)
    return rater


def _present(connection: sa.Connection, study: Study, name: str) -> tuple[Study, Any]:
    """The study as it is now, and the rater, whose hold on their phrases is renewed."""
    rater = find_rater(connection, study, name)
    if rater is None or rater.name != name:
        raise CapError(study.design.words.removed)
    [study] = select_studies(connection, studies.c.id == study.id)  # the page's may be old
    if rater.last_seen is None or rater.last_seen < study.held_since():
        assignment.renew_list(connection, study, rater.id)
    connection.execute(_SEEN, {"rater": rater.id, "last_seen": now()})
    return study, rater


def _check_places(connection: sa.Connection, study: Study, typed: bool) -> None:
    """Refuse a newcomer if the study is full.

    Prolific caps its own places, so one whom it sends to a full study is a replacement.
    """
    words = study.design.words
    if study.status != OPEN:
        raise CapError(words.not_open if study.status == DRAFT else words.closed)
    counts, quota = assignment.coverage(connection, study).values(), study.design.quota
    if all(cover.done >= quota for cover in counts):
        raise CapError(words.full)
    waits = typed or not study.design.full_lists
    if waits and all(cover.done + cover.held >= quota for cover in counts):
        raise CapError(filled(words.wait, minutes=study.design.hold_minutes))
