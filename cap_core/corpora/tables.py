"""Read a user's table as spreadsheets and editors save it. Every cell stays text."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from cap_core.corpora.cells import column_name, is_number
from cap_core.corpora.roles import (
    HINTS,
    IGNORE,
    Columns,
    UnclearColumns,
    columns_flag,
    listed,
    parse_columns,
)
from cap_core.corpora.sheets import Sheet, text_sheets
from cap_core.corpora.text_files import decode, read_bytes
from cap_core.corpora.workbooks import is_workbook, workbook_sheets
from cap_core.errors import CapError
from cap_core.notices import note, warn
from cap_core.spreadsheet import original

MAX_BYTES = 50_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000_000
MAX_CELLS = 50_000_000
"""Empty ones count: a small file can claim a great many, by a wide header or one far cell."""

_TITLE_ROWS = 30

Row = tuple[int, list[str]]
"""Its number, as a spreadsheet would show it, and its cells."""
Record = tuple[int, dict[str, str]]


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
    chosen: Sequence[tuple[str, int | None]] = ()
    """The roles that the user gave, each with its column's place."""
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
        names = list(map(column_name, self.header))
        counts = Counter(names)
        clear = (
            name and counts[name] == 1 and cell.isprintable()
            for name, cell in zip(names, self.header, strict=True)
        )
        return [self.header[at] if ok else f"#{at + 1}" for at, ok in enumerate(clear)]

    @property
    def rows(self) -> Iterator[Row]:
        """From the top each time. Stripped, as long as the header, and without empty rows."""
        return self._rows(())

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
                problem = f"has two columns named {role}."
                raise self.unclear(problem, "To take the first", [(role, place)])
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

    def unclear(
        self, problem: str, purpose: str, more: Sequence[tuple[str, int | None]]
    ) -> UnclearColumns:
        """A refusal that shows the columns, and the flag that adds ``more`` to the user's roles."""
        replaced = {role for role, _ in more} - {IGNORE}
        pairs = [*(pair for pair in self.chosen if pair[0] not in replaced), *more]
        flag = columns_flag((role, "" if at is None else self.labels[at]) for role, at in pairs)
        shown = f"Its columns are {listed(self.labels, 30)}."
        return UnclearColumns(f"{self.name} {problem}", f"{shown} {purpose}, add {flag}")

    def require(self, needed: Sequence[str]) -> None:
        """Propose a column for each role that is missing: by its name, else by what it holds."""
        if not (missing := [role for role in needed if role not in self.columns]):
            return
        top = [cells for _, cells in islice(self.rows, _TITLE_ROWS)]
        taken = {*needed, *(role for role, _ in self.chosen)}
        free = [at for at, name in enumerate(self.columns[:1000]) if name not in taken]
        if len(free) < len(missing) or not top:
            raise UnclearColumns(
                f"{self.name} has no header row that names {' and '.join(needed)}. Add one, within "
                f"the first {_TITLE_ROWS} rows. Its columns are {listed(self.labels) or 'empty'}."
            )

        def fit(role: str, at: int) -> tuple[bool, ...]:
            numeric = any(is_number(cells[at]) for cells in top)
            suits = numeric == (role in ("rating", "count"))
            hinted = bool(re.search(HINTS.get(role, role), self.columns[at]))
            return hinted and (suits or role == "rater"), hinted, suits, bool(self.header[at])

        found: dict[str, int] = {}
        for role in sorted(missing, key=lambda r: max(fit(r, at) for at in free), reverse=True):
            found[role] = max(free, key=lambda at: fit(role, at))
            free.remove(found[role])
        guess = " and ".join(f"{self.labels[found[role]]!r} is the {role}" for role in missing)
        pairs = [(role, found[role]) for role in missing]
        lacks = "lacks the columns" if missing[1:] else "has no column"
        raise self.unclear(f"{lacks} {' and '.join(missing)}.", f"If {guess}", pairs)

    def report(self, roles: Collection[str], grid: str = "", used: Collection[int] = ()) -> None:
        """Say what is read and what is left out. ``used`` are the columns of a ``grid``."""
        places = self.places(roles)
        taken = [
            role if column_name(self.header[at]) == role else f"{self.labels[at]!r} as {role}"
            for role, at in places.items()
        ]
        if used:
            taken.append(f"and as {grid} {listed([self.header[at] for at in used])}")
        read = {*places.values(), *used}
        rest = [name for at, name in enumerate(self.header) if name and at not in read]
        start = f", with its header in row {self.header_row}" if self.header_row > 1 else ""
        left_out = f" Left out: {listed(rest, 30)}." if rest else ""
        note(f"{self.name}{start}: the columns read are {', '.join(taken)}.{left_out}")
        if self.other_sheets:
            warn(
                f"{self.name}: only the sheet {self.sheet.title!r} was read. To read "
                f"{listed(self.other_sheets)}, save each as a file of its own."
            )


def read_table(file: TableFile, needed: Sequence[str], optional: Collection[str] = ()) -> Table:
    """The table that has a column for each ``needed`` role. It says which columns are read."""
    table = find_table(file, [*needed, *optional], [needed])
    table.require(needed)
    table.report([*needed, *optional])
    return table


def find_table(file: TableFile, roles: Collection[str], layouts: Sequence[Sequence[str]]) -> Table:
    """From a CSV, TSV, xlsx or JSON file, below any title rows.

    The header is the first row that names the user's columns and the other roles of a layout.
    Failing that, it is the first full row, so that the user can be shown the columns.
    """
    given = parse_columns(file.columns)
    named = {column_name(name) for _, name in given if not re.fullmatch(r"(#\d+)?", name)}
    tops = _tops(file)
    found = []
    for layout in [*layouts, []]:
        wanted = named | set(layout) - {role for role, _ in given}
        least = 2 if len(layouts) > 1 and len(layout) == 1 and len(layouts[0]) > 1 else 1
        for sheet, rows in tops if wanted else ():
            headers = (
                r
                for r in rows
                if wanted <= set(map(column_name, r[1])) and sum(map(bool, r[1])) >= least
            )
            found += [(sheet, row) for row in islice(headers, 1)]
        if found:
            break
    if found:  # a workbook's first sheet, or the delimiter that gives the most cells soonest
        sheet, (number, cells) = min(
            found, key=lambda f: () if f[0].title else (f[1][0], -len(f[1][1]))
        )
    else:
        _, sheet, (number, cells) = max((_first_full(*top) for top in tops), key=lambda f: f[0])
    others = [other.title for other, rows in tops if other.title != sheet.title and rows]
    table = Table(file.name, sheet, number, list(map(_clean, cells)), other_sheets=others)
    return replace(table, chosen=_chosen(table, given, [*roles, IGNORE]))


def _tops(file: TableFile) -> list[tuple[Sheet, list[Row]]]:
    """Each way to see the file, with those of its first rows that are not empty."""
    if is_workbook(file.data):
        sheets = workbook_sheets(file.name, file.data, file.max_bytes)
    else:
        sheets = text_sheets(file.name, decode(file.data, file.name, file.max_bytes))
    tops, errors = [], []
    for sheet in sheets:
        rows: list[Row] = []
        try:
            numbered = islice(
                _numbered(file.name, sheet, _TITLE_ROWS), _TITLE_ROWS if sheet.first else 1
            )
            rows.extend(row for row in numbered if any(row[1]))
        except CapError as error:
            errors.append(error)
        tops.append((sheet, rows))
    if not sheets or (len(errors) == len(sheets) and not any(rows for _, rows in tops)):
        raise errors[0] if errors else CapError(f"{file.name} has no visible sheet. Unhide one.")
    return tops


def _first_full(sheet: Sheet, rows: list[Row]) -> tuple[tuple[int, int], Sheet, Row]:
    """How much the rows look like a table, and the first that reaches their usual last column."""
    [(width, count)] = Counter(len(cells) for _, cells in rows).most_common(1) or [(0, 0)]
    ends = [min(width, max(at for at, cell in enumerate(cells, 1) if cell)) for _, cells in rows]
    row = rows[ends.index(max(ends))] if rows else (0, [])
    return (count * (width > 1), width), sheet, row


def _chosen(
    table: Table, given: list[tuple[str, str]], roles: list[str]
) -> list[tuple[str, int | None]]:
    names, chosen = list(map(column_name, table.header)), []
    for role, name in given:
        places = [at for at, own in enumerate(names) if name and own == column_name(name)]
        places = places or [at for at in range(len(names)) if name == f"#{at + 1}"]
        if role not in roles:
            problem = f"there is no role {role!r}. The roles are {', '.join(dict.fromkeys(roles))}"
        elif name and len(places) != 1:
            problem = f"{len(places) or 'no'} columns are named {name!r}"
        elif any(role == other != IGNORE or at in places for other, at in chosen):
            problem = f"{role}={name} repeats a role or a column. Give each once"
        else:
            chosen.append((role, places[0] if places else None))
            continue
        raise CapError(f"{table.name}: {problem}. Its columns are {listed(table.labels, 30)}.")
    return chosen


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
