"""Find the table in a user's file, as spreadsheets and editors save it. Every cell stays text."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.text_files import read_bytes
from cap_core.tables.cells import column_name
from cap_core.tables.roles import IGNORE, Columns, parse_columns, quoted
from cap_core.tables.sheets import Row, Sheet, sheets_of
from cap_core.tables.table import Record as Record
from cap_core.tables.table import Table as Table
from cap_core.tables.table import cleaned

MAX_BYTES = 50_000_000
_TITLE_ROWS = 30

_Candidate = tuple[tuple[int, ...], Sheet, Row]
"""A row that may be the header, after its place in the order of preference, and its sheet."""


@dataclass(frozen=True)
class TableFile:
    """A file from a path or an upload, with what the user said about its columns."""

    name: str
    data: bytes
    max_bytes: int = MAX_BYTES
    """It also bounds what a workbook may unpack to."""
    columns: Columns = None

    @classmethod
    def at(cls, path: Path, columns: Columns = None) -> "TableFile":
        return cls(str(path), read_bytes(path, MAX_BYTES), columns=columns)

    @classmethod
    def of(cls, rows: Any, columns: Columns = None, header: Sequence[str] = ()) -> "TableFile":
        """From a path, a DataFrame, a list of dicts, or a list of rows ordered as ``header``."""
        if isinstance(rows, str | os.PathLike):
            return cls.at(Path(rows), columns)
        try:
            frame = pd.DataFrame(rows, dtype=object)
            if isinstance(frame.columns, pd.RangeIndex):
                frame = frame.rename(columns=dict(enumerate(header)))
            index_is_a_column = bool(set(frame.index.names) - {None, *frame.columns})
            frame = frame.reset_index(drop=not index_is_a_column)
            if frame.columns.has_duplicates:
                raise ValueError("two columns have one name")
            records = frame.rename(columns=str).where(frame.notna().values, None).to_dict("records")
            text = json.dumps(records, default=_as_json_value)
        except (ValueError, TypeError) as error:
            raise CapError(f"This is not a table ({error}). Give a DataFrame or rows.") from None
        return cls("The table", text.encode(), columns=columns)


def _as_json_value(cell: Any) -> Any:
    """NumPy's numbers and arrays become Python's, and anything else becomes text."""
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def read_table(file: TableFile, needed: Sequence[str], optional: Collection[str] = ()) -> Table:
    """The table, which must have a column for each ``needed`` role. A note says which are read."""
    table = find_table(file, needed, optional)
    table.require(needed)
    table.report([*needed, *optional])
    return table


def find_table(
    file: TableFile,
    needed: Sequence[str] = (),
    optional: Collection[str] = (),
    signs: Sequence[str] = (),
) -> Table:
    """The table, with the roles that the user chose. A needed role may still lack a column."""
    return with_roles(find_header(file, needed, signs), file.columns, [*needed, *optional])


def find_header(
    file: TableFile, needed: Sequence[str], signs: Sequence[str] = (), least: int = 1
) -> Table:
    """The table of a CSV, TSV, xlsx or JSON file, below any title rows, with no role chosen.

    The header is the first row that names the user's columns and the other ``needed`` roles. If
    none does, it is the first that names one of the ``signs``, which are columns that mark a known
    layout. Either must have ``least`` names or more. If there is none, it is the first full row.
    """
    tops = _top_rows(file)
    given = parse_columns(file.columns)
    given_names = {column_name(name) for _, name in given if not re.fullmatch(r"(#\d+)?", name)}
    given_roles = {role for role, _ in given}
    choices = [needed, *([sign] for sign in signs), []]
    wanted = [given_names | (set(roles) - given_roles) for roles in choices]

    candidates = [found for sheet, rows in tops for found in _naming(sheet, rows, wanted, least)]
    if not candidates:
        candidates = [_first_full_row(sheet, rows) for sheet, rows in tops]
    _, sheet, (number, cells) = min(candidates, key=itemgetter(0))
    others = [other.title for other, rows in tops if other.title != sheet.title and rows]
    return Table(sheet, number, list(map(cleaned, cells)), others)


def with_roles(table: Table, columns: Columns, roles: Sequence[str]) -> Table:
    """The table with the roles that the user gave its columns, each of which is among ``roles``."""
    for role, name in parse_columns(columns):
        table = _with_role(table, role, name, [*dict.fromkeys(roles), IGNORE])
    return table


def _top_rows(file: TableFile) -> list[tuple[Sheet, list[Row]]]:
    """Each way to see the file, with those of its first rows that are not empty."""
    tops, errors = [], []
    for sheet in sheets_of(file.name, file.data, file.max_bytes):
        is_json = sheet.first == 0  # whose keys are always its header
        rows: list[Row] = []
        try:
            for number, cells in islice(sheet.numbered(_TITLE_ROWS), 1 if is_json else _TITLE_ROWS):
                if any(cells):
                    rows.append((number, cells))
        except CapError as error:  # perhaps only under this delimiter
            errors.append(error)
        tops.append((sheet, rows))
    if not any(rows for _, rows in tops):
        empty = CapError(f"{file.name} has no header row: it starts with nothing. Check the file.")
        raise errors[0] if errors else empty
    return tops


def _naming(
    sheet: Sheet, rows: list[Row], wanted: Sequence[set[str]], least: int
) -> Iterator[_Candidate]:
    """The rows that have all the names of one of the ``wanted`` sets, which come best first."""
    for number, cells in rows:
        names = [column_name(cell) for cell in cells if cell]
        for rank, sought in enumerate(wanted):
            if sought and len(names) >= least and sought.issubset(names):
                # A tie goes to a workbook's first sheet, or to the delimiter that gives the most
                # cells in the earliest row.
                order = (rank,) if sheet.title else (rank, number, -len(cells))
                yield order, sheet, (number, cells)


def _first_full_row(sheet: Sheet, rows: list[Row]) -> _Candidate:
    """The first row that reaches the rows' usual last column, or lacks just one name.

    Among delimiters, the best gives several columns, and the most rows of one width.
    """
    widths = Counter(len(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    ends = [min(usual, _last_filled(cells)) for _, cells in rows]
    header: Row = (_TITLE_ROWS, [])
    for (number, cells), end in zip(rows, ends, strict=True):
        if end == max(ends) or sum(map(bool, cells)) >= max(3, usual - 1):
            header = number, cells
            break
    n_alike = 0 if sheet.title else widths[usual]
    return (usual < 2, -n_alike, header[0]), sheet, header


def _last_filled(cells: list[str]) -> int:
    """The number of the last column that holds anything, counted from 1."""
    return max(number for number, cell in enumerate(cells, 1) if cell)


def _with_role(table: Table, role: str, name: str, roles: list[str]) -> Table:
    names = list(map(column_name, table.header))
    places = [place for place, own in enumerate(names) if name and own == column_name(name)]
    if not places:
        places = [place for place in range(len(names)) if name == f"#{place + 1}"]
    taken = {*table.chosen.values(), *table.ignored}
    if role not in roles:
        problem = f"there is no role {role!r}. The roles are {', '.join(roles)}"
    elif name and len(places) != 1:
        problem = f"{len(places) or 'no'} columns are named {name!r}"
    elif role in table.chosen or taken.intersection(places):
        problem = f"{role}={name} repeats a role or a column. Give each once"
    elif role == IGNORE:
        return table.assuming({}, places)
    else:
        return table.assuming({role: places[0] if places else None})
    raise CapError(f"{table.name}: {problem}. Its columns are {quoted(table.labels, 30)}.")
