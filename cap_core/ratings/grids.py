"""A grid has phrases down its side and raters along its top, or the other way round."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from cap_core.base.notices import note
from cap_core.ratings.dataset import SET_COLUMNS, Scale
from cap_core.ratings.groups import Group, GroupedFile
from cap_core.ratings.long_tables import DETAILS
from cap_core.ratings.scale_points import is_no_sense, number_in
from cap_core.ratings.totals import computed_columns, named_as_statistics
from cap_core.tables import cells
from cap_core.tables.reading import Record, Table
from cap_core.tables.roles import IGNORE, hint, quoted
from cap_core.tables.sheets import Row

_LABEL = re.compile(r"|unnamed:_\d+|(item_?)?id|item|index|no\.|#")
"""Names of a column that numbers the rows."""
_FIELD = re.compile(
    r"status|finished|progress|(start|end|recorded|submit)date|duration(_\(.*)?|ipaddress|consent"
    r"|timestamp|time|time_taken|rt|worktimeinseconds|location(lat|long)itude|(study|session)_id"
    r"|age|gender|sex|trial|order|list|group|condition|length|(log_?)?freq(uency)?|"
    r"head|modifier|familiarity|" + "|".join(DETAILS)
)
"""What survey tools and experiments record."""
_SAMPLE = 200
"""So many rows are enough to tell that a column was computed, and the other way round."""
_COMMENT = re.compile(r"(comment|note|remark)s?|feedback|gender|sex|e-?mail|date")
_ADVICE = {
    "phrase": "To store one column of means as a single rater, add --columns rater=,rating=NAME",
    "rater": "If it has a row for each rating, add --columns phrase=NAME,rating=NAME",
}


@dataclass(frozen=True)
class RatingGrid:
    table: Table
    answers: dict[int, list[str]]
    """By place, the filled cells of each column that has no role."""
    columns: list[int]
    """Those that may hold ratings."""
    text: list[int]
    """Those that hold only words, most of which no other column has, unlike a scale's labels."""

    @property
    def side(self) -> str:
        return "phrase" if "phrase" in self.table.columns else "rater"

    @property
    def top(self) -> str:
        return "rater" if self.side == "phrase" else "phrase"

    def name(self, column: int) -> str:
        return self.table.header[column] or self.table.labels[column]


def read_grid(table: Table, scale: Scale) -> RatingGrid:
    taken, is_missing = {*_side_roles(table), IGNORE}, cache(cells.is_missing)
    answers = {
        at: [cell for cell in column if not is_missing(cell)]
        for at, column in enumerate(zip(*(row for _, row in table.rows), strict=True))
        if table.columns[at] not in taken
    }
    counts = Counter(answer for column in answers.values() for answer in set(column))
    is_rating = cache(lambda cell: number_in(cell) is not None or is_no_sense(cell))
    columns, text = [], []
    for at, column in answers.items():
        has_labels = 2 * sum(counts[cell] > 1 for cell in column) >= len(column)
        if column and not has_labels and not any(map(is_rating, column)):
            text.append(at)
        elif _LABEL.fullmatch(table.columns[at]) and _only_numbers_rows(column, scale):
            continue
        elif column or "phrase" not in table.columns:  # a phrase that nobody rated is kept
            columns.append(at)
    return RatingGrid(table, answers, columns, text)


def _side_roles(table: Table) -> list[str]:
    return list(SET_COLUMNS) if "phrase" in table.columns else ["rater"]


def layout(grid: RatingGrid, scale: Scale) -> GroupedFile:
    """Plain columns that are named alike are a group. So is each doubtful kind of column or row."""
    table, down = grid.table, grid.table.columns.index(grid.side)
    rows = list(table.rows)
    sample = _numbers(rows[:_SAMPLE], grid.columns)
    columns, doubts = _without_totals({at: grid.name(at) for at in grid.columns}, grid.top, sample)
    sample = _numbers(rows, [at for at in columns if at not in doubts][:_SAMPLE]).T
    names = {n: row[down] for n, (_, row) in enumerate(rows)}
    kept_rows, row_doubts = _without_totals(names, grid.side, sample)
    if totals := [names[n] for n in sorted(names.keys() - kept_rows)]:
        note(f"{table.name}: rows left out, as they are computed from others: {quoted(totals)}.")
    plain_rows = [rows[n] for n in kept_rows if n not in row_doubts]

    kinds = defaultdict[str, list[int]](list)
    for at in columns:
        given = [row[at] for _, row in plain_rows]
        kinds[doubts.get(at) or _doubt(table.columns[at], given, grid.top, scale)].append(at)
    if list(kinds) == [_off_scale(scale)]:  # then the scale is wrong, as reading will say
        kinds = defaultdict(list, {"": columns})
    plain_columns = kinds.get("", columns)

    def group(title: str, own_rows: Sequence[Row], own: Sequence[int], doubt: str) -> Group:
        by_phrase = grid.side == "phrase"
        phrases = [row[down] for _, row in own_rows] if by_phrase else list(map(grid.name, own))
        answers = {row[at] for _, row in own_rows for at in own} - {""}
        return Group(title, phrases, list(answers), doubt)

    of_columns, of_rows = {}, {}
    for doubt, of_kind in sorted(kinds.items()):
        for own in [of_kind] if doubt else _named_alike(grid, of_kind):
            title = f"As {grid.top}s: {quoted(list(map(grid.name, own)), 6)}"
            of_columns[group(title, plain_rows, own, doubt or _may_be_long(grid))] = own
    for n, doubt in row_doubts.items():
        title = f"As a {grid.side}: {names[n]!r}"
        of_rows[group(title, [rows[n]], plain_columns, doubt)] = rows[n]

    def records(chosen: Sequence[Group]) -> Iterator[Record]:
        own = sorted(at for group in chosen for at in of_columns.get(group, ()))
        own_rows = [of_rows[group] for group in chosen if group in of_rows]
        if own:
            own_rows = sorted([*plain_rows, *own_rows])
        table.report(_side_roles(table), own or plain_columns, f"{grid.top}s")
        return _records(grid, own_rows, own or plain_columns)

    groups = [group for group in (*of_columns, *of_rows) if group.answers]
    return GroupedFile(table, groups, records, advice=_ADVICE[grid.side])


def _named_alike(grid: RatingGrid, columns: Sequence[int]) -> list[list[int]]:
    """The columns by the form of their names, so that “syllables” stands apart from P1 and P2."""
    forms = defaultdict[str, list[int]](list)
    for at in filter(grid.answers.get, columns):
        name = grid.name(at)
        if grid.top == "phrase":
            form = "words" if re.search(r"[\s_-]", name) else "word"
        elif any(map(str.isdigit, name)):
            form = "numbered"
        else:
            form = "lower case" if name.islower() else "capitalised"
        forms[form].append(at)
    largest, *others = sorted(forms.values(), key=len, reverse=True) or [[]]
    unrated = [at for at in columns if not grid.answers[at]]
    return [sorted(largest + unrated), *others]


def _may_be_long(grid: RatingGrid) -> str:
    """The doubt that another column names the rater or the phrase of each row, if there is one."""
    table = grid.table
    down = [tuple(row.values()) for _, row in table.records([grid.side, "sentence"])]
    if len(set(down)) < len(down):
        return f"Some {grid.side}s have several rows, so it may have a row for each rating."
    words = [grid.name(at) for at in grid.text if not _COMMENT.fullmatch(table.columns[at])]
    if not words or (grid.side == "phrase" and len(grid.columns) > 1):
        return ""
    return f"It may instead have a row for each rating, with the {grid.top} in {quoted(words, 3)}."


def _only_numbers_rows(column: Sequence[str], scale: Scale) -> bool:
    """Whether it counts up from 0 or 1, or has nothing that could be a rating."""
    numbers = [number_in(cell) for cell in column]
    is_off = not any(n is not None and scale.low <= n <= scale.high for n in numbers)
    return is_off or _counts_up(column)


def _counts_up(column: Sequence[str]) -> bool:
    counts = ([str(n + first) for n in range(len(column))] for first in (0, 1))
    return list(column) in counts


def _numbers(rows: Sequence[Row], columns: Sequence[int]) -> np.ndarray:
    read = cache(number_in)
    values = [[read(row[at]) for at in columns] for _, row in rows]
    return np.array(values, dtype=float).reshape(len(rows), len(columns))


def _without_totals(
    names: Mapping[int, str], among: str, values: np.ndarray
) -> tuple[list[int], dict[int, str]]:
    """The places of the columns to keep, and the doubt about each that may be a statistic.

    A column is dropped unasked only if both its name and its arithmetic say that it is one.
    """
    places, named = list(names), named_as_statistics(names.values(), among)
    suspects = {n for n, name in enumerate(names.values()) if name in named}
    computed = computed_columns(values, suspects, among)
    kept, doubts = [], {}
    for n, at in enumerate(places):
        if n in suspects and n in computed:
            continue
        kept.append(at)
        if n in suspects:
            doubts[at] = "This is the name of a statistic."
        elif n in computed:
            doubts[at] = f"This equals the {computed[n]} of others, so it may have been computed."
    return kept, doubts


def _doubt(name: str, column: Sequence[str], top: str, scale: Scale) -> str:
    numbers = [number for number in map(number_in, set(column)) if number is not None]
    if not all(number.is_integer() for number in numbers):
        return "There are fractions, so these may be means."
    is_measure = top == "rater" and hint("rating", name) > 0
    if is_measure or _FIELD.fullmatch(name) or _LABEL.fullmatch(name):
        return f"These are not named like {top}s."
    if len(column) > 3 and _counts_up(column):
        return "This counts the rows."
    if 2 * sum(not scale.low <= number <= scale.high for number in numbers) > len(numbers):
        return _off_scale(scale)
    return ""


def _off_scale(scale: Scale) -> str:
    return f"Most of the numbers are outside the scale {scale}."


def _records(grid: RatingGrid, rows: Sequence[Row], columns: Sequence[int]) -> Iterator[Record]:
    """The cells as the rows of a long table. A repeated phrase is a further item.

    Empty cells are skipped, except so that a phrase that nobody rated is still named.
    """
    table = grid.table
    places, seen, repeats = table.places(_side_roles(table)), Counter[str](), []

    def counted(record: dict[str, str]) -> dict[str, str]:
        if phrase := record.get("phrase"):
            seen[phrase] += 1
            record["occurrence"] = str(seen[phrase])
            if seen[phrase] > 1 and not record.get("sentence"):
                repeats.append(phrase)
        return record

    along = {at: counted({grid.top: grid.name(at)}) for at in columns}
    for done, (number, row) in enumerate(rows):
        down = counted({role: row[at] for role, at in places.items()})
        filled = [at for at in columns if row[at]]
        shown = (filled or columns[:1]) if grid.side == "phrase" else (filled if done else columns)
        for at in shown:
            yield number, down | along[at] | {"rating": row[at]}
    table.tell({"repeated phrases, read as further items": repeats})
