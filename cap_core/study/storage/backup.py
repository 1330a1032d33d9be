"""Copy the whole database to an SQLite file and back, whichever kind the live one is."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.study.storage.database import Database, copy_rows, open_file
from cap_core.study.storage.schema import metadata, studies, tryouts


def back_up(database: Database, file: Path) -> str:
    """Copy the database in its own format, even while raters answer, and say what it holds."""
    if file.exists():
        raise CapError(f"{file} exists. Choose another name, so that no backup is overwritten.")
    held = _contents(database)
    database.copy_to(file)
    return held


def restore(database: Database, file: Path) -> str:
    """Load a backup into an empty database. The file is not changed, even if it is older."""
    with file.open("rb") as stream:
        if stream.read(15) != b"SQLite format 3":
            raise CapError(f"{file} is not a backup. For a table of ratings, use import.")
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("", "-wal"):  # a live database's newest rows are in its log
            if (part := file.with_name(file.name + suffix)).exists():
                shutil.copyfile(part, Path(scratch, f"copy{suffix}"))
        _check(Path(scratch, "copy"), file)
        with closing(open_file(Path(scratch, "copy"), str(file))) as source:
            held = _contents(source)
            _fill(database, source)
    return held


def _check(copy: Path, file: Path) -> None:
    """Refuse a file that is damaged, or that holds some other program's tables."""
    try:
        with closing(sqlite3.connect(copy)) as raw:
            # SQLite reads the missing end of a page as zeros, and may find no fault with them.
            cut = copy.stat().st_size % raw.execute("PRAGMA page_size").fetchone()[0]
            whole = not cut and raw.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            listed = raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            names = {name for (name,) in listed}
    except sqlite3.DatabaseError:
        whole = False
    if not whole:
        raise CapError(
            f"{file} is damaged or cut short, and nothing was restored. Copy it again, or use an "
            "earlier backup."
        )
    if not names >= {"alembic_version", "studies", "phrases", "raters", "answers"}:
        raise CapError(
            f"{file} is an SQLite file, but not a backup of ratings. Its tables are: "
            f"{', '.join(sorted(names)[:8]) or 'none'}. Choose a file that “ratings backup” wrote."
        )


def _contents(database: Database) -> str:
    with database.read() as connection:
        held = [f"the study {name!r}" for name in connection.scalars(sa.select(studies.c.name))]
        if connection.execute(tryouts.select().limit(1)).first():
            held.append("the ratings of Try it")
    if not held:
        raise CapError(
            f"{database.place} is an empty database, with no study or rating, so nothing was "
            "copied. Check that it is the one you mean."
        )
    return ", ".join(held)


def _fill(target: Database, source: Database) -> None:
    tables = metadata.sorted_tables
    with source.read() as reading, target.write() as writing:
        if any(writing.execute(table.select().limit(1)).first() for table in tables):
            raise CapError(
                f"{target.place} already holds ratings, and restoring would mix them. "
                "Point CAP_DATABASE_URL at an empty database."
            )
        copy_rows(tables, reading, writing)
        for table in tables:
            if "id" in table.c and not target.is_sqlite:  # new rows must not reuse these ids
                sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
