"""What the researcher does about a rater. Each says what was done, and in which study."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.study.records import read_records
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import answers, imported_answers, imports, raters
from cap_core.study.studies import Study, check_collecting, code_of, find_rater, release_holds
from cap_core.tables.cells import folded
from cap_core.tables.reading import TableFile, read_table
from cap_core.tables.roles import quoted

PROLIFIC_ROLES = ("participant_id", "status")
# https://docs.prolific.com/api-reference/submissions/submission-object
_WITHDRAWN = {"RETURNED", "REJECTED", "SCREENED OUT"}
_LEFT = {*_WITHDRAWN, "TIMED OUT"}
_STAYED = {"RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED"}


def who_left(database: Database, study: Study, export: TableFile) -> dict[str, bool]:
    """This study's raters whose every submission on Prolific has ended without approval.

    Each comes with whether their answers should be excluded: they should, unless the rater only ran
    out of time. To return a study is to withdraw from it.
    """
    statuses = defaultdict[str, set[str]](set)
    table = read_table(export, PROLIFIC_ROLES)
    for number, row in table.records(PROLIFIC_ROLES):
        name, status = row["participant_id"], row["status"].upper()
        status = status.replace("-", " ").replace("_", " ")
        if status not in _LEFT | _STAYED:
            warn(f"{export.name}: raters whose status is {row['status']!r} keep their phrases.")
        if not name:
            raise table.error(number, "the participant ID is empty. Fill it in.")
        statuses[name].add(status)
    known = set(read_records(database, study).raters["name"])
    if not known & statuses.keys():
        raise CapError(
            f"Nobody in {export.name} has started the study {study.name!r}. Check that it is this "
            "study's export."
        )
    left = {name: bool(own & _WITHDRAWN) for name, own in statuses.items() if own <= _LEFT}
    if absent := [name for name in left if name not in known]:
        note(f"These left before they consented, and hold no phrases: {quoted(absent)}.")
    return {name: withdrawn for name, withdrawn in left.items() if name in known}


def release(
    database: Database, study: Study, names: Collection[str], exclude: Collection[str] = ()
) -> str:
    """Free their unanswered phrases. Their answers still count, but for those to ``exclude``."""
    check_collecting(study)
    if not names:
        return f"Nobody has left the study {study.name!r}, so nothing was released."
    with database.write() as connection:
        found = {name: _named(connection, study, name) for name in names}
        theirs = raters.c.id.in_([row.id for row in found.values()])
        release_holds(connection, study, theirs)
        to_exclude = raters.c.id.in_([found[name].id for name in exclude])
        connection.execute(raters.update().where(to_exclude).values(excluded=True))
        items = sa.select(answers.c.answered_at, raters.c.excluded).join_from(answers, raters)
        rows = connection.execute(items.where(theirs, answers.c.phrase_id.is_not(None))).all()
    freed = sum(row.answered_at is None for row in rows)
    kept = sum(row.answered_at is not None and not row.excluded for row in rows)
    if not study.design.full_lists:
        warn(
            f"The study {study.name!r} does not give full lists, so a replacement may get only a "
            "few phrases. Turn them on in its settings. The command is study edit --full-lists "
            f"{study.flag}."
        )
    advice = " Exclude or erase a rater who withdrew or was rejected." if kept else ""
    if exclude:
        advice = f" Excluded, with their answers kept: {quoted(list(exclude))}."
    released = list(dict.fromkeys(row.name for row in found.values()))
    return (
        f"Released {quoted(released)} in the study {study.name!r}. "
        f"Phrases freed: {freed:,}. Ratings of theirs that still count: {kept:,}.{advice} "
        f"Raters still to recruit: {read_records(database, study).to_recruit():,}."
    )


def set_excluded(database: Database, study: Study, name: str, excluded: bool) -> str:
    """An excluded rater's answers are kept, but count for no analysis and no quota."""
    with database.write() as connection:
        rater = _named(connection, study, name)
        connection.execute(raters.update().where(raters.c.id == rater.id).values(excluded=excluded))
    done = "excluded from" if excluded else "included in"
    return f"{rater.name!r} is {done} the study {study.name!r}. No answer was deleted."


def erase_rater(database: Database, study: Study, name: str) -> str:
    with database.write() as connection:
        rater = _named(connection, study, name)
        connection.execute(answers.delete().where(answers.c.rater_id == rater.id))
        connection.execute(raters.delete().where(raters.c.id == rater.id))
        emptied = imports.c.id.not_in(sa.select(imported_answers.c.import_id))
        connection.execute(imports.delete().where(emptied))  # a file's name can be a rater's ID
    database.purge()
    said = (
        f"{rater.name!r} is erased from the study {study.name!r}. Earlier backups and exports "
        "still hold their answers."
    )
    if copies := database.kept_copies():
        said += f" So may what upgrades kept: {', '.join(map(str, copies))}."
    return said


def own_link(database: Database, study: Study, name: str, address: str) -> str:
    """The link that takes one rater back to their place."""
    with database.read() as connection:
        rater = _named(connection, study, name)
    own = {"code": code} if (code := code_of(rater)) else {}
    return study.link(address, False, rater=rater.name, **own)


def _named(connection: sa.Connection, study: Study, name: str) -> Any:
    """The row of the rater whom the researcher means."""
    found = find_rater(connection, study, name)
    if found is None:
        raise CapError(f"The study {study.name!r} has no rater {name!r}. Check its list of raters.")
    for other in connection.scalars(sa.select(raters.c.name).where(raters.c.study_id == study.id)):
        if other != found.name and folded(other) == folded(found.name):
            warn(f"{other!r} is stored as another rater than {found.name!r}, and is not affected.")
    return found
