"""Find the table in a user's file, as spreadsheets and editors save it. Every cell stays text."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.text_files import read_bytes
from cap_core.tables.cells import column_name
from cap_core.tables.roles import IGNORE, Columns, listed, parse_columns
from cap_core.tables.sheets import Row, Sheet, sheets_of
from cap_core.tables.table import Record as Record
from cap_core.tables.table import Table as Table
from cap_core.tables.table import cleaned

MAX_BYTES = 50_000_000
_TITLE_ROWS = 30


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
        """From a path, a DataFrame, or a list of dicts, or of rows in the order of ``header``."""
        if isinstance(rows, str | os.PathLike):
            return cls.at(Path(rows), columns)
        try:
            frame = pd.DataFrame(rows, dtype=object)
            if isinstance(frame.columns, pd.RangeIndex):
                frame = frame.rename(columns=dict(enumerate(header)))
            frame = frame.reset_index(drop=not set(frame.index.names) - {None, *frame.columns})
            if frame.columns.has_duplicates:
                raise ValueError("two columns have one name")
            records = frame.rename(columns=str).where(frame.notna().values, None).to_dict("records")
            text = json.dumps(records, default=lambda cell: getattr(cell, "tolist", cell.__str__)())
        except (ValueError, TypeError) as error:
            raise CapError(f"This is not a table ({error}). Give a DataFrame or rows.") from None
        return cls("The table", text.encode(), columns=columns)


def read_table(file: TableFile, needed: Sequence[str], optional: Collection[str] = ()) -> Table:
    """The table that has a column for each ``needed`` role. It says which columns are read."""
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
    """The table, with the roles that the user chose. A needed role may still be open."""
    return with_roles(find_header(file, needed, signs), file.columns, [*needed, *optional])


def find_header(
    file: TableFile, needed: Sequence[str], signs: Sequence[str] = (), least: int = 1
) -> Table:
    """The table of a CSV, TSV, xlsx or JSON file, below any title rows, with no role chosen.

    The header is the first row, of at ``least`` so many names, with the user's columns and the
    other ``needed`` roles, or else with one of the ``signs``. Failing that, the first full row.
    """
    given, tops = parse_columns(file.columns), _tops(file)
    named = {column_name(name) for _, name in given if not re.fullmatch(r"(#\d+)?", name)}
    choices = [needed, *([sign] for sign in signs), []]
    wanted = [named | ({*roles} - dict(given).keys()) for roles in choices]
    headers = []
    for sheet, rows in tops:
        for number, cells in rows:
            names = [column_name(cell) for cell in cells if cell]
            for rank, sought in enumerate(wanted):
                if sought and len(names) >= least and sought.issubset(names):
                    # A workbook's first sheet, or the delimiter that gives most cells soonest.
                    order = (rank,) if sheet.title else (rank, number, -len(cells))
                    headers.append((order, sheet, (number, cells)))
    _, sheet, (number, cells) = min(headers or starmap(_first_full, tops), key=itemgetter(0))
    others = [other.title for other, rows in tops if other.title != sheet.title and rows]
    return Table(sheet, number, list(map(cleaned, cells)), others)


def with_roles(table: Table, columns: Columns, roles: Sequence[str]) -> Table:
    """With what the user said of its columns."""
    for role, name in parse_columns(columns):
        table = _choosing(table, role, name, [*dict.fromkeys(roles), IGNORE])
    return table


def _tops(file: TableFile) -> list[tuple[Sheet, list[Row]]]:
    """Each way to see the file, with those of its first rows that are not empty."""
    tops, errors = [], []
    for sheet in sheets_of(file.name, file.data, file.max_bytes):
        rows: list[Row] = []
        tops.append((sheet, rows))
        top = islice(sheet.numbered(_TITLE_ROWS), _TITLE_ROWS if sheet.first else 1)
        try:
            rows.extend(row for row in top if any(row[1]))
        except CapError as error:  # perhaps only under this delimiter
            errors.append(error)
    if not any(rows for _, rows in tops):
        empty = CapError(f"{file.name} has no header row: it starts with nothing. Check the file.")
        raise errors[0] if errors else empty
    return tops


def _first_full(sheet: Sheet, rows: list[Row]) -> tuple[tuple[int, ...], Sheet, Row]:
    """How little the rows look like a table, and the first that reaches their usual last column."""
    counts = Counter(len(cells) for _, cells in rows)
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    ends = [min(width, max(at for at, cell in enumerate(cells, 1) if cell)) for _, cells in rows]
    full = (  # or lacks one name
        row
        for row, end in zip(rows, ends, strict=True)
        if end == max(ends) or sum(map(bool, row[1])) >= max(3, width - 1)
    )
    row = next(full, (_TITLE_ROWS, []))
    return (width < 2, 0 if sheet.title else -counts[width], row[0]), sheet, row


def _choosing(table: Table, role: str, name: str, roles: list[str]) -> Table:
    names = list(enumerate(map(column_name, table.header)))
    places = [at for at, own in names if name and own == column_name(name)]
    places = places or [at for at, _ in names if name == f"#{at + 1}"]
    if role not in roles:
        problem = f"there is no role {role!r}. The roles are {', '.join(roles)}"
    elif name and len(places) != 1:
        problem = f"{len(places) or 'no'} columns are named {name!r}"
    elif role in table.chosen or {*places} & {*table.chosen.values(), *table.ignored}:
        problem = f"{role}={name} repeats a role or a column. Give each once"
    elif role == IGNORE:
        return table.assuming({}, places)
    else:
        return table.assuming({role: places[0] if places else None})
    raise CapError(f"{table.name}: {problem}. Its columns are {listed(table.labels, 30)}.")
