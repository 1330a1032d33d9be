"""Copy the whole database to an SQLite file and back, whichever kind the live one is."""

import shutil
import tempfile
from pathlib import Path

import sqlalchemy as sa

from cap_core.errors import CapError
from cap_core.renaming import move_into_place
from cap_core.study.storage.database import Database, open_file
from cap_core.study.storage.schema import metadata

_BATCH = 5000


def back_up(database: Database, file: Path) -> None:
    """Safe while raters are answering. The file appears whole or not at all."""
    if file.exists():
        raise CapError(f"{file} exists. Choose another name, so that no backup is overwritten.")
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=file.parent) as scratch:
        copy = open_file(Path(scratch, "copy"))
        try:
            _copy(database, copy)
        finally:
            copy.engine.dispose()  # the last connection to close folds the log into the file
        move_into_place(Path(scratch, "copy"), file)


def restore(database: Database, file: Path) -> None:
    """Into an empty database. The backup is left as it is, even if its format is older."""
    with file.open("rb") as stream:
        if stream.read(15) != b"SQLite format 3":
            raise CapError(f"{file} is not a backup. For a table of ratings, use import.")
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("", "-wal"):  # a live database's newest rows are in its log
            if (part := file.with_name(file.name + suffix)).exists():
                shutil.copyfile(part, Path(scratch, f"copy{suffix}"))
        source = open_file(Path(scratch, "copy"))
        try:
            _copy(source, database)
        finally:
            source.engine.dispose()


def _copy(source: Database, target: Database) -> None:
    with source.read() as reading, target.write() as writing:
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
