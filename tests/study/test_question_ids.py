"""A question may be named like anything else that the program names. Its raters are simulated."""

import io
import json
import zipfile

import pandas as pd
import pytest
from rating import in_context, rate

from cap_core import CapError
from cap_core.study.bundle import bundle
from cap_core.study.rater_items import Response
from cap_core.study.records import read_records
from cap_core.study.storage import schema
from cap_core.study.storage.database import open_file
from cap_core.study.studies import get_study, list_studies

CLASHING = [
    *("self", "cls", "index", "columns", "copy", "model_config", "number", "text", "name"),
    *("level", "question", "about", "alpha", "alpha_ci_low", "split_half", "last_seen"),
    *("rating_sd", "rating_n", "rating_mean", "rating_mean_ci_low", "other_score"),
]
MAIN = {"text": "Literal?", "low": 0}


def scale(id):
    return {"id": id, "text": f"How {id}?"}


def files_of(records):
    with zipfile.ZipFile(io.BytesIO(bundle(records))) as archive:
        return {n: pd.read_csv(archive.open(n)) for n in archive.namelist() if n.endswith("csv")}


def collect(database, study):
    """Two raters give the main rating 0, and every other question 4."""

    def respond(item):
        return Response(**{slot.column: 4 for slot in item.slots} | {"rating": 0})

    for name in "ab":
        rate(database, study, name, respond=respond)
    return read_records(database, study)


@pytest.fixture
def database(tmp_path):
    return open_file(tmp_path / "ratings")


def test_each_column_keeps_its_own_answers_and_meaning(database):
    questions = [MAIN, *map(scale, CLASHING)]
    records = collect(database, in_context(database, 1, questions=questions, repeat_phrases=True))
    assert records.overview()["n_ratings"] == 6
    assert list(records.rater_table()["checks_seen"]) == [2, 2]
    files = files_of(records)
    meanings = files["codebook.csv"].set_index(["file", "column"])["meaning"]
    for id in CLASHING:
        assert set(files["ratings.csv"][id]) == set(files["means.csv"][f"{id}_mean"]) == {4}
        assert meanings["ratings.csv", id] == f"“How {id}?” From 1 to 5."
    assert set(files["means.csv"]["rating_sd"]) == set(files["means.csv"]["rating_mean"]) == {0}
    assert meanings["means.csv", "rating_sd"] == "The standard deviation of rating."
    assert not meanings["reliability.csv"].str.contains("“How").any()


@pytest.mark.parametrize("id", ["study_design", "seconds", "n_answers", "rating_word_1"])
def test_a_name_that_the_export_needs_is_refused_before_storing(database, id):
    with pytest.raises(CapError, match=f"cannot be called '{id}'"):
        in_context(database, 1, questions=[MAIN, scale(id)])
    assert list_studies(database) == []


def test_a_design_that_was_stored_with_the_name_study_design_goes_on(database):
    design = in_context(database, 1, questions=[MAIN, scale("stand_in")]).design.model_dump_json()
    with database.write() as connection:
        renamed = json.loads(design.replace("stand_in", "study_design"))
        connection.execute(schema.studies.update().values(design=renamed))
    records = collect(database, get_study(database, None))
    assert set(files_of(records)["ratings.csv"]["study_design"]) == {4}
