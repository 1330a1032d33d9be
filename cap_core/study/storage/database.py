"""Open the database, bring it up to date, and hand out transactions."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import URL, Connection

from cap_core.base.errors import StorageError
from cap_core.base.settings import home

_WAIT_SECONDS = 20
_WRITERS_LOCK = 0x434150  # any number that no other program on a PostgreSQL server locks
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
_MIGRATIONS = str(Path(__file__).parent / "migrations")
_OPENING = threading.Lock()  # Alembic keeps its context in a module


class Database:
    """Writers take turns, so a quota is checked and filled in one step. Readers never wait."""

    def __init__(self, url: URL, place: str = "") -> None:
        """``place`` is what messages call it, if it is a scratch copy of a user's file."""
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.place = place or str(url.database if self.is_sqlite else url.set(query={}))
        self._turn = threading.Lock()  # fairer than SQLite's own waiting, which polls
        options: dict[str, Any] = {"connect_args": {"connect_timeout": 5}, "pool_pre_ping": True}
        file, locked = Path(str(url.database)).absolute(), False
        if self.is_sqlite:
            locked = file.exists() and not all(os.access(p, os.W_OK) for p in (file, file.parent))
            options = {"creator": partial(_connect_sqlite, file, locked)}
            options |= {"poolclass": sa.NullPool} if locked else {}
        self.engine = sa.create_engine(url, hide_parameters=True, **options)
        try:
            if (behind := self._is_behind()) and locked:
                self._read_a_copy(url)
            elif behind:
                self._upgrade()
        except StorageError:
            self.close()  # Windows cannot delete a file that is still open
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

    def close(self) -> None:
        """SQLite's last connection to close folds the log into the file."""
        self.engine.dispose()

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
                "Check CAP_DATABASE_URL, the server, the permissions and the free disk space."
            ) from None

    def _is_behind(self) -> bool:
        from alembic import migration, script

        with self.read() as connection:
            current = migration.MigrationContext.configure(connection).get_current_revision()
        known = [each.revision for each in script.ScriptDirectory(_MIGRATIONS).walk_revisions()]
        if current not in (None, *known):
            raise StorageError(
                f"The ratings database {self.place} is in format {current}, which this version "
                "does not know. Update CAP Explorer."
            )
        return current != known[0]

    def _upgrade(self) -> None:
        """In one transaction, so that one which is cut short leaves the old format whole."""
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", _MIGRATIONS.replace("%", "%%"))
        with self.write() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")

    def _read_a_copy(self, url: URL) -> None:
        """A read-only file of an old format is upgraded in a scratch folder, and read there."""
        self._scratch = tempfile.TemporaryDirectory()
        copy = Path(self._scratch.name, "copy")
        with self.read() as connection, closing(sqlite3.connect(copy)) as target:
            connection.connection.backup(target)
        Database(URL.create("sqlite", database=str(copy)), self.place).close()
        connect = partial(_connect_sqlite, copy, True)
        self.engine = sa.create_engine(url, creator=connect, poolclass=sa.NullPool)


def _connect_sqlite(file: Path, read_only: bool) -> sqlite3.Connection:
    uri = file.as_uri()
    if read_only:  # with no log, nobody is writing, and SQLite must not try to make one
        uri += "?mode=ro" if Path(f"{file}-wal").exists() else "?immutable=1"
    connection = sqlite3.connect(
        uri if read_only else file, _WAIT_SECONDS, check_same_thread=False, uri=read_only
    )
    connection.isolation_level = None  # we say BEGIN ourselves, as the driver would not for reads
    for pragma in () if read_only else _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    return connection


def open_database(create: bool = True) -> Database:
    """The one that ``CAP_DATABASE_URL`` names, or else ``ratings.sqlite`` in ``CAP_HOME``."""
    url = _location(os.environ.get("CAP_DATABASE_URL", "").strip())
    if not create and url.drivername == "sqlite" and not Path(str(url.database)).exists():
        raise StorageError(
            f"There is no ratings database at {url.database}. Check CAP_HOME and CAP_DATABASE_URL."
        )
    with _OPENING:
        return _open(url)


def open_file(path: Path, place: str = "") -> Database:
    with _OPENING:
        return Database(URL.create("sqlite", database=str(path)), place)


@cache
def _open(url: URL) -> Database:
    if url.drivername == "sqlite":
        folder = Path(str(url.database)).parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot make {folder}: {error.strerror}. Set CAP_HOME.") from None
    return Database(url)


def _location(setting: str) -> URL:
    try:
        url = sa.make_url(setting or "sqlite://")
    except (sa.exc.ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or (setting and url.database in (None, "", ":memory:")):
        raise StorageError(
            "Cannot use CAP_DATABASE_URL. Write postgresql://user:password@host/database or "
            "sqlite:///path/to/file, or unset it."
        )
    file = Path(url.database or home() / "ratings.sqlite").expanduser().resolve()
    return URL.create("sqlite", database=str(file))
