"""A file as numbered rows of text, within limits. The csv, json and openpyxl modules parse it."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from cap_core.base.errors import CapError
from cap_core.base.text_files import check_bytes, composed, decode
from cap_core.tables.cells import column_name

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
# One can go only if the next states its own place.
_EMPTY_CELL = re.compile(rb"<c\b[^<>]*(?:/>|></c>)(?=<c r=|</row>)")
_EMPTY_ROW = re.compile(rb"<row\b[^<>]*(?:/>|></row>)(?=<row r=|</sheetData>)")


class Sheet(NamedTuple):
    """One way to see a file as rows: a workbook's sheet, a delimiter's cells or JSON's objects."""

    file: str
    rows: Callable[[int, bool], Iterable[list[str]]]
    """Given the header's number, and whether the spaces that start a cell matter."""
    title: str = ""
    first: int = 1
    """The first row's number. JSON's keys are row 0, and are always its header."""
    faults: Mapping[int, tuple[int, str]] = {}
    """By column, a row and what is wrong there. It matters only if the column is used."""

    def numbered(self, header: int, width: int = 0, spaces: bool = False) -> Iterator[Row]:
        """Towards the limit, a row counts as at least ``width`` cells."""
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
        return _workbook_sheets(name, data, _EXPANSION * max_bytes)
    text = decode(data, name, max_bytes)
    if fenced := re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.S):  # pasted from Markdown
        text = fenced[1]
    if re.match(r'\s*(\{|\[\s*\{\s*")', text) or name.lower().endswith(".jsonl"):
        return [_json_sheet(name, text)]
    return [Sheet(name, partial(_delimited, name, text, delimiter)) for delimiter in ",\t;|"]


def _lines(text: str) -> Iterator[str]:
    return map(re.Match.group, _LINE.finditer(text))


def _delimited(name: str, text: str, sep: str, header: int, spaces: bool) -> Iterator[list[str]]:
    """Quotes are checked only below the header, as a title may hold a stray one."""
    lines, number = _lines(text), 0
    reader = partial(csv.reader, lines, delimiter=sep, skipinitialspace=True)
    spaced = csv.reader(_lines(text), delimiter=sep)
    try:
        for number, cells in enumerate(chain(islice(reader(), header), reader(strict=True)), 1):
            exact = next(spaced, cells) if spaces else cells
            if number == header and exact != cells:  # typed with a space after each delimiter
                spaces = False
            same = spaces and list(map(str.strip, exact)) == list(map(str.strip, cells))
            yield exact if same else cells
    except csv.Error as error:
        long = f"a cell is over the limit of {csv.field_size_limit():,} characters"
        raise CapError(
            f"{name}, row {number + 1} cannot be read ({long if 'limit' in str(error) else error})."
            ' Check that its quotes are closed, and that a quote in a quoted cell is doubled ("").'
        ) from None


def _json_sheet(name: str, text: str) -> Sheet:
    """From an array of objects, or from one a line. Numbers stay as they were written."""
    header: dict[str, tuple[int, str]] = {}
    faults: dict[int, tuple[int, str]] = {}
    rows: list[dict[int, str]] = []
    try:
        each = (_JSON.decode(line.strip() or "{}") for line in _lines(text))
        for record in _JSON.decode(text) if text.lstrip()[:1] == "[" else each:
            row: dict[int, str] = {}
            for typed, value in record.items():
                key = column_name(typed)
                place, _ = header.setdefault(key, (len(header), typed))
                fault = place in row and f"two keys are named {key}. Rename one."
                if isinstance(value, list | dict):
                    if key not in _LIST_COLUMNS or isinstance(value, dict):
                        fault = f"{key} is a list or an object. Give one value."
                    value = json.dumps(value, ensure_ascii=False)
                if fault:
                    faults.setdefault(place, (len(rows) + 1, fault))
                row[place] = "" if value is None else composed(str(value))
            rows.append(row)
    except (ValueError, AttributeError, RecursionError) as error:
        problem = "nested too deeply" if type(error) is RecursionError else "not a JSON object"
        number = len(rows) + getattr(error, "lineno", 1)
        raise CapError(
            f"{name}, row {number} is {problem}. Write one flat object a line, or an array of them."
        ) from None

    def cells(*_: object) -> Iterator[list[str]]:
        yield [typed for _, typed in header.values()]
        for row in rows:
            yield [row.get(place, "") for place in range(len(header))] if row else []

    return Sheet(name, cells, first=0, faults=faults)


def _workbook_sheets(name: str, data: bytes, limit: int) -> list[Sheet]:
    import openpyxl  # slow to import, and most tables are text

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and rules that are not read
    with _blaming_workbook(name):
        data = _without_empty_cells(name, data, limit)
        computed, typed = (
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values).worksheets
            for values in (True, False)
        )
    visible = ((a, b) for a, b in zip(computed, typed, strict=True) if a.sheet_state == "visible")
    return [Sheet(name, partial(_cell_rows, name, limit, a, b), a.title) for a, b in visible]


def _without_empty_cells(name: str, data: bytes, limit: int) -> bytes:
    """A sheet that is formatted far past its table holds millions, and openpyxl keeps each row."""
    lean = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as old, ZipFile(lean, "w", ZIP_DEFLATED, compresslevel=1) as new:
        _check_unpacked(name, sum(part.file_size for part in old.infolist()), limit)
        for part in set(old.namelist()):
            with old.open(part) as source, new.open(part, "w") as target:
                while xml := source.read(2**20):
                    xml = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", xml))
                    n_cells = sum(map(xml.count, (b"<c ", b"<c/", b"<c>")))
                    if "sheet" in part and n_cells > 2**14 * (xml.count(b"<row") + 1):
                        raise ValueError("a row has more cells than a sheet has columns")
                    target.write(xml)
    return lean.getvalue()


@contextmanager
def _blaming_workbook(name: str) -> Iterator[None]:
    try:
        yield
    except CapError:
        raise
    except Exception as error:  # the zip, XML and workbook readers each raise their own kinds
        raise CapError(
            f"{name} is a damaged workbook ({error!s:.200}). Save it again, or as CSV."
        ) from None


def _check_unpacked(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise CapError(
            f"{name} unpacks to over {limit // 10**6} MB, which is the limit. "
            "Save the table alone, as CSV."
        )


def _cell_rows(name: str, limit: int, computed: Any, typed: Any, *_: object) -> Iterator[list[str]]:
    size = 0  # a text is stored once, however many cells hold it
    with _blaming_workbook(name):
        for sheet in (computed, typed):
            sheet.reset_dimensions()  # some programs state a size far beyond the last cell
        for cells, entries in zip(computed.rows, typed.values, strict=True):
            row = [""] * len(entries)
            for place in [place for place, entry in enumerate(entries) if entry is not None]:
                row[place] = _cell_text(cells[place], entries[place])
                size += len(row[place])
                _check_unpacked(name, size, limit)
            yield row


def _cell_text(cell: Any, typed: object) -> str:
    """A formula reads as its value or, if no program has computed one, as what was typed."""
    value = cell.value
    if value is None:  # the type "str" marks a formula that gave an empty text
        formula = typed if isinstance(typed, str) else getattr(typed, "text", "=")
        value = "" if cell.data_type == "str" else formula
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # Excel writes a carriage return so.
    return composed(str(value).replace("_x000D_\n", "\n").replace("_x000D_", "\n"))
