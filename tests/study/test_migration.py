"""A database of format 1, read and then upgraded where it lies, on SQLite and PostgreSQL."""

import io
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from rating import rate

from cap_core.study.records import read_records
from cap_core.study.storage import database as storage
from cap_core.study.storage import schema
from cap_core.study.storage.migrations import migrate
from cap_core.study.studies import change_study, get_study
from cap_core.tables.exports import to_csv

RELEASE = Path(__file__).parents[1] / "released" / "0.1.0"
UPGRADE = """
import sys
import sqlalchemy as sa
from cap_core.study.storage.database import open_database

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def wait(connection, cursor, statement, *_):
    if sys.argv[1] in statement:
        print("midway", flush=True)
        input()

with open_database().write():
    pass
"""


def file_engine(file):
    return sa.create_engine(f"sqlite:///file:{file}?immutable=1&uri=true")


def contents(engine):
    tables = sa.MetaData()
    tables.reflect(engine)
    with engine.connect() as connection:
        return {
            table.name: [
                dict(row)
                for row in connection.execute(
                    table.select().order_by(*table.primary_key)
                ).mappings()
            ]
            for table in tables.sorted_tables
        }


@pytest.fixture
def old(database):
    """An engine on a database of format 1, with the released rows."""
    released = file_engine(RELEASE / "home" / "ratings.sqlite")
    tables = sa.MetaData()
    with database.engine.begin() as connection:
        migrate(connection, "1")
        tables.reflect(connection)
        for name, rows in contents(released).items():
            if name != "alembic_version":
                connection.execute(tables.tables[name].insert(), rows)
            if "id" in rows[0] and not database.is_sqlite:
                last = max(row["id"] for row in rows)
                connection.exec_driver_sql(f"SELECT setval('{name}_id_seq', {last})")
    released.dispose()
    database.close()
    return database.engine


def test_reading_changes_nothing_and_sees_what_an_older_server_writes(old, cli, tmp_path):
    before, database = contents(old), storage.Database(old.url)
    for command in ("ratings export", "ratings reliability", "study raters", "study design"):
        assert cli(*command.split(), "--study", "simulated")[0] == 0
    assert cli("ratings", "backup", tmp_path / "backup")[0] == 0
    assert (contents(old), database.kept_copies()) == (before, [])
    assert contents(file_engine(tmp_path / "backup")) == before  # the older version can restore it

    study = get_study(database, "simulated")
    with old.begin() as connection:
        connection.execute(schema.raters.update().values(name=schema.raters.c.name + "!"))
    assert "simulated-halfway!" in set(read_records(database, study).raters["name"])


def test_reading_leaves_the_file_as_it_is(stored_home, cli, tmp_path):
    file = stored_home / "ratings.sqlite"
    before = file.read_bytes()
    assert cli("study", "list")[0] == cli("ratings", "backup", tmp_path / "backup")[0] == 0
    storage.open_database().close()
    assert file.read_bytes() == before


def test_the_first_write_upgrades_and_says_where_its_copy_is(old, cli):
    before = contents(old)
    said = cli("study", "erase", "simulated-halfway", "--yes", "--study", "simulated")[2]
    [copy] = storage.open_database().kept_copies()
    assert "upgraded from format 1 to 3" in said
    assert said.count(str(copy)) == 2  # also because it still holds the erased rater
    assert contents(file_engine(copy)) == before
    after = contents(old)
    assert [row["file"] for row in after["imports"]] == ["earlier imports"]
    imported = cli("ratings", "export", "--study", "imported")[1]
    assert len(after["imported_answers"]) == len(imported.splitlines()) - 1
    assert "upgraded" not in cli("study", "close", "--study", "simulated")[2]


def test_an_upgrade_uses_nothing_of_sqlite_3_35_and_keeps_keys_and_counters(
    stored_home, monkeypatch
):
    file, statements = stored_home / "ratings.sqlite", []
    with closing(sqlite3.connect(file, isolation_level=None)) as raw:
        raw.execute("UPDATE sqlite_sequence SET seq = 500")  # as if later rows had been deleted
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 26, 0))
    database = storage.open_file(file)
    sa.event.listen(database.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    with pytest.warns(match="upgraded"):
        change_study(database, get_study(database, "simulated"), "open", quota=9)
    study = get_study(database, "simulated")
    rate(database, study, "new")
    assert not re.search("DROP COLUMN|RETURNING|FILTER", " ".join(statements))
    assert read_records(database, study).answers.query("rater == 'new'")["id"].min() == 501
    with database.write() as connection:
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
        assert connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_killed_migration_changes_nothing_and_the_next_keeps_everything(old):
    before = contents(old)
    # On SQLite, that is the moment between dropping the old table and naming its replacement.
    midway = "RENAME TO answers" if old.name == "sqlite" else "CREATE TABLE imported_answers"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", UPGRADE, midway], **pipes) as process:
        assert process.stdout.readline() == "midway\n"
        process.kill()
    assert contents(old) == before

    database = storage.Database(old.url)
    with pytest.warns(match="upgraded"), database.write():
        pass
    for name in ("simulated", "imported"):
        export = to_csv(read_records(database, get_study(database, name)).export())
        expected = pd.read_csv(RELEASE / "expected" / f"{name}.csv").assign(study=name)
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(export))[expected.columns], expected)
    study = get_study(database, "simulated")
    table = read_records(database, study).rater_table()
    passed = [
        row for row in before["answers"] if row["expected"] and row["expected"] == row["rating"]
    ]
    assert table["checks_passed"].sum() == len(passed) > 0
    assert len(rate(database, study, "simulated-halfway")) == 5
    database.close()
