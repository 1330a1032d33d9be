import csv
import io
from itertools import count

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.composition.stored_scores import pairs_of
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import read_ratings
from cap_core.ratings.phrase_sets import read_phrases, starter_set, with_splits
from cap_core.tables.exports import original, to_csv
from cap_core.tables.reading import TableFile

CLEAN = "rater,phrase,rating\na,red tape,1\na,café table,3\nb,red tape,2\n"
EXPECTED = {("a", "red tape"): 1, ("a", "café table"): 3, ("b", "red tape"): 2}


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def read(data):
    file = TableFile("f", data if isinstance(data, bytes) else data.encode())
    answers = read_ratings(file, Scale()).answers
    return {(rater, item[0]): answer.values[0] for (rater, item), answer in answers.items()}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("2", "2,0"),
        CLEAN.replace(",", "\t").replace("2", "2.0").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        "Pilot, May\n\n" + CLEAN.replace("phrase", "Phrase ").replace("\n", "\n,,\n"),
        CLEAN + "b,café table,NA\na,red tape,1\n",
        "Phrase,a,b,mean\nred tape,1,2,1.5\ncafé table,3,,3\n",
        "phrase,a,b,status\nred\u00a0tape,1,2,checked\ncafé table,3,,\n",
        "rater,red tape,café table\na,1,3\nb,2,\nMean rating,1.5,3\nSD,0.7,0\n",
        "rater;red tape;café table\na;1;3\nb;2;\n",
        ",red tape,café table\na,1.0,3.0\nb,2.0,\n",
        workbook([["Notes"]], [["Pilot"], [], *csv.reader(io.StringIO(CLEAN))]),
        workbook([["phrase", "a", "b"], ["red tape", 1.0, 2], ["café table", 3]]),
    ],
    ids=count(),  # not by content: a workbook holds the time, and workers must agree on the ids
)
def test_tables_as_people_save_them(data):
    assert read(data) == EXPECTED


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no header row"),
        ("rater,phrase,rating\n", "no ratings"),
        ("rater,phrase,rating\na,b,\n", "no ratings"),
        ("rater,phrase,score\na,b,1\n", "no column rating"),
        ("participant,phrase,score\n1,a,2\n2,a,3\n", "no column rating"),
        ("phrase,rating\nb,1\n", "no column rater"),
        (CLEAN + "b,red tape,3\n", "row 5: 'b' gave 'red tape' another rating in row 4"),
        (CLEAN + "b,x,high\n", "row 5: the rating 'high' is not a number"),
        (CLEAN + "B,x,1\n", "row 5: the rater 'B' is nearly the 'b' of row 4"),
        (CLEAN + "c,Red  tape,1\n", "the phrase 'Red  tape' is nearly"),
        (CLEAN + "b,x,inf\n", "not a number"),
        (CLEAN + ",x,1\n", "row 5: the rater is empty"),
        (CLEAN + f"b,{'x' * 301},1\n", "limit of 300 characters"),
        ("phrase,left,right,a\nred tape,red,rope,1\n", "do not make up the phrase"),
        (workbook([["rater"]])[:-40], "damaged workbook"),
    ],
    ids=count(),
)
def test_what_cannot_be_read_says_why(data, message):
    with pytest.raises(CapError, match=message):
        read(data)


@given(st.text("'=+-@ a", max_size=5))
def test_the_apostrophe_comes_off_again(text):
    [row] = rows_of(to_csv(pd.DataFrame({"a": [text], "b": [1]})))
    assert original(row["a"]) == text


def test_a_formula_that_was_never_computed_reads_as_typed():
    assert read(workbook([["rater", "phrase", "rating"], [7, "=1+1", 2]])) == {("7", "=1+1"): 2}


def test_missing_children_come_from_the_parser(parser):
    text = (
        "phrase;left;frequency\nred tape;;1,200\nkick the bucket;;7\nthe old man sleeps;;\nword;;\n"
    )
    text += "a b c;a b;\nred tape;;\n"
    phrases = with_splits(read_phrases(TableFile("f", text.encode())), lambda: parser)
    assert list(phrases["left"].fillna("") + "|" + phrases["right"].fillna("")) == [
        "red|tape",
        "kick|the bucket",
        "the old man|sleeps",
        "|",
        "a b|c",
    ]
    assert list(phrases["frequency"][:2]) == [1200, 7]


def test_a_point_in_a_frequency_is_decimal_unless_that_is_in_doubt():
    logs = read_phrases(TableFile("f", b"phrase;frequency\na b;2.398\nc d;4"))
    assert list(logs["frequency"]) == [2.398, 4]
    commas = read_phrases(TableFile("f", b"phrase;frequency\na b;3,125\nc d;4,5"))
    assert list(commas["frequency"]) == [3.125, 4.5]
    with pytest.raises(CapError, match=r"row 2: the point in the frequency 1\.200"):
        read_phrases(TableFile("f", b"phrase;frequency\na b;1.200\nc d;31"))


def test_initials_are_a_rater_and_a_compound_is_not_scored_as_two_words():
    assert read("phrase,SD\na b,1") == {("SD", "a b"): 1}
    phrases = read_phrases(TableFile("f", b"phrase,left\nblackbird,black\nblack bird,black"))
    assert list(pairs_of(phrases).index) == [1]


def test_the_starter_set_has_matched_groups_and_no_ratings():
    starter = starter_set()
    assert (len(starter.phrases), len(starter.ratings)) == (80, 0)
    for idiom, group in starter.phrases.groupby("idiom"):
        assert (group["phrase"] == idiom).sum() == 1
        assert group["phrase"].str.count(" ").nunique() == 1


def test_occurrences_that_are_all_zero_say_nothing():
    file = TableFile("r.csv", b"rater,phrase,rating,occurrence\na,red tape,1,0\nb,red tape,2,0\n")
    assert list(read_ratings(file, Scale(1, 3)).phrases) == [("red tape", 1)]
