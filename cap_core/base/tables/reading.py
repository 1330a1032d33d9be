"""Read a user's table as spreadsheets and editors save it. Every cell stays text.

Every reader settles its columns here, in one way: a role goes to the column that the user chose,
else to the one that bears its name. A needed role that is left over is asked for, with a proposal.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.base.tables.cells import column_name, is_number
from cap_core.base.tables.exports import original
from cap_core.base.tables.roles import IGNORE, Columns, UnclearColumns, hint, listed, parse_columns
from cap_core.base.tables.sheets import Row, Sheet, sheets_of
from cap_core.base.text_files import read_bytes

MAX_BYTES = 50_000_000
_TITLE_ROWS = 30

Record = tuple[int, dict[str, str]]
"""A row's number, and its cells by role."""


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


@dataclass(frozen=True)
class Table:
    """Rows are read as they are asked for, so that a reader can stop at a limit of its own."""

    sheet: Sheet
    header_row: int
    header: list[str]
    other_sheets: Sequence[str]
    chosen: dict[str, int | None] = field(default_factory=dict)
    """Roles that do not go by their own name, each with its column's place, or with none."""
    ignored: Sequence[int] = ()

    @property
    def name(self) -> str:
        return self.sheet.file

    @cached_property
    def columns(self) -> list[str]:
        """By place, the role that was chosen for a column, or else its own name."""
        roles = {at: role for role, at in self.chosen.items()} | dict.fromkeys(self.ignored, IGNORE)
        names = enumerate(map(column_name, self.header))
        return [roles.get(at, "" if name in self.chosen else name) for at, name in names]

    @cached_property
    def labels(self) -> list[str]:
        """By place, what ``--columns`` calls a column: its name if that is clear, else #1, #2…"""
        counts = Counter(map(column_name, self.header))
        return [
            cell if cell and cell.isprintable() and counts[column_name(cell)] == 1 else f"#{at}"
            for at, cell in enumerate(self.header, 1)
        ]

    @cached_property
    def top(self) -> list[list[str]]:
        return [cells for _, cells in islice(self.rows, _TITLE_ROWS)]

    @property
    def rows(self) -> Iterator[Row]:
        """From the top each time. Stripped, as long as the header, and without empty rows."""
        return self._rows(())

    def _rows(self, verbatim: Collection[int]) -> Iterator[Row]:
        names, width = list(map(column_name, self.header)), len(self.header)
        for number, raw in self.sheet.numbered(self.header_row, width, bool(verbatim)):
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

    def records(self, roles: Collection[str], verbatim: Collection[str] = ()) -> Iterator[Record]:
        """A role that the table lacks reads as empty. ``verbatim`` ones keep their white space."""
        places, blank = self.places(roles), dict.fromkeys(roles, "")
        for number, cells in self._rows(self.places(verbatim).values()):
            yield number, blank | {role: cells[place] for role, place in places.items()}

    def places(self, roles: Collection[str], grid: Collection[int] = ()) -> dict[str, int]:
        """Where those of the roles are that the table has. They and a ``grid`` must be readable."""
        places = {role: self.columns.index(role) for role in roles if role in self.columns}
        for role, place in places.items():
            if self.columns.count(role) > 1:
                raise self.assuming({role: place}).unclear(f"It has two columns named {role}.")
        if faulty := self.sheet.faults.keys() & {*places.values(), *grid}:
            raise self.error(*min(self.sheet.faults[at] for at in faulty))
        return places

    def assuming(self, roles: Mapping[str, int | None], ignored: Sequence[int] = ()) -> "Table":
        return replace(self, chosen={**self.chosen, **roles}, ignored=[*self.ignored, *ignored])

    def proposing(self, needed: Sequence[str]) -> "Table":
        """With a column for each role that is missing: by its name, else by what it holds."""
        missing = [role for role in needed if role not in self.columns]
        taken = {*needed, *self.chosen, IGNORE}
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
        pairs = [(role, "" if at is None else self.labels[at]) for role, at in self.chosen.items()]
        guesses = [f"{name!r} is the {role}" for role, name in pairs if name]
        guesses += ["those can be left out"] if self.ignored else []
        shown = f"Its header, if row {self.header_row} is one, has" if self.header_row else "It has"
        return UnclearColumns(
            f"{self.name}: {' '.join(problems)} {shown} the columns {listed(self.labels, 30)}. "
            f"Perhaps {', '.join(guesses)}.",
            pairs + [(IGNORE, self.labels[at]) for at in self.ignored],
        )

    def require(self, needed: Sequence[str]) -> None:
        if missing := [role for role in needed if role not in self.columns]:
            lacks = "lacks the columns" if missing[1:] else "has no column"
            raise self.proposing(needed).unclear(f"It {lacks} {' and '.join(missing)}.")

    def error(self, number: int, problem: object) -> CapError:
        return CapError(f"{self.name}, row {number}: {problem}")

    def report(
        self,
        roles: Collection[str],
        grid: Collection[int] = (),
        kind: str = "",
        kept: Sequence[int] = (),
        kept_to: str = "slice by",
    ) -> None:
        """Say what is read, ``kept`` and left out. Each column of a ``grid`` is of that kind."""
        places = self.places(roles, grid)
        taken = ", ".join(
            role if column_name(self.header[at]) == role else f"{self.labels[at]!r} as {role}"
            for role, at in places.items()
        )
        taken += f", and as {kind} {listed([self.header[at] for at in grid], 30)}" if grid else ""
        taken += f". Kept, to {kept_to}: {listed([self.labels[at] for at in kept])}" if kept else ""
        filled = {at for cells in [self.header, *self.top] for at, cell in enumerate(cells) if cell}
        rest = [self.labels[at] for at in sorted(filled - {*places.values(), *grid, *kept})]
        start = f", from row {self.header_row} on" if self.header_row > 1 else ""
        left_out = f" Left out: {listed(rest, 30)}." if rest else ""
        unasked = grid and len(rest) > len(self.ignored)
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
    table = find_table(file, needed, optional)
    table.require(needed)
    table.report([*needed, *optional])
    return table


def find_table(
    file: TableFile,
    needed: Sequence[str] = (),
    optional: Collection[str] = (),
    signs: Sequence[str] = (),
    least: int = 1,
) -> Table:
    """From a CSV, TSV, xlsx or JSON file, below any title rows. Roles may be left open.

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
    table = Table(sheet, number, list(map(_clean, cells)), others)
    return with_roles(table, file.columns, [*needed, *optional])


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


def _clean(cell: str, strip: str | None = None) -> str:
    """No-break spaces come with text pasted from the web, and look like any other."""
    return original(cell.replace("\u00a0", " ").replace("\u202f", " ").strip(strip))
