"""Nothing that is meant for publishing says who took part. Every rater here is simulated."""

import io
import zipfile

import pandas as pd
import pytest
from rating import in_context, rate

from cap_core.study import tryouts
from cap_core.study.rater_items import Response
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database, open_file

TYPED = "I am Kim Example"


def answer_as(database, study, names):
    """Each rater's seconds are their place in ``names``."""
    for place, name in enumerate(names):

        def respond(item, place=place):
            given = {slot.column: 3 for slot in item.slots} | {"paraphrase": TYPED}
            return Response(**given, seconds=place)

        rate(database, study, name, respond=respond)


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_DATABASE_URL", f"sqlite:///{tmp_path / 'ratings'}")
    database = open_database()
    answer_as(database, in_context(database, 2, quota=9), [f"secret-{n}" for n in range(8)])
    return database


def test_typed_text_is_published_only_if_it_is_asked_for(database, cli, tmp_path):
    def bundled(*flags):
        file = tmp_path / f"{len(flags)}.zip"
        cli("ratings", "bundle", file, *flags)
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist())).decode()

    _, exported, said = cli("ratings", "export", "--anonymous")
    assert "--with-text" in said
    for text in (exported, bundled()):
        assert (TYPED in text, "secret" in text, "rater 8" in text) == (False, False, True)
    for text in (cli("ratings", "export", "--anonymous", "--with-text")[1], bundled("--with-text")):
        assert (TYPED in text, "secret" in text) == (True, False)
    assert TYPED in cli("ratings", "export")[1]


def test_neither_numbers_nor_rows_follow_the_order_of_taking_part(database, cli):
    exported = cli("ratings", "export", "--anonymous")[1]
    rows = pd.read_csv(io.StringIO(exported))
    first_rows = rows.drop_duplicates("rater")
    assert list(first_rows["rater"]) == [f"rater {n}" for n in range(1, 9)]
    assert sorted(first_rows["seconds"]) == list(range(8)) != list(first_rows["seconds"])
    assert set(rows.groupby("rater")["seconds"].nunique()) == {1}
    assert rows["answered_at"].isna().all()
    assert cli("ratings", "export", "--anonymous")[1] == exported


def test_the_anonymous_export_is_the_same_whatever_the_raters_are_called(tmp_path):
    """So nobody can test a guess at an ID by working out the order that it would have got."""
    exports = []
    for names in (["ann", "bob"], ["zoe", "5f3a"]):
        database = open_file(tmp_path / names[0])
        study = in_context(database, 8, items=5)
        answer_as(database, study, names)
        exports.append(read_records(database, study).export(anonymous=True))
    pd.testing.assert_frame_equal(*exports)


def test_the_ratings_of_try_it_are_made_anonymous_too(database, cli):
    tryouts.rate(database, "secret-cookie", "red herring", 1)
    exported = cli("ratings", "export", "--try-it", "--anonymous")[1]
    assert exported.splitlines()[1] == "rater 1,red herring,1.0,,False"
