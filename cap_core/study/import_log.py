"""What each import stored, so that it can be undone without touching what others stored.

An import has a claim on each answer and phrase in its file, and on each exclusion that the file
makes. Undoing it removes whatever no other import has a claim on.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Any

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import (
    answers,
    imported_answers,
    imports,
    now,
    phrases,
    raters,
    studies,
)
from cap_core.study.studies import Study, select_studies


@dataclass(frozen=True)
class PastImport:
    number: int
    study: str
    file: str
    imported_at: datetime
    """In UTC."""
    n_ratings: int
    n_own: int
    """How many of its ratings no other import has. These go if it is undone."""

    def undoing(self) -> str:
        """What undoing it removes, in words."""
        removed = f"{self.n_own:,} of the {self.n_ratings:,} ratings"
        if self.n_own == self.n_ratings:
            removed = "the rating" if self.n_own == 1 else f"the {self.n_own:,} ratings"
        return f"{removed} that {self.file!r} gave to the study {self.study!r}"


class ImportRecorder:
    """Makes an import's changes other than its answers, and records them all."""

    def __init__(self, connection: sa.Connection, study: Study) -> None:
        self._connection, self._study = connection, study
        self._earlier = _changes_of(connection, study.id)
        own = sa.select(phrases.c.id).where(phrases.c.study_id == study.id)
        self._old_phrases = set(connection.scalars(own))
        self._changes: dict[str, Any] = {}

    def name_phrases(self, ids: Iterable[int]) -> None:
        self._claim("phrases", ids, self._old_phrases)

    def exclude(self, rater_ids: Iterable[int]) -> None:
        already = sa.select(raters.c.id).where(
            raters.c.study_id == self._study.id, raters.c.excluded
        )
        self._claim("excluded", rater_ids, set(self._connection.scalars(already)))
        _set_excluded(self._connection, self._changes["excluded"], True)

    def set_level(self, level: str) -> None:
        first = next((each for each in self._earlier.values() if "level" in each), None)
        levels = [question.level for question in self._study.design.questions]
        self._changes["levels_before"] = first["levels_before"] if first else levels
        self._changes["level"] = level
        _set_levels(self._connection, self._study, [level] * len(levels))

    def finish(self, file: str, fingerprint: str, answer_ids: Collection[int]) -> None:
        """An import that only repeats an earlier one is not recorded again."""
        changes = self._changes | {"fingerprint": fingerprint}
        for number, earlier in self._earlier.items():
            linked = sa.select(imported_answers.c.answer_id).where(
                imported_answers.c.import_id == number
            )
            is_alike = changes.items() <= earlier.items()
            if is_alike and set(self._connection.scalars(linked)) == set(answer_ids):
                return
        name = PurePath(file).name.encode(errors="replace").decode().replace("\0", "")
        row = {"study_id": self._study.id, "file": name, "imported_at": now(), "changes": changes}
        self._connection.execute(imports.insert(), row)
        number = max(_changes_of(self._connection, self._study.id))
        links = [{"import_id": number, "answer_id": id} for id in answer_ids]
        self._connection.execute(imported_answers.insert(), links)

    def _claim(self, what: str, ids: Iterable[int], already: set[int]) -> None:
        """Note which of these rows belong to this import.

        What was there before, and not through an import, is not this one's to take away.
        """
        self._changes[what] = sorted(set(ids) - (already - _claimed(self._earlier.values(), what)))


def was_imported(connection: sa.Connection, study: Study, fingerprint: str) -> bool:
    changes = _changes_of(connection, study.id).values()
    return any(each.get("fingerprint") == fingerprint for each in changes)


def list_imports(database: Database, study: Study | None = None) -> list[PastImport]:
    """The imports that can be undone, oldest first."""
    with database.read() as connection:
        return _past(connection, *([imports.c.study_id == study.id] if study else []))


def find_import(database: Database, number: int | None) -> PastImport:
    """The import with this number, or else the latest."""
    found = [each for each in list_imports(database) if number in (None, each.number)]
    if not found:
        raise _no_import(number)
    return found[-1]


def undo_import(database: Database, number: int) -> str:
    """Returns what was done, in words. A study that is left with no ratings is deleted."""
    with database.write() as connection:
        if not (found := _past(connection, imports.c.id == number)):
            raise _no_import(number)
        [study] = select_studies(connection, studies.c.name == found[0].study)
        others = _changes_of(connection, study.id)
        own = others.pop(number)
        gone = answers.c.id.in_(_own_answers(number))
        rated = set(connection.scalars(sa.select(answers.c.phrase_id).where(gone)))
        linked = (
            sa.select(answers.c.rater_id)
            .join(imported_answers)
            .where(imported_answers.c.import_id == number)
        )
        # An erased rater's id may have gone to another rater since.
        own["excluded"] = set(own.get("excluded", ())) & set(connection.scalars(linked))
        connection.execute(answers.delete().where(gone))
        connection.execute(imports.delete().where(imports.c.id == number))
        _undo_changes(connection, study, own, list(others.values()))
        unclaimed = {*rated, *own.get("phrases", ())} - _claimed(others.values(), "phrases")
        is_deleted = _delete_unused(connection, study, unclaimed)
    database.purge()
    emptied = " That left the study empty, so it is deleted." if is_deleted else ""
    return f"Removed {found[0].undoing()}.{emptied}"


def _undo_changes(
    connection: sa.Connection, study: Study, own: dict[str, Any], others: list[dict[str, Any]]
) -> None:
    _set_excluded(connection, own["excluded"] - _claimed(others, "excluded"), False)
    if "level" in own:
        remaining = [each["level"] for each in others if "level" in each]
        levels = own["levels_before"]
        _set_levels(connection, study, [remaining[-1]] * len(levels) if remaining else levels)


def _delete_unused(connection: sa.Connection, study: Study, phrase_ids: Collection[int]) -> bool:
    """Delete the raters and these phrases, if they have no answer. True if the study goes too."""
    its_raters = raters.c.study_id == study.id
    has_answers = sa.exists().where(answers.c.rater_id == raters.c.id)
    connection.execute(raters.delete().where(its_raters, ~has_answers))
    if connection.scalar(sa.select(raters.c.id).where(its_raters).limit(1)) is None:
        for table in (phrases, imports):
            connection.execute(table.delete().where(table.c.study_id == study.id))
        connection.execute(studies.delete().where(studies.c.id == study.id))
        return True
    if phrase_ids:
        is_rated = sa.exists().where(answers.c.phrase_id == phrases.c.id)
        unrated = phrases.delete().where(phrases.c.id == sa.bindparam("phrase_id"), ~is_rated)
        connection.execute(unrated, [{"phrase_id": id} for id in phrase_ids])
    return False


def _own_answers(number: int) -> sa.Select[Any]:
    """The answers that this import has and no other."""
    other = imported_answers.alias()
    is_same = other.c.answer_id == imported_answers.c.answer_id
    shared = sa.exists().where(is_same, other.c.import_id != number)
    return sa.select(imported_answers.c.answer_id).where(
        imported_answers.c.import_id == number, ~shared
    )


def _past(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[PastImport]:
    def count(query: sa.Select[Any]) -> int:
        return connection.scalar(sa.select(sa.func.count()).select_from(query.subquery())) or 0

    columns = imports.c.id, studies.c.name, imports.c.file, imports.c.imported_at
    query = sa.select(*columns).join(studies).where(*conditions).order_by("id")
    found = []
    for number, study, file, time in connection.execute(query).all():
        linked = sa.select(imported_answers).where(imported_answers.c.import_id == number)
        found.append(
            PastImport(number, study, file, time, count(linked), count(_own_answers(number)))
        )
    return found


def _changes_of(connection: sa.Connection, study_id: int) -> dict[int, dict[str, Any]]:
    """What each import changed besides its answers, oldest first."""
    own = sa.select(*imports.c["id", "changes"]).where(imports.c.study_id == study_id)
    return {row.id: row.changes for row in connection.execute(own.order_by("id"))}


def _claimed(changes: Iterable[dict[str, Any]], what: str) -> set[int]:
    return {id for each in changes for id in each.get(what, ())}


def _set_excluded(connection: sa.Connection, rater_ids: Collection[int], excluded: bool) -> None:
    if rater_ids:
        update = raters.update().where(raters.c.id == sa.bindparam("rater_id"))
        connection.execute(update.values(excluded=excluded), [{"rater_id": id} for id in rater_ids])


def _set_levels(connection: sa.Connection, study: Study, levels: Sequence[str]) -> None:
    design = study.design.model_dump(mode="json")
    for question, level in zip(design["questions"], levels, strict=True):
        question["level"] = level
    connection.execute(studies.update().where(studies.c.id == study.id).values(design=design))


def _no_import(number: int | None) -> CapError:
    which = "no import" if number is None else f"no import {number}"
    return CapError(f"There is {which} to undo. It may have been undone already.")
