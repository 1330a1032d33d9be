"""Open the database and hand out transactions.

Reading never changes a database. One of an older format is read through an upgraded scratch copy.
It is upgraded itself only when something is written to it, and a copy of it is kept first.
"""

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
from cap_core.base.notices import warn
from cap_core.base.settings import home
from cap_core.base.writing import move_into_place
from cap_core.study.storage.migrations import format_of, known_formats, migrate
from cap_core.study.storage.schema import now

_WAIT_SECONDS = 20
_WRITERS_LOCK = 0x434150  # any number that no other program on a PostgreSQL server locks
_PRAGMAS = ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
_BATCH = 5000
_OPENING = threading.Lock()


class Database:
    """The database of ratings.

    Writers take turns, so a quota is checked and filled in one step. Readers never wait.
    """

    def __init__(self, url: URL, place: str = "") -> None:
        """``place`` is what messages call it, if it is a scratch copy of a user's file."""
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.place = place or str(url.database if self.is_sqlite else url.set(query={}))
        self._file = Path(str(url.database)).absolute()
        self._turn = threading.Lock()  # fairer than SQLite's own waiting, which polls
        self._copying = threading.Lock()
        self._upgraded_copy: _UpgradedCopy | None = None
        self._is_current = False
        self.engine = _sqlite_engine(url, self._file) if self.is_sqlite else _server_engine(url)
        try:
            self._is_current = self._stored_format() == known_formats()[-1]
        except StorageError:
            self.close()  # Windows cannot delete a file that is still open
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Sees the database as it was at one moment, in today's format."""
        source = self if self._is_current else self._in_todays_format()
        with source._read_as_stored() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """When the block ends without an error, all of it is on disk; otherwise none is."""
        if not self._is_current:
            self._upgrade()
        with self._write_as_stored() as connection:
            yield connection

    def copy_to(self, file: Path) -> None:
        """Save everything as an SQLite file of the same format. It appears whole or not at all."""
        try:
            with tempfile.TemporaryDirectory(prefix=".copy-", dir=file.parent) as scratch:
                self._copy_into(Path(scratch, "copy"))
                move_into_place(Path(scratch, "copy"), file)
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", error)
            raise StorageError(
                f"Cannot save a copy of the ratings as {file} ({reason}), so nothing was changed. "
                "Check that its folder exists, can be written to and has room."
            ) from None

    def kept_copies(self) -> list[Path]:
        """The copies that upgrades have left."""
        start = self._kept_copy_start()
        found = start.parent.glob("*.sqlite")
        return sorted(file for file in found if file.name.startswith(start.name))

    def close(self) -> None:
        """SQLite's last connection to close folds the log into the file."""
        self.engine.dispose()
        self._upgraded_copy = None

    def purge(self) -> None:
        """Fold SQLite's log into its file, so that deleted rows are in neither."""
        if self.is_sqlite:
            with self._turn, self._transaction("PRAGMA wal_checkpoint(TRUNCATE)"):
                pass

    @contextmanager
    def _read_as_stored(self) -> Iterator[Connection]:
        start = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._transaction(start) as connection:
            yield connection

    @contextmanager
    def _write_as_stored(self, *pragmas: str) -> Iterator[Connection]:
        if self.is_sqlite:
            start = [*(f"PRAGMA {pragma}" for pragma in pragmas), "BEGIN IMMEDIATE"]
        else:
            start = [
                f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'; "
                f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
            ]
        with self._turn, self._transaction(*start) as connection:
            yield connection

    @contextmanager
    def _migrating(self) -> Iterator[Connection]:
        """Upgrade the database.

        One transaction, so that a migration which is cut short leaves the old format whole.
        """
        with self._write_as_stored("journal_mode=WAL", "foreign_keys=OFF") as connection:
            connection.detach()  # with foreign keys off, it must not go back to the pool
            yield connection

    @contextmanager
    def _transaction(self, *start: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                for statement in start:
                    connection.exec_driver_sql(statement).close()
                yield connection
        except sa.exc.SQLAlchemyError as error:
            reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StorageError(
                f"The ratings database {self.place} failed ({reason}), and nothing was changed. "
                "Check CAP_DATABASE_URL, the server, the permissions and the free disk space."
            ) from None

    def _stored_format(self) -> str | None:
        with self._read_as_stored() as connection:
            stored = format_of(connection)
        if stored not in (None, *known_formats()):
            raise StorageError(
                f"The ratings database {self.place} is in format {stored}, which this version "
                "does not know. Update CAP Explorer."
            )
        return stored

    def _upgrade(self) -> None:
        today, kept = known_formats()[-1], None
        try:
            with self._migrating() as connection:
                stored = self._stored_format()  # another process may have upgraded it meanwhile
                if stored not in (None, today):
                    kept = Path(f"{self._kept_copy_start()}{stored}-{now():%Y%m%d-%H%M%S}.sqlite")
                    self.copy_to(kept)
                    kept.chmod(0o600)  # it holds raters' IDs
                migrate(connection, today)
        except StorageError:
            if kept and kept.exists():  # or each rater's attempt would leave one more
                kept.unlink()
            raise
        self._is_current, self._upgraded_copy = True, None
        if kept:
            warn(
                f"The ratings database {self.place} was upgraded from format {stored} to {today}, "
                f"which older versions cannot open. A copy of it as it was is kept in {kept}."
            )

    def _kept_copy_start(self) -> Path:
        """The folder of the copies that upgrades keep, and how their names begin."""
        if self.is_sqlite:
            return self._file.with_name(f"{self._file.stem}-format-")
        home().mkdir(parents=True, exist_ok=True)
        return home() / f"{self._file.name}-format-"

    def _in_todays_format(self) -> "Database":
        """An upgraded scratch copy of an older database, made again whenever that has changed."""
        with self._copying:
            state = self._state()
            if self._stored_format() == known_formats()[-1]:
                self._is_current, self._upgraded_copy = True, None
                return self
            copy = self._upgraded_copy
            if copy is None or copy.state != state:
                copy = self._upgraded_copy = _UpgradedCopy(self, state)
            return copy

    def _state(self) -> object:
        """A value that changes whenever anyone writes to the database."""
        if self.is_sqlite:
            files = (self._file, Path(f"{self._file}-wal"))
            return [(f.stat().st_mtime_ns, f.stat().st_size) for f in files if f.exists()]
        with self._read_as_stored() as connection:
            return connection.scalar(sa.text("SELECT txid_current_snapshot()::text"))

    def _copy_into(self, file: Path) -> None:
        with self._read_as_stored() as reading:
            stored = format_of(reading)
            if self.is_sqlite:
                with closing(sqlite3.connect(file)) as target:
                    reading.connection.backup(target)
            elif stored:
                with closing(open_file(file)) as copy, copy._migrating() as writing:
                    migrate(writing, stored)
                    copy_rows(_tables_of(writing), reading, writing)


class _UpgradedCopy(Database):
    """A database as it was in one state. Its folder is deleted when nobody reads it any more."""

    def __init__(self, original: Database, state: object) -> None:
        self.state = state
        self._folder = tempfile.TemporaryDirectory()
        file = Path(self._folder.name, "copy")
        original._copy_into(file)
        super().__init__(URL.create("sqlite", database=str(file)), original.place)
        with self._migrating() as connection:
            migrate(connection, known_formats()[-1])
        self.engine.dispose()
        self.engine = sa.create_engine(self.engine.url, **_read_only(file))


def copy_rows(tables: list[sa.Table], reading: Connection, writing: Connection) -> None:
    for table in tables:
        for rows in reading.execute(table.select()).mappings().partitions(_BATCH):
            writing.execute(table.insert(), [dict(row) for row in rows])


def _tables_of(connection: Connection) -> list[sa.Table]:
    """The tables that a database of any format has, each after those that it refers to."""
    found = sa.MetaData()

    @sa.event.listens_for(found, "column_reflect")
    def for_either_kind(inspector: Any, table: sa.Table, column: dict[str, Any]) -> None:
        is_json = isinstance(column["type"], sa.JSON)
        column["type"] = sa.JSON(none_as_null=True) if is_json else column["type"].as_generic()

    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def _server_engine(url: URL) -> sa.Engine:
    return sa.create_engine(
        url, hide_parameters=True, connect_args={"connect_timeout": 5}, pool_pre_ping=True
    )


def _sqlite_engine(url: URL, file: Path) -> sa.Engine:
    if file.exists() and not all(os.access(path, os.W_OK) for path in (file, file.parent)):
        return sa.create_engine(url, **_read_only(file))
    return sa.create_engine(url, hide_parameters=True, creator=partial(_connect, file))


def _read_only(file: Path) -> dict[str, Any]:
    """The options of an engine that cannot write, and keeps no file open."""

    def connect() -> sqlite3.Connection:
        # With no log, nobody is writing, and SQLite must not try to make one.
        how = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
        uri = f"{file.as_uri()}?{how}"
        return sqlite3.connect(uri, _WAIT_SECONDS, isolation_level=None, uri=True)

    return {"hide_parameters": True, "creator": connect, "poolclass": sa.NullPool}


def _connect(file: Path) -> sqlite3.Connection:
    """With no isolation level, we say BEGIN ourselves, which the driver would not for reads."""
    connection = sqlite3.connect(file, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    for pragma in _PRAGMAS:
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
