"""A layout is read when its header settles it. Otherwise the refusal's own flag reads it."""

import io
import json
import random
import shlex
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import row, workbook

from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.base.text_files import decode
from cap_core.ratings import files, layouts
from cap_core.ratings.dataset import Dataset, Scale
from cap_core.ratings.files import read_ratings
from cap_core.ratings.matching import read_idioms
from cap_core.ratings.phrase_sets import read_phrases, starter_set, with_splits
from cap_core.tables.exports import original, to_csv
from cap_core.tables.reading import TableFile, read_table
from cap_core.tables.roles import parse_columns, write_columns

HERRING = "red herring"
ONE = {("a", HERRING): 1}
TWO = {("a", HERRING): 1, ("b", HERRING): 3}


def file(text, columns=None):
    return TableFile("f", text.replace(" / ", "\n").encode(), columns=columns)


def heard(read, *arguments):
    with listening() as notices:
        result = read(*arguments)
    return result, " ".join(told.text for told in notices if told.is_warning)


def ratings(text, columns=None):
    answers = read_ratings(file(text, columns), Scale()).answers
    return {(rater, item[0]): answer.values[0] for (rater, item), answer in answers.items()}


def flag_in(message):
    return shlex.split(str(message).rpartition("--columns ")[2])[0]


@pytest.mark.parametrize(
    ("text", "expected", "left_out"),
    [
        (",participant,red herring / 0,a,1", ONE, "'#1'"),
        ("Unnamed: 0,rater,red herring / 0,a,1", ONE, "'Unnamed: 0'"),
        ("rater,red herring,comment / a,1,easy", ONE, "'comment'"),
        ("phrase,a,b / red herring,1,3 / Mean,1,3", TWO, "'Mean'"),
        ("phrase,a,b / red herring,1,3 / Total:,1,3", TWO, "'Total:'"),
        ("phrase,a,b,meanRating,nRaters / red herring,1,3,2,2", TWO, "'meanRating', 'nRaters'"),
        ("phrase,a,b,M,SD / red herring,1,3,2,1", TWO, "'M', 'SD'"),
        ("rater,phrase,rating / a,red herring,1 / a,red herring,1", ONE, "once (1): 'a: red h"),
        ("rater,phrase,rating,seconds / a,red herring,1,2 min", ONE, "'2 min'"),
    ],
)
def test_what_is_left_out_is_named(text, expected, left_out):
    with listening() as notices:
        assert ratings(text) == expected
    assert any(left_out in told.text for told in notices)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rater,mean streak,total recall / a,1,2", {("a", "mean streak"), ("a", "total recall")}),
        ("phrase,Max,N / golden mean,1,2", {("Max", "golden mean"), ("N", "golden mean")}),
        ("rater,start date / R_2aAvg7,1", {("R_2aAvg7", "start date")}),
        (",subject matter / 0,1", {("0", "subject matter")}),
    ],
)
def test_phrases_and_names_that_only_resemble_statistics_stay(text, expected):
    found, warnings = heard(ratings, text)
    assert (set(found), warnings) == (expected, "")


@pytest.mark.parametrize(
    ("text", "problem", "expected"),
    [
        ("subject,item,response / a,red herring,1", "a row for each rating", ONE),
        ("rater,idiom,score / a,red herring,1", "lacks the columns phrase and rating", ONE),
        ("phrase,mean / red herring,1.5", "means", {("mean", HERRING): 1.5}),
        ("phrase,rating / red herring,1.5", "means", {("rating", HERRING): 1.5}),
        ("compound,score,sd / red herring,1.5,1", "means", {("score", HERRING): 1.5}),
        ("rater,phrase,rating,Context / a,red herring,1,It was one.", "no column sentence", ONE),
    ],
)
def test_a_column_with_another_name_for_a_role_is_proposed(text, problem, expected):
    with pytest.raises(CapError, match=f"{problem}.*If so") as refused:
        ratings(text)
    assert heard(ratings, text, flag_in(refused.value))[0] == expected


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        (
            "compound,constituent,anonymous_annotator_id,rating / red herring,red,a,1",
            "rater=anonymous_annotator_id,phrase=compound,ignore=constituent",
            ONE,
        ),
        ("id,red herring / 1,3", "rater=id", {("1", HERRING): 3}),
        (",name,red herring / 0,a,1", "rater=name", ONE),
        (",a,b / red herring,1,3", "phrase=#1", TWO),
        ("Pilot / idiom;a;b / red herring;1;3", "phrase=idiom", TWO),
        ("wer,phrase,wie / a,red herring,1 / b,red herring,3", "rater=wer,rating=wie", TWO),
        (
            "subject,judge,item,score / x,a,red herring,1",
            "rater=judge,phrase=item,rating=score",
            ONE,
        ),
        ("rater,phrase,rating,rating / a,red herring,1,2", "rating=#3", ONE),
    ],
)
def test_otherwise_the_roles_and_columns_are_listed_with_no_proposal(text, columns, expected):
    with pytest.raises(CapError, match=r"has the columns .*=NAME") as refused:
        ratings(text)
    assert "Perhaps" not in str(refused.value)
    assert heard(ratings, text, columns)[0] == expected


def test_part_of_a_name_proposes_nothing():
    with pytest.raises(CapError, match="--columns prompt=NAME,target=NAME"):
        read_table(file("id,source_sentence,target_sentence / 1,a b,c d"), ["prompt", "target"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Context", "A ruse."),
        ("Satz", "Das war für ihn nur eine Finte."),
        ("例句", "这是red herring吧。"),
    ],
)
def test_a_column_of_sentences_is_never_passed_over(name, text):
    table = f"phrase,{name},mean / red herring,{text},1"
    with pytest.raises(CapError, match="no column sentence") as refused:
        read_phrases(file(table))
    assert list(read_phrases(file(table, flag_in(refused.value)))["sentence"]) == [text]
    assert "sentence" not in read_phrases(file(table, "sentence="))


def test_a_markdown_fence_is_no_phrase_and_a_rater_may_find_no_sense_in_any():
    read = read_ratings(file("```csv / phrase,a / red herring,no sense / ```"), Scale())
    assert (list(read.phrases), list(read.answers)) == ([(HERRING, 1)], [("a", (HERRING, 1))])


def test_a_row_with_no_rater_is_named():
    with pytest.raises(CapError, match="row 2: the rater is empty"):
        ratings("participant,red herring,tall tree / ,1,3 / p2,1,2")


def test_near_spellings_in_one_file_are_refused():
    with pytest.raises(CapError, match="'red_herring' is nearly the 'red herring'"):
        ratings("rater,phrase,rating / a,red herring,1 / b,red_herring,1")


def test_a_grid_says_whom_it_took_as_raters():
    with listening() as notices:
        ratings("phrase,a,b / red herring,1,3")
    assert notices == [("f: columns read: phrase, and as raters 'a', 'b'.", False)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("judge=a", "no role 'judge'. The roles are rater, phrase"),
        ("rater=z", "no columns are named 'z'. Its columns are 'phrase', 'a', 'b'"),
        ("rater=#4", "no columns are named '#4'"),
        ("rater=a,rating=a", "repeats a role or a column"),
        ("a", "Write role=name"),
    ],
)
def test_a_wrong_flag_is_refused(columns, message):
    with pytest.raises(CapError, match=message):
        ratings("phrase,a,b / red herring,1,3", columns)


@given(st.lists(st.text("a,=\"' #", max_size=6).map(str.strip), min_size=1, max_size=3))
def test_any_names_survive_the_flag(names):
    pairs = [("ignore", name) for name in names]
    assert parse_columns(write_columns(pairs)) == pairs


def test_a_chosen_column_takes_the_place_of_one_with_the_roles_name():
    assert ratings("rater,phrase,rating,second / a,red herring,3,1", {"rating": "Second"}) == ONE


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_reads_as_json_lines(indent):
    rows = [{"rater": r, "phrase": p, "rating": n} for (r, p), n in TWO.items()]
    assert ratings(json.dumps(rows, indent=indent)) == TWO


@pytest.mark.parametrize("seconds", ["1,498.5", "1.498,5", "1 498,5"])
def test_seconds_may_have_their_thousands_marked(seconds):
    read = read_ratings(file(f'rater,phrase,rating,seconds / a,b,1,"{seconds}"'), Scale())
    assert [answer.seconds for answer in read.answers.values()] == [1498.5]


def test_an_apostrophe_is_exported_as_it_is_and_older_exports_still_read():
    texts = ["'tis the season", "''", "'s"]
    assert to_csv(pd.DataFrame({"phrase": texts})).splitlines()[1:] == texts
    assert list(map(original, [*texts, "''tis"])) == [*texts, "'tis"]


def test_a_phrase_set_names_its_totals_repeats_and_single_words():
    text = "phrase,frequency / red herring,10 / Red_herring,5 / mean,5 / a b,rare / Total,30"
    phrases, warnings = heard(read_phrases, file(text))
    assert list(phrases["phrase"]) == [HERRING, "mean", "a b"]
    assert all(f"(1): {cell!r}" in warnings for cell in ("Total", "Red_herring", "rare"))
    assert "no model can score (1): 'mean'" in heard(with_splits, phrases, None)[1]


def test_a_hyphenated_phrase_is_not_said_to_be_one_word():
    assert heard(with_splits, read_phrases(file("phrase / well-heeled")), None)[1] == ""


def test_phrases_that_the_english_parser_cannot_split_get_a_warning(parser):
    phrases = read_phrases(file("phrase / die Katze ist nicht auf dem Dach / mit der Tür ins Haus"))
    assert "columns left and right" in heard(with_splits, phrases, lambda: parser)[1]
    english = starter_set().phrases.assign(left=None, right=None)
    assert heard(with_splits, english, lambda: parser)[1] == ""


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("1", "0"), ("yes", "")])
def test_an_idiom_column_of_true_and_false_is_a_flag(tmp_path, yes, no):
    table = file(f"phrase,idiom,a / red herring,{yes},1 / tall tree,{no},3")
    phrases, warnings = heard(read_phrases, table)
    assert list(Dataset("", phrases).is_idiom()) == [True, False]
    assert "read as a flag" in warnings
    rated = heard(read_ratings, table, Scale())[0].phrases
    assert [phrase[3] for phrase in rated.values()] == [HERRING, None]
    (tmp_path / "f").write_bytes(table.data)
    assert read_idioms(tmp_path / "f") == [HERRING]


def test_match_builds_up_one_flag_for_both_of_its_tables(cli, tmp_path):
    (tmp_path / "i.tsv").write_text("kind\tcompound\nNC\tred tape\n")
    (tmp_path / "f.csv").write_text("freq,ngram,pos\n10,red tape,AN\n9,blue pen,AN\n")
    command, more = ["match", tmp_path / "i.tsv", tmp_path / "f.csv", "--matches", 1], []
    for _ in range(2):
        status, _, error = cli(*command, *more)
        assert status == 1
        more = ["--columns", flag_in(error)]
    assert list(pd.read_csv(io.StringIO(cli(*command, *more)[1]))["frequency"]) == [10, 9]


@pytest.mark.parametrize(
    "rows",
    [
        pd.DataFrame({"q": ["a\n"], "target": [" b"]}, index=[7]),
        pd.DataFrame({"q": ["a\n"], "target": [" b"]}).set_index("q"),
        [{"q": "a\n", "target": " b", "other": None}],
        [("a\n", " b")],
    ],
)
def test_a_frame_or_a_list_is_a_table(rows):
    table = read_table(TableFile.of(rows, "prompt=q", ["q", "target"]), ["prompt", "target"])
    roles = ["prompt", "target"]
    assert list(table.records(roles, roles)) == [(1, {"prompt": "a\n", "target": " b"})]


@pytest.mark.parametrize("rows", [7, None, [], pd.DataFrame([[1, 2]], columns=["a", "a"])])
def test_anything_else_is_refused(rows):
    with pytest.raises(CapError, match="table"):
        read_table(TableFile.of(rows), ["a"])


@pytest.mark.parametrize(("header", "target"), [("prompt,target", " b"), ("prompt, target", "b")])
def test_a_space_after_a_comma_counts_unless_the_header_has_one_too(header, target):
    table = read_table(file(f"{header} / a, b"), ["prompt", "target"])
    assert list(table.records(["target"], ["target"])) == [(2, {"target": target})]


def test_valid_utf8_is_never_taken_for_another_encoding():
    draw = random.Random(0)
    for _ in range(300):
        text = "".join(draw.choices("a é€§¶±中я🙂\x01\x1b", k=draw.randint(1, 40)))
        assert decode(text.encode(), "f", 1000) == text
    assert heard(decode, "café".encode("cp1252"), "f", 9) == (
        "café",
        "f was read as Windows-1252. If its letters look wrong, save it in UTF-8.",
    )


def test_too_many_ratings_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(files, "sort_into_groups", None)
    monkeypatch.setattr(layouts, "MAX_RATINGS", 1000)
    with pytest.raises(CapError, match="limit of 1,000 ratings"):
        ratings("rater,phrase,rating\n" + "a,b,1\n" * 1001)


def test_a_workbooks_empty_cells_are_not_held_in_memory():
    def peak(n_rows):
        empty = '<row r="{0}" ht="15" customHeight="1"><c r="A{0}" s="0"/><c r="B{0}"/></row>'
        far = f'<row r="{n_rows}"><c r="B{n_rows}"><v>7</v></c></row>'
        rows = row("a", "b") + "".join(map(empty.format, range(2, n_rows))) + far
        table = TableFile("f", workbook(rows))
        tracemalloc.start()
        try:
            assert list(read_table(table, ["a", "b"]).rows) == [(n_rows, ["", "7"])]
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(3)  # imports openpyxl
    assert peak(60_000) < 10_000_000
