"""Copy the whole database to an SQLite file and back, whichever kind the live one is."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from cap_core.base.errors import CapError
from cap_core.base.writing import move_into_place
from cap_core.study.storage.database import Database, open_file
from cap_core.study.storage.schema import metadata, studies, tryouts

_BATCH = 5000


def back_up(database: Database, file: Path) -> str:
    """Safe while raters are answering. The file appears whole or not at all. Says what it holds."""
    if file.exists():
        raise CapError(f"{file} exists. Choose another name, so that no backup is overwritten.")
    try:
        folder = tempfile.TemporaryDirectory(prefix=".backup-", dir=file.parent)
    except OSError as error:
        raise CapError(f"Cannot write {file}: {error.strerror}. Choose another folder.") from None
    with folder as scratch:
        with closing(open_file(Path(scratch, "copy"), str(file))) as copy:
            held = _copy(database, copy)
        move_into_place(Path(scratch, "copy"), file)
    return held


def restore(database: Database, file: Path) -> str:
    """Into an empty database. The backup is left as it is, even if its format is older."""
    with file.open("rb") as stream:
        if stream.read(15) != b"SQLite format 3":
            raise CapError(f"{file} is not a backup. For a table of ratings, use import.")
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("", "-wal"):  # a live database's newest rows are in its log
            if (part := file.with_name(file.name + suffix)).exists():
                shutil.copyfile(part, Path(scratch, f"copy{suffix}"))
        _check(Path(scratch, "copy"), file)
        with closing(open_file(Path(scratch, "copy"), str(file))) as source:
            return _copy(source, database)


def _check(copy: Path, file: Path) -> None:
    """Before it is opened as ours, which would give any SQLite file our tables."""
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


def _copy(source: Database, target: Database) -> str:
    with source.read() as reading, target.write() as writing:
        held = [f"the study {name!r}" for name in reading.scalars(sa.select(studies.c.name))]
        held += ["the ratings of Try it"] if reading.execute(tryouts.select()).first() else []
        if not held:
            raise CapError(
                f"{source.place} is an empty database, with no study or rating, so nothing was "
                "copied. Check that it is the one you mean."
            )
        for table in metadata.sorted_tables:
            if writing.execute(table.select().limit(1)).first():
                raise CapError(
                    f"{target.place} already holds ratings, and restoring would mix them. "
                    "Point CAP_DATABASE_URL at an empty database."
                )
            for rows in reading.execute(table.select()).mappings().partitions(_BATCH):
                writing.execute(table.insert(), [dict(row) for row in rows])
            if "id" in table.c and not target.is_sqlite:  # new rows must not reuse these ids
                sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
    return ", ".join(held)
