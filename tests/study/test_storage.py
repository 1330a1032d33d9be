import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from loopback import free_port
from rating import rate

from cap_core import CapError
from cap_core.study import journey, tryouts
from cap_core.study.records import read_records
from cap_core.study.storage import schema
from cap_core.study.storage.backup import restore
from cap_core.study.storage.database import Database
from cap_core.study.studies import get_study

RATER = """
from cap_core.study import journey
from cap_core.study.storage.database import open_database
from cap_core.study.studies import get_study
database = open_database()
study = get_study(database, None)
journey.join(database, study, "r")
while item := journey.standing(database, study, "r").current:
    journey.answer(database, study, "r", item.id, journey.Response(rating=None))
    print(item.phrase, flush=True)
input()
"""


def test_the_migrations_build_todays_schema(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


@pytest.mark.parametrize("dump", sorted((Path(__file__).parent / "formats").glob("*.sql")))
def test_every_released_format_opens_whole(database, dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        old.executescript(dump.read_text(encoding="utf-8"))
    restore(database, tmp_path / "old")
    study = get_study(database, "fixture")
    rows = read_records(database, study).export()
    assert list(zip(rows["rater"], rows["rating"], strict=True)) == [("simulated", 2)] * 2
    assert len(rate(database, study, "simulated")) == 2
    assert len(tryouts.tried(database)) == 1


def test_a_newer_format_is_refused_and_left_alone(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(CapError, match="format 99, which this version does not know"):
        Database(database.engine.url)


def test_no_acknowledged_answer_is_lost_to_a_kill(database, open_study):
    study = open_study(80)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RATER], **pipes) as process:
        acknowledged = [process.stdout.readline().strip() for _ in range(10)]
        process.kill()
        acknowledged += process.stdout.read().splitlines()
    stored = list(read_records(database, study).export()["phrase"])
    assert stored[: len(acknowledged)] == acknowledged
    assert len({*stored, *rate(database, study, "r")}) == 80


def test_a_backup_restores_into_a_database_that_goes_on(
    new_database, open_study, database, cli, tmp_path
):
    study = open_study(checks=1)
    rate(database, study, "a", 3)
    tryouts.rate(database, "visitor", "red herring", 1)
    backup = tmp_path / "backup.sqlite"
    assert cli("ratings", "backup", backup)[0] == 0
    assert "exists" in cli("ratings", "backup", backup)[2]
    assert "already holds ratings" in cli("ratings", "restore", backup)[2]

    restored = new_database()
    assert cli("ratings", "restore", backup)[0] == 0
    pd.testing.assert_frame_equal(*(read_records(d, study).answers for d in (database, restored)))
    assert journey.study_by_key(restored, study.key) == study
    assert (len(rate(restored, study, "a")), len(rate(restored, study, "b"))) == (4, 7)
    assert len(tryouts.tried(restored)) == 1


def test_a_database_that_cannot_be_opened_is_explained(cli, monkeypatch, tmp_path):
    (tmp_path / "text").write_text("not a database, " * 100)
    for url, message in (
        (f"postgresql://me:secret@127.0.0.1:{free_port()}/x", "Check CAP_DATABASE_URL"),
        (f"sqlite:///{tmp_path / 'text'}", "not a database"),
        ("mysql://x", "Write postgresql://"),
        ("secret", "Write postgresql://"),
    ):
        monkeypatch.setenv("CAP_DATABASE_URL", url)
        status, _, error = cli("ratings", "export")
        assert status == 1
        assert message in error
        assert "secret" not in error
