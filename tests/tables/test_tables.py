"""Tables in every format give what was written, or say why not, all the way into the database."""

import codecs
import csv
import io
import json
import math
import sys
import unicodedata
import zlib
from contextlib import suppress
from itertools import count

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import row, workbook

from cap_core import CapError
from cap_core.base.text_files import composed
from cap_core.corpora.own_items import read_items
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import read_ratings
from cap_core.ratings.matching import match_idioms
from cap_core.ratings.phrase_sets import read_phrases
from cap_core.study.importing import import_ratings
from cap_core.study.storage.database import open_database
from cap_core.tables.exports import original, to_csv
from cap_core.tables.reading import TableFile, read_table

_NAMES = count()


def file(data):
    return TableFile("f", data if isinstance(data, bytes) else data.encode())


def delimited(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding, "backslashreplace")


def json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], cells, strict=True))) + "\n" for cells in rows[1:])


WRITERS = st.sampled_from(
    [
        delimited,
        lambda rows: delimited([["Title"], [], *rows], ";", "utf-8-sig"),
        lambda rows: delimited(rows, "\t", "utf-16"),
        json_lines,
        lambda rows: workbook("".join(row(*cells) for cells in rows)),
    ]
)
CELL = st.text('a1 ,;|"\t\n\\=é中🙂{[&\x85\u2028', max_size=6)
AWKWARD = st.sampled_from(
    [
        *("", "1", "2", "0", "-1e99", "1e99", "1e999", "9" * 40, "nan", "inf", "1,5", "1.200", "٢"),
        *("a", "A", "a b", "b", "\0", "\ud800", "'", "' =", "x" * 301, "yes", "no sense", "mean"),
        *("0:1", "1|2", "[[0, 1]]", "[[]]", "[null]", "[" * 2000, '["\\ud800"]', "(X a)"),
    ]
)


@st.composite
def tables(draw, sound, optional):
    """Sound rows under a sound header, with further columns and a few cells spoilt."""
    header = [*sound, *draw(st.lists(st.sampled_from(optional), max_size=3, unique=True))]
    cells = [*sound.values(), *[""] * len(header)][: len(header)]
    rows = [list(cells) for _ in range(draw(st.integers(1, 3)))]
    for _ in range(draw(st.integers(1, 3))):
        draw(st.sampled_from(rows))[-draw(st.integers(1, len(header)))] = draw(AWKWARD)
    return file(draw(st.sampled_from([delimited, json_lines]))([header, *rows]))


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAP_DATABASE_URL", f"sqlite:///{tmp_path_factory.mktemp('ratings') / 'db'}")
        opened = open_database()
    yield opened
    opened.engine.dispose()


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), WRITERS)
def test_every_format_gives_the_cells_that_were_written(rows, write):
    table = read_table(file(write([("left", "right"), *rows])), ["left", "right"])
    stripped = [[cell.strip() for cell in cells] for cells in rows]
    assert [cells for _, cells in table.rows] == list(filter(any, stripped))


@given(WRITERS, st.lists(st.tuples(st.integers(0, 1200), st.binary(max_size=3)), max_size=3))
def test_damaged_bytes_are_read_or_refused(write, edits):
    data = file(write([("prompt", "target", "phrase"), ('a "b"', "c", "d e")])).data
    for at, other in edits:
        at %= len(data)
        data = data[:at] + other + data[at + 1 :]
    for read in (read_items, read_phrases):
        with suppress(CapError):
            read(file(data))


@given(tables({"prompt": "a b", "target": "c", "spans": ""}, ["tags", "tag", "parse"]))
def test_items_are_text_with_spans_inside_it(table):
    with suppress(CapError):
        for item in read_items(table, ["spans"]):
            assert "".join([item.prompt, item.target, *item.tags]).encode()
            assert all(0 <= start < end <= len(item.prompt) for start, end in item.spans)


OPTIONAL = ["occurrence", "frequency", "seconds", "idiom", "left", "no_sense", "left_rating"]
LAYOUTS = [
    {"rater": "r", "phrase": "a b", "rating": "2"},
    {"phrase": "a b", "r": "2"},
    {"rater": "r", "a b": "2"},
]


@given(st.one_of(tables(layout, OPTIONAL) for layout in LAYOUTS))
def test_ratings_that_are_read_can_be_stored(database, table):
    with suppress(CapError):
        assert not read_phrases(table)["frequency"].abs().eq(math.inf).any()
    try:
        read = read_ratings(table, Scale())
    except CapError as error:
        assert str(error).encode()
        return
    name = f"study {next(_NAMES)}"
    assert import_ratings(database, read, name)[1] == len(read.answers)
    assert import_ratings(database, read, name)[1] == 0


# Of three raters, one could equal the mean of the others, and would be asked about.
PAIRS = st.tuples(st.sampled_from("ab"), st.sampled_from(["p q", "q-r", "r s"]))


@given(st.dictionaries(PAIRS, st.sampled_from("123"), min_size=1), WRITERS)
def test_every_layout_gives_the_same_ratings(rated, write):
    raters, phrases = ["a", "b", "c"], ["p q", "q-r", "r s", "unrated"]
    for rows in (
        [
            ("rater", "phrase", "rating"),
            *((r, p, rated.get((r, p), "")) for r in raters for p in phrases),
        ],
        [("rater", *phrases), *((r, *(rated.get((r, p), "") for p in phrases)) for r in raters)],
        [("phrase", *raters), *((p, *(rated.get((r, p), "") for r in raters)) for p in phrases)],
    ):
        read = read_ratings(file(write(rows)), Scale())
        assert list(read.phrases) == [(phrase, 1) for phrase in phrases]
        assert {(r, p): f"{a.values[0]:g}" for (r, (p, _)), a in read.answers.items()} == rated


@given(st.text("'=+-@ a,\"\r\n\t", min_size=1, max_size=5))
def test_exported_text_is_one_inert_cell(text):
    written = to_csv(pd.DataFrame({text: [text], "number": [-0.42]}))
    rows = list(csv.reader(io.StringIO(written, newline="")))
    assert [(original(cell), other) for cell, other in rows] == [(text, "number"), (text, "-0.42")]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell, _ in rows)


@given(st.lists(st.integers(1, 12), min_size=3, max_size=14), st.integers(1, 3))
def test_matches_are_the_nearest_that_are_left(tmp_path_factory, counts, n_matches):
    entries = {f"p{n}": value for n, value in enumerate(counts)}
    path = tmp_path_factory.getbasetemp() / "counts.csv"
    rows = [(phrase, "N", value) for phrase, value in entries.items()]
    path.write_bytes(delimited([("phrase", "pattern", "count"), *rows]))
    idioms, expected = {idiom: entries.pop(idiom) for idiom in ("p0", "p1")}, []
    for idiom, value in idioms.items():
        nearest = sorted(
            (abs(math.log(other / value)), zlib.crc32(phrase.encode()), phrase)
            for phrase, other in entries.items()
        )
        expected += [(idiom, value), *((p, entries.pop(p)) for *_, p in nearest[:n_matches])]
    found = match_idioms(list(idioms), [path], n_matches)[0]
    assert list(found["frequency"]) == [value for _, value in expected]
    assert found["phrase"].is_unique


@given(st.text("ae\u0301\u0316\u1100\u1161🙂 ", max_size=30))
def test_accents_are_composed_as_unicode_says(text):
    assert composed(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('<c t="str"><f>IF(A1="","",A1)</f><v></v></c>', ""),
        ('<c t="str"><f>A1</f><v>x</v></c>', "x"),
        ('<c><f t="array" ref="B2">A1:A2</f></c>', "=A1:A2"),
        ("one_x000D_\ntwo", "one\ntwo"),
    ],
)
def test_a_workbook_cell_reads_as_excel_shows_it(cell, text):
    table = read_table(file(workbook(row("a", "b") + row("first", cell))), ["a"])
    assert list(table.rows) == [(2, ["first", text])]


def test_a_cell_that_is_merged_down_a_column_fills_its_rows():
    rows = row("group", "phrase") + row("idiom", "a") + row("<c/>", "b") + row("<c/>", "c")
    table = read_table(file(workbook(rows, merged=["A2:A3"])), ["phrase"])
    assert [cells for _, cells in table.rows] == [["idiom", "a"], ["idiom", "b"], ["", "c"]]


def test_every_key_of_a_wide_json_line_is_read():
    line = json.dumps({"phrase": "a b"} | {f"rater {n}": 1 for n in range(150)})
    assert len(read_ratings(file(line), Scale()).answers) == 150


def test_a_decimal_point_stays_one_beside_decimal_commas():
    phrases = read_phrases(file("phrase;frequency\na;4,5\nb;2.5\nc;1.200,5\nd;0.125"))
    assert list(phrases["frequency"]) == [4.5, 2.5, 1200.5, 0.125]


LONG = "rater,phrase,rating,occurrence\na,b,1,1\n"
LINE = '{"rater": "a", "phrase": "b", "rating": 1}\n{"rater": "c", "phrase": "b", "rating": %s}'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *((f"{LONG}a,b,1,{n}", f"row 3: the occurrence is {n}") for n in ("-1e99", "0", "1.5")),
        (f"{LONG}c,B,1,", "the phrase 'B' is nearly the 'b'"),
        (LINE % "[2]", "row 2: rating is a list or an object"),
        (LINE % "Infinity", "row 2: the rating 'Infinity' is not a number"),
        (LINE % '1, "Rating": 2', "row 2: two keys are named rating"),
        (codecs.BOM_UTF8 + f"\n{LONG}é,b,1,1\n".encode() + b"\xe9,b,1,1", "Save it in UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused(data, message):
    with pytest.raises(CapError, match=message):
        read_ratings(file(data), Scale())


def test_a_span_that_overlaps_itself_is_ambiguous():
    with pytest.raises(CapError, match="in the prompt 2 times"):
        read_items(file("prompt,target,spans\nha ha ha,b,ha ha"), ["spans"])


@pytest.mark.parametrize("column", ["tags", "spans"])
def test_nesting_near_pythons_own_limit_is_no_crash(column):
    for depth in range(sys.getrecursionlimit() - 150, sys.getrecursionlimit()):
        nested = "[" * depth + "]" * depth
        for value in (f"[[{nested}, 1]]", f'"[[{nested}, 1]]"'):
            with suppress(CapError):
                read_items(file(f'{{"prompt": "a", "target": "b", "{column}": {value}}}'), [column])


@pytest.mark.parametrize("total", ["9" * 400, "-5"], ids=["huge", "negative"])
def test_an_ngram_count_must_be_one(tmp_path, total):
    (tmp_path / "arcs").write_text(f"a\ta/N/d/0\t3\nb\tb/N/d/0\t{total}\n", encoding="utf-8")
    with pytest.raises(CapError, match="arcs, line 2"):
        match_idioms(["a"], [tmp_path / "arcs"])
