import os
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
from cap_core.study import steps, tryouts
from cap_core.study.records import read_records
from cap_core.study.storage import schema
from cap_core.study.storage.backup import restore
from cap_core.study.storage.database import Database
from cap_core.study.studies import get_study, list_studies

RATER = """
from cap_core.study import steps
from cap_core.study.rater_items import Response
from cap_core.study.storage.database import open_database
from cap_core.study.studies import get_study
database = open_database()
study = get_study(database, None)
steps.join(database, study, "r")
while item := steps.progress_of(database, study, "r").current:
    steps.answer(database, study, "r", item.id, Response(rating=None))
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
    assert steps.study_by_key(restored, study.key) == study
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


def test_only_a_whole_backup_of_ratings_is_restored(
    new_database, open_study, database, cli, tmp_path
):
    rate(database, open_study(), "a")
    file = tmp_path / "backup.sqlite"
    assert "the study 'pilot'" in cli("ratings", "backup", file)[2]
    assert "Check that its folder exists" in cli("ratings", "backup", tmp_path / "no" / "b")[2]
    whole, empty = file.read_bytes(), new_database()
    for size in (20, 100, 4096, len(whole) // 2, len(whole) - 4096, len(whole) - 1):
        file.write_bytes(whole[:size])
        assert f"{file} is damaged or cut short" in cli("ratings", "restore", file)[2], size
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE bookmarks (url)")
    assert "Its tables are: bookmarks" in cli("ratings", "restore", tmp_path / "other")[2]
    assert list_studies(empty) == []
    assert "is an empty database" in cli("ratings", "backup", tmp_path / "new")[2]
    assert not (tmp_path / "new").exists()


def test_a_home_with_no_database_is_not_backed_up(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "mistyped"))
    assert "There is no ratings database" in cli("ratings", "backup", tmp_path / "backup")[2]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode means nothing there")
@pytest.mark.parametrize("live", [False, True])
def test_a_read_only_home_is_exported_and_backed_up(stored_home, tmp_path, live):
    def run(*arguments):
        bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        command = [*bound, sys.executable, "-m", "precompute", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    with closing(sqlite3.connect(stored_home / "ratings.sqlite", isolation_level=None)) as server:
        server.execute("UPDATE raters SET name = 'newest' WHERE name = 'simulated-a'")
        if not live:
            server.close()
        for path in (*stored_home.glob("ratings.*"), stored_home):
            path.chmod(0o555)
        assert run("ratings", "export", "--study", "imported").stdout.count("newest") == 2
        assert run("ratings", "backup", tmp_path / "backup").returncode == 0
        assert "nothing was changed" in run("study", "close", "--study", "simulated").stderr
        stored_home.chmod(0o755)
    assert b"newest" in (tmp_path / "backup").read_bytes()
