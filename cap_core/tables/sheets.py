"""A file as numbered rows of text, within limits. The csv and json modules parse text files."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from cap_core.base.errors import CapError
from cap_core.base.text_files import check_bytes, composed, decode
from cap_core.tables.cells import column_name
from cap_core.tables.workbooks import visible_sheets

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000_000
MAX_CELLS = 50_000_000
"""Empty ones count: a small file can claim a great many, by a wide header or one far cell."""

Row = tuple[int, list[str]]
"""Its number, as a spreadsheet would show it, and its cells."""

_LIST_COLUMNS = ("spans", "tags", "tag")
_LINE = re.compile(r".*\n|.+")
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name
)
_EXPANSION = 4
"""How many times the size limit a workbook may take up once unpacked."""


class Sheet(NamedTuple):
    """One way to see a file as rows: a workbook's sheet, a delimiter's cells or JSON's objects."""

    file: str
    rows: Callable[[int, bool], Iterable[list[str]]]
    """Reads the rows, given the header's number and whether to keep a cell's leading spaces."""
    title: str = ""
    first: int = 1
    """The first row's number. JSON's keys are row 0, and are always its header."""
    faults: Mapping[int, tuple[int, str]] = {}
    """By column, a row and what is wrong there. It matters only if the column is used."""

    def numbered(self, header: int, width: int = 0, spaces: bool = False) -> Iterator[Row]:
        """The rows with their numbers. Towards the limit, each has at least ``width`` cells."""
        n_cells = 0
        for number, cells in enumerate(self.rows(header, spaces), self.first):
            n_cells += max(len(cells), width) if cells else 0
            if number > MAX_ROWS or len(cells) > MAX_COLUMNS or n_cells > MAX_CELLS:
                raise CapError(
                    f"{self.file}, row {number}: a table's limit is {MAX_ROWS:,} rows, "
                    f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Delete its empty rows and "
                    "columns, or split it."
                )
            yield number, cells


def sheets_of(name: str, data: bytes, max_bytes: int) -> list[Sheet]:
    """A workbook's visible sheets, JSON's objects, or text as each delimiter would split it."""
    check_bytes(name, len(data), max_bytes)
    if data.startswith(b"PK\x03\x04") and b"xl/workbook" in data:
        sheets = visible_sheets(name, data, _EXPANSION * max_bytes)
        return [Sheet(name, partial(_sheet_rows, read), title) for title, read in sheets.items()]
    text = decode(data, name, max_bytes)
    if fenced := re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.S):  # pasted from Markdown
        text = fenced[1]
    if re.match(r'\s*(\{|\[\s*\{\s*")', text) or name.lower().endswith(".jsonl"):
        return [_json_sheet(name, text)]
    return [Sheet(name, partial(_delimited, name, text, delimiter)) for delimiter in ",\t;|"]


def _sheet_rows(read: Callable[[], Iterator[list[str]]], *_: object) -> Iterator[list[str]]:
    return read()


def _lines(text: str) -> Iterator[str]:
    return map(re.Match.group, _LINE.finditer(text))


def _delimited(
    name: str, text: str, delimiter: str, header: int, keep_spaces: bool
) -> Iterator[list[str]]:
    """The rows of CSV-like text. Quotes are checked only below the header, as a title may hold one.

    Spaces after a delimiter are skipped, so that a quote after them still opens a quoted cell. To
    keep them, the text is also read without skipping, and that reading is used where the two agree.
    """
    reader = partial(csv.reader, _lines(text), delimiter=delimiter, skipinitialspace=True)
    rows = chain(islice(reader(), header), reader(strict=True))
    spaced_rows = csv.reader(_lines(text), delimiter=delimiter)
    number = 0
    try:
        for number, cells in enumerate(rows, 1):
            spaced = next(spaced_rows, cells) if keep_spaces else cells
            if number == header and spaced != cells:  # typed with a space after each delimiter
                keep_spaces = False
            if keep_spaces and list(map(str.strip, spaced)) == list(map(str.strip, cells)):
                yield spaced
            else:
                yield cells
    except csv.Error as error:
        problem = str(error)
        if "limit" in problem:
            problem = f"a cell is over the limit of {csv.field_size_limit():,} characters"
        raise CapError(
            f"{name}, row {number + 1} cannot be read ({problem}). Check that its quotes are "
            'closed, and that a quote in a quoted cell is doubled ("").'
        ) from None


def _json_sheet(name: str, text: str) -> Sheet:
    """From an array of objects, or from one a line. Numbers stay as they were written."""
    header: list[str] = []
    places: dict[str, int] = {}
    faults: dict[int, tuple[int, str]] = {}
    rows: list[dict[int, str]] = []
    try:
        for record in _json_records(text):
            row: dict[int, str] = {}
            for key, value in record.items():
                column = column_name(key)
                if column not in places:
                    places[column] = len(header)
                    header.append(key)
                place = places[column]
                if fault := _json_fault(column, value, is_repeated=place in row):
                    faults.setdefault(place, (len(rows) + 1, fault))
                row[place] = _json_cell(value)
            rows.append(row)
    except (ValueError, AttributeError, RecursionError) as error:
        problem = "nested too deeply" if type(error) is RecursionError else "not a JSON object"
        number = len(rows) + getattr(error, "lineno", 1)
        raise CapError(
            f"{name}, row {number} is {problem}. Write one flat object a line, or an array of them."
        ) from None

    def cells(*_: object) -> Iterator[list[str]]:
        yield list(header)
        for row in rows:
            yield [row.get(place, "") for place in range(len(header))] if row else []

    return Sheet(name, cells, first=0, faults=faults)


def _json_records(text: str) -> Iterable[Any]:
    if text.lstrip().startswith("["):
        return list(_JSON.decode(text))
    return (_JSON.decode(line.strip() or "{}") for line in _lines(text))


def _json_fault(column: str, value: object, is_repeated: bool) -> str | None:
    if isinstance(value, dict) or (isinstance(value, list) and column not in _LIST_COLUMNS):
        return f"{column} is a list or an object. Give one value."
    return f"two keys are named {column}. Rename one." if is_repeated else None


def _json_cell(value: object) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return "" if value is None else composed(str(value))
