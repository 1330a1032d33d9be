"""An import can be undone, and our own export comes back whole."""

import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rating import rate
from survey_files import jspsych, read

from cap_core.study.import_log import list_imports, undo_import
from cap_core.study.importing import import_ratings
from cap_core.study.rater_items import Response
from cap_core.study.records import read_records
from cap_core.study.studies import change_study, create_study, get_study, list_studies

HEADER = "rater,phrase,rating,excluded\n"


@pytest.fixture
def load(cli, tmp_path):
    def run(text, *options, name="r.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return cli("ratings", "import", tmp_path / name, *options)[2]

    return run


def contents(database):
    """All that imports can change in the only study."""
    if not list_studies(database):
        return None
    records = read_records(database, get_study(database, None))
    return (
        set(records.export()[["rater", "phrase", "rating"]].itertuples(index=False)),
        set(records.raters[["name", "excluded"]].itertuples(index=False)),
        set(records.phrases["phrase"]),
        records.study.design.main.level,
    )


FILES = st.tuples(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("pqr")), min_size=1, max_size=3),
    st.sampled_from(["", "a"]),  # whom it excludes
    st.sampled_from(["", "c,unrated,,\n"]),
    st.sampled_from([None, "interval", "ordinal"]),
)


@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(FILES, min_size=2, max_size=3), st.integers(0, 2))
def test_undoing_an_import_is_as_if_it_had_not_been_made(new_database, files, which):
    def imported(files):
        database, numbers = new_database(), []
        for at, (pairs, excluded, unrated, level) in files:
            rows = "".join(f"{r},{p},{1 + (r < 'b')},{r == excluded}\n" for r, p in pairs)
            import_ratings(database, read(f"{HEADER}{rows}{unrated}only {at},p,1,"), None, level)
            numbers.append(list_imports(database)[-1].number)
        return database, numbers

    files, which = list(enumerate(files)), which % len(files)
    database, numbers = imported(files)
    undo_import(database, numbers[which])
    assert contents(database) == contents(imported(files[:which] + files[which + 1 :])[0])


def test_the_commands_list_and_undo_imports(database, cli, load):
    load(HEADER + "a,red tape,1,\nb,red tape,2,", name="first.csv")
    cli("study", "exclude", "a")
    before = contents(database)
    for _ in range(2):
        load(HEADER + "a,red tape,1,true\nc,Moyenne,2,", "--level", "interval", name="wrong.csv")
    listed = pd.read_csv(io.StringIO(cli("ratings", "imports")[1]))
    assert listed[["number", "file", "n_ratings"]].values.tolist() == [
        [1, "first.csv", 2],
        [2, "wrong.csv", 2],
    ]
    status, _, said = cli("ratings", "undo-import")
    assert status == 1
    assert "removes 1 of the 2 ratings that 'wrong.csv' gave" in said
    assert cli("ratings", "undo-import", "--yes")[0] == 0
    assert contents(database) == before
    assert "no import 2" in cli("ratings", "undo-import", 2, "--yes")[2]
    assert "so it is deleted" in cli("ratings", "undo-import", 1, "--yes")[2]
    assert contents(database) is None


def one_persons_trials(*keys):
    return jspsych(*(("html-keyboard-response", f"p {n}", key) for n, key in enumerate(keys)))


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        (one_persons_trials("1", "2"), one_persons_trials("1", "2", "3"), []),
        ("phrase,rating\np 0,1\np 1,2", "phrase,rating\np 0,1\np 2,3", ["--columns", "rater="]),
    ],
    ids=["jsPsych", "table"],
)
def test_two_files_that_name_no_rater_are_not_one_rater(database, load, first, second, options):
    assert "2 were new" in load(first, *options, name="p1/data.csv")
    assert "0 were new" in load(first, *options, name="p1/data.csv")
    assert "--rater NAME" in load(second, *options, name="p2/data.csv")
    load(second, *options, "--rater", "p2", name="p2/data.csv")
    assert sum(phrase == "p 0" for _, phrase, _ in contents(database)[0]) == 2


QUESTIONS = [
    {"id": "known", "kind": "choice", "text": "Known?", "options": ["NA", "=yes"], "skip": "Pass"},
    {"id": "literal", "text": "Literal?", "low": -3, "high": 3, "level": "interval"},
    {"id": "word", "about": "each word", "text": "And {word}?", "low": 0, "labels": {0: "no"}},
    {"id": "gloss", "kind": "text", "text": "Say it otherwise.", "required": False},
]


@pytest.fixture
def designed(database):
    table = pd.DataFrame(
        [("red tape", "Cut the red tape."), ("red tape", "Buy red tape."), ("on ice", "On ice!")],
        columns=["phrase", "sentence"],
    )
    design = {"questions": QUESTIONS, "language": "fr", "examples": [], "practice": []}
    design |= {"checks": 1, "repeat_phrases": True}
    change_study(database, create_study(database, "own", table, **design), "open")
    words = {"word_word_1": 0, "word_word_2": 5}
    answers = {
        "a": Response(known="NA", literal=-3, gloss="-1, “so”\nto say", seconds=1.25, **words),
        "b": Response(known="=yes", literal=2, seconds=7, **words),
        "c": Response(known=None, seconds=2),
    }
    study, checked = get_study(database, "own"), Response(known="NA", seconds=1)
    for name, answer in answers.items():
        rate(
            database, study, name, respond=lambda item, own=answer: own if item.phrase else checked
        )


def test_our_export_of_a_designed_study_imports_whole(designed, new_database, cli, load):
    cli("study", "exclude", "b")
    commands = [("ratings", name) for name in ("export", "reliability", "agreement")]
    before = [cli(*command)[1] for command in commands]
    assert len(pd.read_csv(io.StringIO(before[0]))) == 9
    new_database()
    assert "9 were new" in load(before[0], "--study", "own")
    assert [cli(*command)[1] for command in commands] == before
    assert "0 were new" in load(before[0], "--study", "own")
    assert "other questions" in load(HEADER + "z,red tape,1,", "--scale=-3..3")


@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
def test_an_export_that_was_changed_says_what_is_wrong(designed, cli, load):
    export = pd.read_csv(io.StringIO(cli("ratings", "export")[1]), dtype=str, na_filter=False)

    def said(table, *options):
        return load(table.to_csv(index=False), "--study", "copy", *options)

    assert "has lost the description" in said(export[1:])
    assert "State no scale" in said(export, "--scale", "1-5")
    assert "no answer to the question known" in said(export.assign(known="maybe"))
    assert "rating and literal differ" in said(export.assign(literal="1"))
    assert "further questions, 'known'" in said(
        export.drop(columns="study_design"), "--scale=-3..3"
    )
    assert "9 were new" in said(export[::-1])
    anonymous = cli("ratings", "export", "--anonymous", "--study", "own")[1]
    assert "9 were new" in load(anonymous, "--study", "anonymous")


def test_the_export_of_an_import_keeps_its_scale_and_level(new_database, cli, load):
    new_database()
    load(HEADER + "a,red tape,0.5,\nb,red tape,2,", "--scale", "0.5-2.5", "--level", "interval")
    export = cli("ratings", "export")[1]
    database = new_database()
    load(export)
    assert cli("ratings", "export")[1] == export
    assert contents(database)[3] == "interval"
