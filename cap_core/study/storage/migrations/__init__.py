"""The database's formats, and the steps from each to the next, which Alembic runs."""

import threading
from functools import cache
from pathlib import Path

import sqlalchemy as sa

_FOLDER = str(Path(__file__).parent)
_ALEMBIC = threading.Lock()  # Alembic keeps its context in a module


@cache
def known_formats() -> list[str]:
    """From the oldest to today's."""
    from alembic.script import ScriptDirectory  # slow to import

    return [step.revision for step in ScriptDirectory(_FOLDER).walk_revisions()][::-1]


def format_of(connection: sa.Connection) -> str | None:
    """None for a database that has no tables of ours yet."""
    from alembic.migration import MigrationContext

    return MigrationContext.configure(connection).get_current_revision()


def migrate(connection: sa.Connection, target: str) -> None:
    """Bring the database to the format ``target``, inside the caller's transaction.

    On SQLite, the caller must have switched foreign keys off. A step may rebuild a table, and
    dropping the old one would otherwise delete every row that refers to it.
    """
    from alembic import command, config

    settings = config.Config()
    settings.set_main_option("script_location", _FOLDER.replace("%", "%%"))
    settings.attributes["connection"] = connection
    with _ALEMBIC:
        command.upgrade(settings, target)
