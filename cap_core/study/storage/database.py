"""Open the database, bring it up to date, and hand out transactions."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import URL, Connection

from cap_core.errors import StorageError
from cap_core.settings import home

_WAIT_SECONDS = 20
_WRITERS_LOCK = 0x434150  # any number that no other program on a PostgreSQL server locks
_OPENING = threading.Lock()  # Alembic keeps its context in a module


class Database:
    """Writers take turns, so a quota is checked and filled in one step. Readers never wait."""

    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.place = str(url.database) if self.is_sqlite else str(url.set(query={}))
        self._turn = threading.Lock()  # fairer than SQLite's own waiting, which polls
        waiting = {"timeout": _WAIT_SECONDS} if self.is_sqlite else {"connect_timeout": 5}
        self.engine = sa.create_engine(
            url, connect_args=waiting, pool_pre_ping=not self.is_sqlite, hide_parameters=True
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        try:
            self._upgrade()
        except StorageError:
            self.engine.dispose()  # Windows cannot delete a file that is still open
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Sees the database as it was at one moment."""
        start = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._transaction(start) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """When the block ends without an error, all of it is on disk; otherwise none is."""
        start = "BEGIN IMMEDIATE"
        if not self.is_sqlite:
            start = f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'; "
            start += f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        with self._turn, self._transaction(start) as connection:
            yield connection

    def purge(self) -> None:
        """Fold SQLite's log into its file, so that deleted rows are in neither."""
        if self.is_sqlite:
            with self._turn, self._transaction("PRAGMA wal_checkpoint(TRUNCATE)"):
                pass

    @contextmanager
    def _transaction(self, start: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(start).close()
                yield connection
        except sa.exc.SQLAlchemyError as error:
            reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StorageError(
                f"The ratings database {self.place} failed ({reason}), and nothing was changed. "
                "Check CAP_DATABASE_URL, the server and the free disk space, then try again."
            ) from None

    def _upgrade(self) -> None:
        from alembic import command, config, migration, script, util

        settings = config.Config()
        folder = str(Path(__file__).parent / "migrations")
        settings.set_main_option("script_location", folder.replace("%", "%%"))
        with self.read() as connection:
            current = migration.MigrationContext.configure(connection).get_current_revision()
        if current == script.ScriptDirectory.from_config(settings).get_current_head():
            return
        try:
            with self.write() as connection:
                settings.attributes["connection"] = connection
                command.upgrade(settings, "head")
        except util.CommandError:
            raise StorageError(
                f"The ratings database {self.place} is in format {current}, which this version "
                "does not know. Update CAP Explorer."
            ) from None


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves, as the driver would not for reads
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def open_database() -> Database:
    """The one that ``CAP_DATABASE_URL`` names, or else ``ratings.sqlite`` in ``CAP_HOME``."""
    with _OPENING:
        return _open(os.environ.get("CAP_DATABASE_URL", "").strip(), home())


def open_file(path: Path) -> Database:
    with _OPENING:
        return Database(URL.create("sqlite", database=str(path)))


@cache
def _open(setting: str, folder: Path) -> Database:
    try:
        url = sa.make_url(setting or "sqlite://")
    except (sa.exc.ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return Database(url.set(drivername="postgresql+psycopg"))
    if url.get_backend_name() != "sqlite" or (setting and url.database in (None, "", ":memory:")):
        raise StorageError(
            "Cannot use CAP_DATABASE_URL. Write postgresql://user:password@host/database or "
            "sqlite:///path/to/file, or unset it."
        )
    file = Path(url.database or folder / "ratings.sqlite").expanduser().resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot make {file.parent}: {error.strerror}. Set CAP_HOME.") from None
    return Database(URL.create("sqlite", database=str(file)))
