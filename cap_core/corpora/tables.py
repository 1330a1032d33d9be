"""Read a user's table as spreadsheets and editors save it. Every cell stays text."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from cap_core.corpora.text_files import decode, read_bytes
from cap_core.corpora.workbooks import is_workbook, workbook_sheets
from cap_core.errors import CapError
from cap_core.spreadsheet import original

MAX_BYTES = 50_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000_000
MAX_CELLS = 50_000_000
"""Empty ones count: a small file can claim a great many, by a wide header or one far cell."""

_DELIMITERS = ",\t;|"
_TITLE_ROWS = 30
_LIST_COLUMNS = ("spans", "tags", "tag")
_LINE = re.compile(r".*\n|.+")
_JSON_START = re.compile(r'\s*(\{|\[\s*\{\s*")')

Row = tuple[int, list[str]]
"""Its number, as a spreadsheet would show it, and its cells."""
Record = tuple[int, dict[str, str]]
_Sheet = Callable[[], Iterator[list[str]]]
_IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class TableFile:
    """A file from a path or an upload."""

    name: str
    data: bytes
    max_bytes: int = MAX_BYTES
    """It also bounds what a workbook may unpack to."""

    @classmethod
    def at(cls, path: Path) -> "TableFile":
        return cls(str(path), read_bytes(path, MAX_BYTES))


@dataclass(frozen=True)
class Table:
    """Rows are read as they are asked for, so that a reader can stop at a limit of its own."""

    name: str
    header: list[str]
    read: Callable[[], Iterator[Row]]
    faults: dict[str, tuple[int, str]] = field(default_factory=dict)
    """By column, a row and what is wrong there. It matters only if the column is used."""

    @property
    def rows(self) -> Iterator[Row]:
        """From the top each time. Stripped, as long as the header, and without empty rows."""
        return self.read()

    @property
    def columns(self) -> list[str]:
        return list(map(column_name, self.header))

    def records(self, columns: Sequence[str]) -> Iterator[Record]:
        """A column that the table lacks reads as empty."""
        names = self.columns
        for column in columns:
            if names.count(column) > 1:
                raise CapError(f"{self.name} has two columns named {column}. Rename one.")
            if column in self.faults:
                raise self.error(*self.faults[column])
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
        raise CapError(
            f"{file.name} has no header row that names {names}. Add one, within the first "
            f"{_TITLE_ROWS} rows."
        )
    return table


def find_table(file: TableFile, is_header: _IsHeader) -> Table | None:
    """From a CSV, TSV, xlsx or JSON Lines file, below any title rows."""
    if is_workbook(file.data):
        for sheet in workbook_sheets(file.name, file.data, file.max_bytes):
            if found := _header(file.name, sheet, is_header):
                return _table(file.name, *found, sheet)
        return None
    text = decode(file.data, file.name, file.max_bytes)
    if _JSON_START.match(text) or file.name.lower().endswith(".jsonl"):
        table = _json_table(file.name, text)
        return table if is_header(table.columns) else None
    return _delimited_table(file.name, text, is_header)


def _header(name: str, sheet: _Sheet, is_header: _IsHeader) -> Row | None:
    rows = islice(_numbered(name, sheet()), _TITLE_ROWS)
    return next((row for row in rows if is_header(list(map(column_name, row[1])))), None)


def _numbered(name: str, rows: Iterator[list[str]], width: int = 0) -> Iterator[Row]:
    """The rows, while they are within the limits. A row counts as at least ``width`` cells."""
    n_cells = 0
    for number, cells in enumerate(rows, 1):
        n_cells += max(len(cells), width) if cells else 0
        if number > MAX_ROWS or len(cells) > MAX_COLUMNS or n_cells > MAX_CELLS:
            raise _too_large(name, number)
        yield number, cells


def _too_large(name: str, number: int) -> CapError:
    return CapError(
        f"{name}, row {number}: a table's limit is {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
        f"and {MAX_CELLS:,} cells. Delete its empty rows and columns, or split it."
    )


def _table(name: str, header_row: int, raw_header: list[str], sheet: _Sheet) -> Table:
    header = list(map(_clean, raw_header))
    names, width = list(map(column_name, header)), len(header)

    def read() -> Iterator[Row]:
        for number, raw in islice(_numbered(name, sheet(), width), header_row, None):
            if not any(raw):
                continue
            cells = [cell and _clean(cell) for cell in raw]
            if any(cells[width:]):
                raise CapError(
                    f"{name}, row {number} has more cells than the header. Name every column, and "
                    "put quotes around a cell that contains the separator."
                )
            # Joined files repeat the header.
            repeated = column_name(cells[0]) in names[:1] and list(map(column_name, cells)) == names
            if any(cells) and not repeated:
                yield number, cells[:width] + [""] * (width - len(cells))

    return Table(name, header, read)


def _clean(cell: str) -> str:
    """No-break spaces come with text pasted from the web, and look like any other."""
    return original(cell.replace("\u00a0", " ").replace("\u202f", " ").strip())


def _lines(text: str) -> Iterator[str]:
    return map(re.Match.group, _LINE.finditer(text))


def _delimited_table(name: str, text: str, is_header: _IsHeader) -> Table | None:
    """The first row that is a header under some delimiter; under the one that gives most cells."""
    found, errors = {}, []
    for delimiter in _DELIMITERS:
        sheet = partial(_delimited, name, text, delimiter, _TITLE_ROWS)
        try:
            if header := _header(name, sheet, is_header):
                found[delimiter] = header
        except CapError as error:
            errors.append(str(error))
    if len(errors) == len(_DELIMITERS):
        raise CapError(errors[0])
    if not found:
        return None
    delimiter = min(found, key=lambda one: (found[one][0], -len(found[one][1])))
    number, cells = found[delimiter]
    return _table(name, number, cells, partial(_delimited, name, text, delimiter, number))


def _delimited(name: str, text: str, delimiter: str, n_lenient: int) -> Iterator[list[str]]:
    """Quotes are checked only below the first rows, as a title may hold a stray one."""
    reader = partial(csv.reader, _lines(text), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in chain(islice(reader(), n_lenient), reader(strict=True)):
            yield cells
            number += 1
    except csv.Error as error:
        long = f"a cell is over the limit of {csv.field_size_limit():,} characters"
        raise CapError(
            f"{name}, row {number} cannot be read ({long if 'limit' in str(error) else error}). "
            "Check that its quotes are closed, and that a quote inside a quoted cell is doubled "
            '("").'
        ) from None


def _json_table(name: str, text: str) -> Table:
    """A key is a column if it ever holds what fits a cell."""
    header: dict[str, str] = {}
    faults: dict[str, tuple[int, str]] = {}
    for number, record in enumerate(_json_records(name, text), 1):
        seen = set()
        for typed, key, cell in record:
            if key in seen:
                faults.setdefault(key, (number, f"two keys are named {key}. Rename one."))
            seen.add(key)
            if cell is None:
                faults.setdefault(key, (number, f"{key} is a list or an object. Give one value."))
            else:
                header.setdefault(key, typed)
        if number > MAX_ROWS or len(header) > MAX_COLUMNS:
            raise _too_large(name, number)
    places = {key: place for place, key in enumerate(header)}

    def sheet() -> Iterator[list[str]]:
        for record in _json_records(name, text):
            cells = [""] * len(places) if record else []
            for _, key, cell in record:
                if cell:
                    cells[places[key]] = cell
            yield cells

    faults = {key: fault for key, fault in faults.items() if key in places}
    return replace(_table(name, 0, list(header.values()), sheet), faults=faults)


def _json_records(name: str, text: str) -> Iterator[list[tuple[str, str, str | None]]]:
    """Each line's keys, with their columns and cells. Numbers stay as they were written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_json_constant)
    for number, line in enumerate(_lines(text), 1):
        try:
            pairs = decoder.decode(line).items() if line.strip() else ()
            named = ((typed, column_name(typed), value) for typed, value in pairs)
            yield [(typed, key, _json_cell(key, value)) for typed, key, value in named]
        except (ValueError, AttributeError):
            raise CapError(
                f"{name}, row {number} is not a JSON object. Write one a line."
            ) from None
        except RecursionError:
            raise CapError(f"{name}, row {number} is nested too deeply. Flatten it.") from None


def _json_constant(name: str) -> str | None:
    return None if name == "NaN" else name


def _json_cell(key: str, value: object) -> str | None:
    """None if the value does not fit a cell."""
    if isinstance(value, list) and key in _LIST_COLUMNS:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | dict):
        return None
    return "" if value is None else str(value)
