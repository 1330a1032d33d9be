"""The database that 0.1.0 wrote, brought up to date where it lies, on SQLite and PostgreSQL."""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from rating import rate

from cap_core.base.tables.exports import to_csv
from cap_core.study.records import read_records
from cap_core.study.storage import database as storage
from cap_core.study.storage.migrations import migrate
from cap_core.study.studies import get_study

RELEASE = Path(__file__).parents[1] / "released" / "0.1.0"
UPGRADE = """
import sqlalchemy as sa
from cap_core.study.storage.database import open_database

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def wait(connection, cursor, statement, *_):
    if "CREATE TABLE imported_answers" in statement:
        print("midway", flush=True)
        input()

with open_database().write():
    pass
"""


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
    released = sa.create_engine(
        f"sqlite:///file:{RELEASE}/home/ratings.sqlite?immutable=1&uri=true"
    )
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


def test_a_killed_migration_changes_nothing_and_the_next_keeps_everything(old):
    before = contents(old)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", UPGRADE], **pipes) as process:
        assert process.stdout.readline() == "midway\n"
        process.kill()
    assert contents(old) == before

    database = storage.Database(old.url)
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
