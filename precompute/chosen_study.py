"""The study that a command's ``--study`` names, or the only one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cap_core.study.records import Records
    from cap_core.study.storage.database import Database
    from cap_core.study.studies import Study


def open_study(name: str | None) -> tuple["Database", "Study"]:
    from cap_core.study.storage.database import open_database
    from cap_core.study.studies import get_study

    database = open_database()
    return database, get_study(database, name)


def study_records(name: str | None) -> "Records":
    from cap_core.study.records import read_records

    return read_records(*open_study(name))
