import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.corpora.own_items import read_items
from cap_core.tables.reading import TableFile

CLEAN = 'prompt,target\n"café, noir is a """,null\nOne and one make,2\n'
EXPECTED = [('café, noir is a "', "null"), ("One and one make", "2")]


def read(folder, data):
    (folder / "items.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return [(item.prompt, item.target) for item in read_items(TableFile.at(folder / "items.csv"))]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("é", "e\u0301"),
        'My "items\n\n' + CLEAN + ",\n\n",
        'sep=;\nNote; Target ;Prompt \nx;null;café, noir is a "\n;2; One and one make \n',
        'prompt\ttarget\ncafé, noir is a "\tnull\nOne and one make\t2',
        '{"prompt": "café, noir is a \\"", "target": "null"}\n\n'
        '{"Prompt": "One and one make", "target": 2}\n',
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    assert read(tmp_path, data) == EXPECTED


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no header row"),
        ("text,answer\na,b\n", "prompt and target"),
        ("prompt,target\n", "no items"),
        ("prompt,target\na,b\nc,\n", "row 3: The target is empty"),
        ("title\nprompt,target\na, or b,c\n", "row 3 has more cells"),
        ('prompt,target\n"a,b\nc,d\n', "row 2 cannot be read"),
        ("prompt,target,target\na,b,c\n", "two columns named target"),
        ('{"prompt": "a"}', "prompt and target"),
        (b"PK\x03\x04\x14\x00", "an archive.*as CSV"),
        (b"\x00\x01", "not text"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, data, message):
    with pytest.raises(CapError, match=message):
        read(tmp_path, data)


CELL = st.text('ab ,;"\t\n=é', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), delimiter=st.sampled_from(",;\t")
)
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("prompt", "target"), *rows])
    assert read(tmp_path_factory.getbasetemp(), text.getvalue()) == rows
