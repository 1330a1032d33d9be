"""Read a user's table as spreadsheets and editors save it. Every cell stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cap_core.corpora.text_files import decode, read_bytes
from cap_core.corpora.workbooks import is_workbook, workbook_sheets
from cap_core.errors import CapError
from cap_core.spreadsheet import original

MAX_BYTES = 50_000_000
_DELIMITERS = ",\t;|"
_TITLE_ROWS = 30
_LIST_COLUMNS = ("spans", "tags", "tag")
_JSON_START = re.compile(r'\s*(\{|\[\s*\{\s*")')

Row = tuple[int, list[str]]
"""Its number, as a spreadsheet would show it, and its cells."""
Record = tuple[int, dict[str, str]]


@dataclass(frozen=True)
class TableFile:
    """A file from a path or an upload."""

    name: str
    data: bytes

    @classmethod
    def at(cls, path: Path) -> "TableFile":
        return cls(str(path), read_bytes(path, MAX_BYTES))


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: list[Row]
    """Stripped, as long as the header, and without empty rows."""

    @property
    def columns(self) -> list[str]:
        return list(map(column_name, self.header))

    def records(self, columns: Sequence[str]) -> Iterator[Record]:
        """A column that the table lacks reads as empty."""
        names = self.columns
        for column in columns:
            if names.count(column) > 1:
                raise CapError(f"{self.name} has two columns named {column}. Rename one.")
        places = {column: names.index(column) for column in columns if column in names}
        blank = dict.fromkeys(columns, "")
        for number, cells in self.rows:
            yield number, blank | {column: cells[place] for column, place in places.items()}

    def error(self, number: int, problem: object) -> CapError:
        return CapError(f"{self.name}, row {number}: {problem}")


def column_name(cell: str) -> str:
    return "_".join(cell.casefold().split())


def read_table(file: TableFile, columns: Sequence[str]) -> Table:
    """The table whose header names all of ``columns``."""
    table = find_table(file, lambda names: set(columns) <= set(names))
    if table is None:
        names = " and ".join(filter(None, [", ".join(columns[:-1]), columns[-1]]))
        if file.name.lower().endswith(".jsonl"):
            raise CapError(f"{file.name} needs the keys {names}, each with a text, not a list.")
        raise CapError(f"{file.name} has no header row that names {names}. Add one.")
    return table


def find_table(file: TableFile, is_header: Callable[[list[str]], bool]) -> Table | None:
    """From a CSV, TSV, xlsx or JSON Lines file, below any title rows."""
    try:
        found = _locate(file, lambda cells: is_header(list(map(column_name, cells))))
        if found is None:
            return None
        header, body = found
        header = list(map(_clean, header))
        return Table(file.name, header, list(_tidy(header, body)))
    except _Unreadable as error:
        raise CapError(f"{file.name}, {error}") from None


class _Unreadable(Exception):
    """The message starts with the row."""


def _locate(
    file: TableFile, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], Iterator[Row]] | None:
    if is_workbook(file.data):
        sheets = workbook_sheets(file.name, file.data, MAX_BYTES)
    else:
        text = decode(file.data, file.name, MAX_BYTES)
        if not (_JSON_START.match(text) or file.name.lower().endswith(".jsonl")):
            return _locate_delimited(text, is_header)
        sheets = iter([_json_rows(text)])
    for rows in sheets:
        for _, cells in islice(rows, _TITLE_ROWS):
            if is_header(cells):
                return cells, rows
    return None


def _locate_delimited(
    text: str, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], Iterator[Row]] | None:
    """The first row that is a header under some delimiter; under the one that gives most cells."""
    found = []
    for delimiter in _DELIMITERS:
        try:
            for number, cells in islice(_delimited(text, delimiter, 0), _TITLE_ROWS):
                if is_header(cells):
                    found.append((number, -len(cells), delimiter, cells))
                    break
        except _Unreadable:
            continue
    if not found:
        return None
    number, _, delimiter, header = min(found, key=lambda candidate: candidate[:2])
    return header, islice(_delimited(text, delimiter, number), number, None)


def _delimited(text: str, delimiter: str, strict_after: int) -> Iterator[Row]:
    """Quotes are checked only below the header, which is row ``strict_after`` once it is known."""
    stream, number = io.StringIO(text), 0
    lenient, strict = (
        csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=checked)
        for checked in (False, True)
    )
    try:
        while (cells := next(strict if 0 < strict_after <= number else lenient, None)) is not None:
            number += 1
            yield number, cells
    except csv.Error as error:
        raise _Unreadable(
            f"row {number + 1} cannot be read ({error}). Check that its quotes are closed, and "
            'that a quote inside a quoted cell is doubled ("").'
        ) from None


def _json_rows(text: str) -> Iterator[Row]:
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                parsed = json.loads(line, parse_int=str, parse_float=str).items()
                records[number] = {column_name(key): value for key, value in parsed}
            except (ValueError, AttributeError, RecursionError):
                raise _Unreadable(f"row {number} is not a JSON object. Write one a line.") from None
    flat = (key for r in records.values() for key in r if _fits_a_cell(key, r[key]))
    header = list(dict.fromkeys(flat))[:100]
    yield 0, header
    for number, record in records.items():
        yield number, [_json_cell(key, record.get(key)) for key in header]


def _fits_a_cell(key: str, value: object) -> bool:
    return key in _LIST_COLUMNS or not isinstance(value, list | dict)


def _json_cell(key: str, value: object) -> str:
    if isinstance(value, list) and key in _LIST_COLUMNS:
        return json.dumps(value, ensure_ascii=False)
    return str(value) if isinstance(value, str | bool) else ""


def _clean(cell: str) -> str:
    """No-break spaces come with text pasted from the web, and look like any other."""
    return original(cell.replace("\u00a0", " ").replace("\u202f", " ").strip())


def _tidy(header: list[str], body: Iterator[Row]) -> Iterator[Row]:
    names = list(map(column_name, header))
    for number, raw in body:
        cells = list(map(_clean, raw))
        if any(cells[len(header) :]):
            raise _Unreadable(
                f"row {number} has more cells than the header. Name every column, and put quotes "
                "around a cell that contains the separator."
            )
        if any(cells) and list(map(column_name, cells)) != names:  # joined files repeat the header
            yield number, (cells + [""] * len(header))[: len(header)]
