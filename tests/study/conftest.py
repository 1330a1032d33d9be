import os
import secrets

import postgres
import psycopg
import pytest

from cap_core.ratings.phrase_sets import starter_set
from cap_core.study.storage.database import open_database
from cap_core.study.studies import change_study, create_study, get_study


@pytest.fixture(scope="package")
def postgres_url():
    if postgres.programs() is None and not os.environ.get("CI"):
        pytest.skip("no PostgreSQL server: install it, or put its initdb on the PATH")
    with postgres.postgres_server() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path, monkeypatch):
    """Makes an empty database, and points the settings at it."""
    opened = []

    def make():
        name = f"test_{secrets.token_hex(4)}"
        url = f"sqlite:///{tmp_path / name}"
        if request.param == "postgresql":
            server = request.getfixturevalue("postgres_url")
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            url = f"{server}/{name}"
        monkeypatch.setenv("CAP_DATABASE_URL", url)
        opened.append(open_database())
        return opened[-1]

    yield make
    for database in opened:
        database.engine.dispose()


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def open_study(database):
    def make(n_phrases=6, name="pilot", **design):
        design = {"checks": 0} | design
        study = create_study(database, name, starter_set().phrases.head(n_phrases), **design)
        change_study(database, study, "open")
        return get_study(database, name)

    return make
