"""Files that are imported one after another behave as one file."""

import pytest

from cap_core.study.records import read_records
from cap_core.study.studies import get_study


@pytest.fixture
def load(database, cli, tmp_path):
    def run(*rows, header="rater,phrase,rating", options=()):
        (tmp_path / "r.csv").write_text("\n".join([header, *rows]))
        said = cli("ratings", "import", tmp_path / "r.csv", *options)[2]
        return said, read_records(database, get_study(database, None))

    return run


def test_a_near_spelling_of_an_earlier_file_is_refused(load, cli):
    load("Kim,red herring,1")
    for row, problem in (("kim,tall tree,3", "'Kim'"), ("Al,Red herring,3", "'red herring'")):
        said, records = load("Bo,blue sky,3", row)
        assert f"is nearly the {problem}" in said
        assert (len(records.export()), len(records.phrases), len(records.raters)) == (1, 1, 1)
    cli("study", "erase", "Kim", "--yes")
    assert set(load("kim,tall tree,3")[1].export()["rater"]) == {"kim"}


def test_an_underscore_in_another_file_is_the_same_phrase(load):
    load("a,red herring,1")
    said, records = load("b,red_herring,2")
    assert "'red_herring' joined the study's 'red herring'" in said
    assert list(records.export()["phrase"]) == ["red herring"] * 2
    assert "already has another rating" in load("a,red_herring,3")[0]


def test_an_exclusion_holds_whichever_file_or_command_made_it(load, cli):
    load("a,red herring,1", "b,red herring,1", "c,red herring,1")
    cli("study", "exclude", "a")
    rows = ("a,tall tree,3,false", "b,tall tree,3,true", "c,tall tree,3,false")
    said, records = load(*rows, header="rater,phrase,rating,excluded")
    assert "not counted: 'a', 'b'" in said
    assert list(records.dataset().ratings["rater"]) == ["c", "c"]


def test_columns_give_the_roles(load, database, cli, tmp_path):
    options = ["--columns", "rater=who,phrase=what,rating=how"]
    _, records = load("2,a,red herring", header="how,who,what", options=options)
    assert records.export()[["rater", "phrase", "rating"]].values.tolist() == [
        ["a", "red herring", 2]
    ]
    cli("study", "create", "own", "--phrases", tmp_path / "r.csv", "--columns", "phrase=what")
    assert list(read_records(database, get_study(database, "own")).phrases["left"]) == ["red"]
    assert "--phrases" in cli("study", "create", "other", "--columns", "phrase=what")[2]
