"""Read a user's table as spreadsheets and editors save it. Every cell stays text."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.base.tables.cells import column_name, is_number
from cap_core.base.tables.exports import original
from cap_core.base.tables.roles import IGNORE, Columns, UnclearColumns, hint, listed, parse_columns
from cap_core.base.tables.sheets import Sheet, text_sheets
from cap_core.base.tables.workbooks import is_workbook, workbook_sheets
from cap_core.base.text_files import decode, read_bytes

MAX_BYTES = 50_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000_000
MAX_CELLS = 50_000_000
"""Empty ones count: a small file can claim a great many, by a wide header or one far cell."""

_TITLE_ROWS = 30

Row = tuple[int, list[str]]
"""Its number, as a spreadsheet would show it, and its cells."""
Record = tuple[int, dict[str, str]]
Chosen = Sequence[tuple[str, int | None]]
"""Roles that are not their columns' names, each with its column's place."""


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
        import pandas as pd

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


@dataclass(frozen=True)
class Table:
    """Rows are read as they are asked for, so that a reader can stop at a limit of its own."""

    name: str
    sheet: Sheet
    header_row: int
    header: list[str]
    chosen: Chosen = ()
    other_sheets: Sequence[str] = ()

    @cached_property
    def columns(self) -> list[str]:
        """By place, the role that was chosen for a column, or else its own name."""
        roles = {place: role for role, place in self.chosen}
        taken = {role for role, _ in self.chosen}
        names = ("" if name in taken else name for name in map(column_name, self.header))
        return [roles.get(place, name) for place, name in enumerate(names)]

    @cached_property
    def labels(self) -> list[str]:
        """By place, what ``--columns`` calls a column: its name if that is clear, else #1, #2…"""
        counts = Counter(map(column_name, self.header))
        return [
            cell if cell and cell.isprintable() and counts[column_name(cell)] == 1 else f"#{at}"
            for at, cell in enumerate(self.header, 1)
        ]

    @property
    def rows(self) -> Iterator[Row]:
        """From the top each time. Stripped, as long as the header, and without empty rows."""
        return self._rows(())

    @cached_property
    def top(self) -> list[list[str]]:
        return [cells for _, cells in islice(self.rows, _TITLE_ROWS)]

    def _rows(self, verbatim: Collection[int]) -> Iterator[Row]:
        names, width = list(map(column_name, self.header)), len(self.header)
        for number, raw in _numbered(self.name, self.sheet, self.header_row, width, bool(verbatim)):
            if number <= self.header_row or not any(raw):
                continue
            cells = [cell and _clean(cell) for cell in raw]
            if any(cells[width:]):
                raise CapError(
                    f"{self.name}, row {number} has more cells than the header. Name every column, "
                    "and put quotes around a cell that contains the separator."
                )
            # Joined files repeat the header.
            repeated = column_name(cells[0]) in names[:1] and list(map(column_name, cells)) == names
            if any(cells) and not repeated:
                for place in verbatim:
                    cells[place : place + 1] = [_clean(c, "") for c in raw[place : place + 1]]
                yield number, cells[:width] + [""] * (width - len(cells))

    def places(self, roles: Collection[str]) -> dict[str, int]:
        """Where those of the roles are that the table has."""
        places = {role: self.columns.index(role) for role in roles if role in self.columns}
        for role, place in places.items():
            if self.columns.count(role) > 1:
                raise self.assuming({role: place}).unclear(f"It has two columns named {role}.")
            if place in self.sheet.faults:
                raise self.error(*self.sheet.faults[place])
        return places

    def records(self, roles: Collection[str], verbatim: Collection[str] = ()) -> Iterator[Record]:
        """A role that the table lacks reads as empty. ``verbatim`` ones keep their white space."""
        places, blank = self.places(roles), dict.fromkeys(roles, "")
        for number, cells in self._rows(self.places(verbatim).values()):
            yield number, blank | {role: cells[place] for role, place in places.items()}

    def error(self, number: int, problem: object) -> CapError:
        return CapError(f"{self.name}, row {number}: {problem}")

    def assuming(self, more: Mapping[str, int | None] | Chosen) -> "Table":
        pairs = list(more.items() if isinstance(more, Mapping) else more)
        kept = [(r, at) for r, at in self.chosen if r == IGNORE or r not in dict(pairs)]
        return replace(self, chosen=[*kept, *pairs])

    def proposing(self, needed: Sequence[str]) -> "Table":
        """With a column for each role that is missing: by its name, else by what it holds."""
        missing = [role for role in needed if role not in self.columns]
        taken = {*needed, *dict(self.chosen)}
        free = [at for at, name in enumerate(self.columns[:1000]) if name not in taken]
        if len(free) < len(missing) or not self.top:
            raise CapError(
                f"{self.name} has no header row that names {' or '.join(missing)}, with rows below "
                f"it. It needs {' and '.join(needed)}, and has the columns {listed(self.labels)}."
            )

        def fit(role: str, at: int) -> tuple[int, ...]:
            numeric = any(is_number(cells[at]) for cells in self.top)
            suits = numeric == (role in ("rating", "count"))
            strength = hint(role, column_name(self.header[at])) * (suits or role == "rater")
            return strength, suits, bool(self.header[at]), -at

        found: dict[str, int] = {}
        for role, at in sorted(product(missing, free), key=lambda pair: fit(*pair), reverse=True):
            if at not in found.values():
                found.setdefault(role, at)
        return self.assuming({role: found[role] for role in missing})

    def unclear(self, *problems: str) -> UnclearColumns:
        """A refusal that shows the columns, and proposes the roles that are chosen here."""
        pairs = [(role, "" if at is None else self.labels[at]) for role, at in self.chosen]
        guesses = [f"{name!r} is the {role}" for role, name in pairs if name and role != IGNORE]
        guesses += ["those can be left out"] * (IGNORE in dict(pairs))
        shown = f"Its header, if row {self.header_row} is one, has" if self.header_row else "It has"
        return UnclearColumns(
            f"{self.name}: {' '.join(problems)} {shown} the columns {listed(self.labels, 30)}. "
            f"Perhaps {', '.join(guesses)}.",
            pairs,
        )

    def require(self, needed: Sequence[str]) -> None:
        if missing := [role for role in needed if role not in self.columns]:
            lacks = "lacks the columns" if missing[1:] else "has no column"
            raise self.proposing(needed).unclear(f"It {lacks} {' and '.join(missing)}.")

    def report(self, roles: Collection[str], grid: Collection[int] = (), kind: str = "") -> None:
        """Say what is read and what is left out. Each column of a ``grid`` is one of that kind."""
        places = self.places(roles)
        taken = ", ".join(
            role if column_name(self.header[at]) == role else f"{self.labels[at]!r} as {role}"
            for role, at in places.items()
        )
        taken += f", and as {kind} {listed([self.header[at] for at in grid], 30)}" if grid else ""
        filled = {at for cells in [self.header, *self.top] for at, cell in enumerate(cells) if cell}
        rest = [self.labels[at] for at in sorted(filled - {*places.values(), *grid})]
        start = f", from row {self.header_row} on" if self.header_row > 1 else ""
        left_out = f" Left out: {listed(rest, 30)}." if rest else ""
        unasked = grid and len(rest) > self.columns.count(IGNORE)
        (warn if unasked else note)(f"{self.name}{start}: columns read: {taken}.{left_out}")
        if self.other_sheets:
            warn(
                f"{self.name}: only the sheet {self.sheet.title!r} was read. To read "
                f"{listed(self.other_sheets)}, save each as a file of its own."
            )

    def tell(self, found: Mapping[str, Sequence[str]]) -> None:
        """Warn once of each kind of cell or row, with how many there are and the first few."""
        for what, cells in found.items():
            if cells:
                warn(f"{self.name}: {what} ({len(cells):,}): {listed(cells)}.")


def read_table(file: TableFile, needed: Sequence[str], optional: Collection[str] = ()) -> Table:
    """The table that has a column for each ``needed`` role. It says which columns are read."""
    table = find_table(file, [*needed, *optional], [needed])
    table.require(needed)
    table.report([*needed, *optional])
    return table


def find_table(
    file: TableFile, roles: Collection[str], layouts: Sequence[Sequence[str]], least: int = 1
) -> Table:
    """From a CSV, TSV, xlsx or JSON file, below any title rows.

    The header is the first row, of at ``least`` so many cells, that names the user's columns and
    the other roles of a layout. Failing that it is the first full row, to show to the user.
    """
    given, tops = parse_columns(file.columns), _tops(file)
    named = {column_name(name) for _, name in given if not re.fullmatch(r"(#\d+)?", name)}
    wanted = [named | (set(layout) - dict(given).keys()) for layout in [*layouts, []]]
    found = []
    for sheet, rows in tops:
        for number, cells in rows:
            names = [column_name(cell) for cell in cells if cell]
            for rank, needed in enumerate(wanted):
                if needed and len(names) >= least and needed.issubset(names):
                    # A workbook's first sheet, or the delimiter that gives most cells soonest.
                    order = (rank,) if sheet.title else (rank, number, -len(cells))
                    found.append((order, sheet, (number, cells)))
    _, sheet, (number, cells) = min(found or starmap(_first_full, tops), key=itemgetter(0))
    others = [other.title for other, rows in tops if other.title != sheet.title and rows]
    table = Table(file.name, sheet, number, list(map(_clean, cells)), other_sheets=others)
    for role, name in given:
        table = _choosing(table, role, name, [*dict.fromkeys(roles), IGNORE])
    return table


def _tops(file: TableFile) -> list[tuple[Sheet, list[Row]]]:
    """Each way to see the file, with those of its first rows that are not empty."""
    if is_workbook(file.data):
        sheets = workbook_sheets(file.name, file.data, file.max_bytes)
    else:
        sheets = text_sheets(file.name, decode(file.data, file.name, file.max_bytes))
    tops: list[tuple[Sheet, list[Row]]] = [(sheet, []) for sheet in sheets]
    errors = []
    for sheet, rows in tops:
        top = islice(_numbered(file.name, sheet, _TITLE_ROWS), _TITLE_ROWS if sheet.first else 1)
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
    elif any(role == other != IGNORE or at in places for other, at in table.chosen):
        problem = f"{role}={name} repeats a role or a column. Give each once"
    else:
        return table.assuming({role: places[0] if places else None})
    raise CapError(f"{table.name}: {problem}. Its columns are {listed(table.labels, 30)}.")


def _numbered(
    name: str, sheet: Sheet, header: int, width: int = 0, spaces: bool = False
) -> Iterator[Row]:
    """The rows, while they are within the limits. A row counts as at least ``width`` cells."""
    n_cells = 0
    for number, cells in enumerate(sheet.rows(header, spaces), sheet.first):
        n_cells += max(len(cells), width) if cells else 0
        if number > MAX_ROWS or len(cells) > MAX_COLUMNS or n_cells > MAX_CELLS:
            raise CapError(
                f"{name}, row {number}: a table's limit is {MAX_ROWS:,} rows, {MAX_COLUMNS:,} "
                f"columns and {MAX_CELLS:,} cells. Delete its empty rows and columns, or split it."
            )
        yield number, cells


def _clean(cell: str, strip: str | None = None) -> str:
    """No-break spaces come with text pasted from the web, and look like any other."""
    return original(cell.replace("\u00a0", " ").replace("\u202f", " ").strip(strip))
