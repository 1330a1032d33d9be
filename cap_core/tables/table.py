"""A user's table: its rows, and the role that each column plays.

Every reader settles its columns in one way. A role goes to the column that the user chose, or else
to the one that bears its name. For a needed role that is left over, the user is asked.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.tables.cells import column_name, folded
from cap_core.tables.exports import original
from cap_core.tables.roles import (
    IGNORE,
    UnclearColumns,
    hint,
    is_misspelling,
    is_other_name,
    quoted,
)
from cap_core.tables.sheets import Row, Sheet

_TOP_ROWS = 30
_MOST_COLUMNS = 1000
"""No more than these are searched for a column that looks like a role's."""
_SPAN_NAMES = re.compile("span|pool|phrase|idiom|compound|expression|mwe|entity|constituent")

Record = tuple[int, dict[str, str]]
"""A row's number, and its cells by role."""


@dataclass(frozen=True)
class Table:
    """A header and the rows under it. A column's *place* is its index, counted from 0.

    Rows are read as they are asked for, so that a reader can stop at a limit of its own.
    """

    sheet: Sheet
    header_row: int
    header: list[str]
    other_sheets: Sequence[str]
    chosen: dict[str, int | None] = field(default_factory=dict)
    """The roles that were chosen, each with its column's place, or None if no column has it."""
    ignored: Sequence[int] = ()
    held: Sequence[Row] | None = None
    """The rows, if a reader that goes over them several times has put them here."""

    @property
    def name(self) -> str:
        return self.sheet.file

    @cached_property
    def columns(self) -> list[str]:
        """By place, the role that was chosen for a column, or else its own name."""
        # A column loses its own name if that role was given to another, or to none.
        names = ["" if name in self.chosen else name for name in map(column_name, self.header)]
        for role, place in self.chosen.items():
            if place is not None:
                names[place] = role
        for place in self.ignored:
            names[place] = IGNORE
        return names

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
        """The cells of the first rows."""
        return [cells for _, cells in islice(self.rows, _TOP_ROWS)]

    @property
    def rows(self) -> Iterator[Row]:
        """The rows that are not empty, with their cells stripped and padded to the header's."""
        return self._rows(()) if self.held is None else iter(self.held)

    def _rows(self, verbatim: Collection[int]) -> Iterator[Row]:
        names, width = list(map(column_name, self.header)), len(self.header)
        for number, raw in self.sheet.numbered(self.header_row, width, bool(verbatim)):
            if number <= self.header_row or not any(raw):
                continue
            cells = [cell and cleaned(cell) for cell in raw]
            if any(cells[width:]):
                raise CapError(
                    f"{self.name}, row {number} has more cells than the header. Name every column, "
                    "and put quotes around a cell that contains the separator."
                )
            if not any(cells) or _repeats(cells, names):
                continue
            for place in verbatim:
                if place < len(raw):
                    cells[place] = cleaned(raw[place], strip="")
            yield number, cells[:width] + [""] * (width - len(cells))

    def records(self, roles: Collection[str], verbatim: Collection[str] = ()) -> Iterator[Record]:
        """Each row's cells by role, empty if no column has it. ``verbatim`` ones keep spaces."""
        places, blank = self.places(roles), dict.fromkeys(roles, "")
        rows = self._rows(self.places(verbatim).values()) if verbatim else self.rows
        for number, cells in rows:
            yield number, blank | {role: cells[place] for role, place in places.items()}

    def places(self, roles: Collection[str], grid: Collection[int] = ()) -> dict[str, int]:
        """The place of each role that has a column. A fault there, or in ``grid``, is refused."""
        places = {role: self.columns.index(role) for role in roles if role in self.columns}
        for role in places:
            if self.columns.count(role) > 1:
                raise self.unclear(f"It has two columns named {role}.", open_roles=[role])
        if faulty := self.sheet.faults.keys() & {*places.values(), *grid}:
            raise self.error(*min(self.sheet.faults[at] for at in faulty))
        return places

    def assuming(self, roles: Mapping[str, int | None], ignored: Sequence[int] = ()) -> "Table":
        """A copy in which these roles have these places, and these places are ignored."""
        return replace(self, chosen={**self.chosen, **roles}, ignored=[*self.ignored, *ignored])

    def require(self, needed: Sequence[str], *problems: str) -> None:
        """Ask for each needed role that has no column. ``problems`` say why they are needed."""
        missing = [role for role in needed if role not in self.columns]
        if not missing:
            return
        unused = [at for at, name in enumerate(self.columns) if name not in {*needed, IGNORE}]
        if len(unused) < len(missing) or not self.top:
            raise CapError(
                f"{self.name} has no header row that names {' or '.join(missing)}, with rows below "
                f"it. It needs {_and(needed)}, and has the columns {quoted(self.labels)}."
            )
        lacks = "lacks the columns" if len(missing) > 1 else "has no column"
        problems = (*problems, f"It {lacks} {_and(missing)}.")
        if proposal := self._by_other_names(missing, unused):
            raise self.assuming(proposal).unclear(*problems)
        raise self.unclear(*problems, open_roles=missing)

    def _by_other_names(self, roles: Sequence[str], unused: Sequence[int]) -> dict[str, int]:
        """A column for each role, if each has just one that bears another name for it."""
        places: dict[str, int] = {}
        for role in roles:
            named = [at for at in unused if is_other_name(role, self.columns[at])]
            if len(named) != 1 or named[0] in places.values():
                return {}
            places[role] = named[0]
        return places

    def lookalikes(self, role: str, known: Collection[str] = ()) -> list[int]:
        """The columns that may be meant for an optional role about which nothing was said.

        Columns with a role, and those with a ``known`` name, are not among them.
        """
        if role in self.columns or role in self.chosen:
            return []
        taken = {*known, *self.chosen, IGNORE}
        unused = [at for at, name in enumerate(self.columns[:_MOST_COLUMNS]) if name not in taken]
        if role == "sentence":
            return [at for at in unused if self._may_hold_sentences(at)]
        if role == "spans":
            return [at for at in unused if self._may_hold_spans(at)]
        is_like = is_other_name if role == "foil" else is_misspelling
        return [at for at in unused if is_like(role, self.columns[at])]

    def _may_hold_spans(self, at: int) -> bool:
        """Whether it is named nearly "spans", or for phrases and holds parts of the prompts."""
        if is_misspelling("spans", self.columns[at]):
            return True
        if not _SPAN_NAMES.search(self.columns[at]):
            return False
        prompts = [place for place, name in enumerate(self.columns) if name in ("prompt", "good")]
        filled = [row for row in self.top if row[at]]
        inside = [row for row in filled if any(folded(row[at]) in folded(row[p]) for p in prompts)]
        return 2 * len(inside) > len(filled)

    def _may_hold_sentences(self, at: int) -> bool:
        """Judged by its name or, as that may be in any language, by its first cells."""
        name, texts = self.columns[at], [row[at] for row in self.top]
        if name == "phrase" or not any(texts):
            return False
        if is_other_name("sentence", name):
            return True
        if hint("sentence", name) and any(len(text.split()) > 3 for text in texts):
            return True
        phrase = self.columns.index("phrase") if "phrase" in self.columns else None
        phrases = ["" if phrase is None else row[phrase] for row in self.top]
        return 2 * sum(map(_is_sentence, texts, phrases)) >= len(texts)

    def ask_about(self, role: str, known: Collection[str] = ()) -> None:
        """Ask about a column that looks like an optional role's, so that it is not passed over."""
        found = self.lookalikes(role, known)
        if not found:
            return
        problem = (
            f"It has no column {role}, but {quoted([self.labels[at] for at in found])} may be one."
        )
        refusal = f"To have none read, add --columns {role}= instead."
        if len(found) == 1:
            raise self.assuming({role: found[0]}).unclear(problem, refusal)
        raise self.unclear(problem, refusal, open_roles=[role])

    def unclear(self, *problems: str, open_roles: Sequence[str] = ()) -> UnclearColumns:
        """A refusal that lists the columns, and proposes the roles that are chosen here.

        Nothing is proposed for ``open_roles``, whose columns the user must name.
        """
        pairs = [(role, "" if at is None else self.labels[at]) for role, at in self.chosen.items()]
        shown = f"Its header, if row {self.header_row} is one, has" if self.header_row else "It has"
        columns = quoted(self.labels, 30)
        problem = f"{self.name}: {' '.join(problems)} {shown} the columns {columns}."
        guesses = [f"{name!r} is the {role}" for role, name in pairs if name]
        if guesses and not open_roles:
            problem += f" Perhaps {', '.join(guesses)}."
        pairs += [(IGNORE, self.labels[at]) for at in self.ignored]
        return UnclearColumns(problem, pairs, open_roles)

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
        said = ", ".join(
            role if column_name(self.header[at]) == role else f"{self.labels[at]!r} as {role}"
            for role, at in places.items()
        )
        if grid:
            said += f", and as {kind} {quoted([self.header[at] for at in grid], 30)}"
        if kept:
            said += f". Kept, to {kept_to}: {quoted([self.labels[at] for at in kept])}"
        filled = {at for cells in [self.header, *self.top] for at, cell in enumerate(cells) if cell}
        if unread := sorted(filled - {*places.values(), *grid, *kept}):
            said += f". Left out: {quoted([self.labels[at] for at in unread], 30)}"
        start = f", from row {self.header_row} on" if self.header_row > 1 else ""
        note(f"{self.name}{start}: columns read: {said}.")
        if self.other_sheets:
            warn(
                f"{self.name}: only the sheet {self.sheet.title!r} was read. To read "
                f"{quoted(self.other_sheets)}, save each as a file of its own."
            )

    def tell(self, found: Mapping[str, Sequence[str]]) -> None:
        """Warn once of each kind of cell or row, with how many there are and the first few."""
        for what, cells in found.items():
            if cells:
                warn(f"{self.name}: {what} ({len(cells):,}): {quoted(cells)}.")


def _repeats(cells: Sequence[str], names: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined. Its first cell is quick."""
    return column_name(cells[0]) in names[:1] and list(map(column_name, cells)) == names


def _and(roles: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(roles[:-1]), roles[-1]]))


def _is_sentence(text: str, phrase: str) -> bool:
    """Whether it is running text, or at least holds the phrase and more."""
    has_phrase = bool(phrase) and folded(phrase) in folded(text)
    return len(text.split()) > 4 or (has_phrase and len(text) > len(phrase) + 2)


def cleaned(cell: str, strip: str | None = None) -> str:
    """A stripped cell with plain spaces, as text pasted from the web may have no-break ones."""
    return original(cell.replace("\u00a0", " ").replace("\u202f", " ").strip(strip))
