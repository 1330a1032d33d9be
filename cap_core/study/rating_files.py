"""Read ratings from a table that is long (a row for each rating) or wide (a grid)."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from cap_core.corpora import cells
from cap_core.corpora.cells import column_name
from cap_core.corpora.tables import Record, Table, TableFile, find_table
from cap_core.errors import CapError
from cap_core.study.dataset import PHRASE_COLUMNS, Scale
from cap_core.study.phrase_sets import MAX_PHRASES, PhraseRow, check_size, phrase_row

MAX_RATINGS = 1_000_000

_LONG = ("rater", "phrase", "rating")
_NUMBERS = ("rating", "left_rating", "right_rating")
_COLUMNS = ("rater", *PHRASE_COLUMNS, *_NUMBERS, "occurrence", "no_sense", "seconds", "excluded")
_SUMMARY = re.compile(r"(^|_)(mean|average|avg|median|total|stdev)(_|$)")
_LABELS = {"", "id", "item", "no.", "#", "unnamed:_0", *PHRASE_COLUMNS}
_NO_SENSE = ("does not make sense", "doesn't make sense", "no sense")
_LAYOUTS = (
    "Name the columns rater, phrase and rating; or give a column phrase and one for each rater; "
    "or a column rater and one for each phrase."
)

Item = tuple[str, int]
"""A phrase, and which of its occurrences in the set it is, from 1."""


@dataclass(frozen=True, slots=True)
class Answer:
    row: int
    values: tuple[float | None, bool, float | None, float | None]
    """The rating, whether the phrase made no sense, and the ratings of its children."""
    seconds: float | None


@dataclass(frozen=True)
class RatingsFile:
    name: str
    scale: Scale
    phrases: dict[Item, PhraseRow]
    answers: dict[tuple[str, Item], Answer]
    excluded: set[str]
    passed_over: list[str]
    """A grid's columns or rows that are not a rater's."""

    def summary(self, study: str, added: int) -> str:
        raters = list(dict.fromkeys(rater for rater, _ in self.answers))
        named = ", ".join(map(repr, raters[:5])) + (", …" if len(raters) > 5 else "")
        return (
            f"Read {len(self.answers):,} ratings of {len(self.phrases):,} phrases by "
            f"{len(raters):,} raters ({named}). {added:,} were new to the study {study!r}."
        ) + "".join(f" {name!r} was not read as a rater." for name in self.passed_over[:10])


def read_ratings(file: TableFile, scale: Scale) -> RatingsFile:
    """All of the file, or an error that names a row. An empty rating is one that was not given."""
    table = _find(file)
    fold = cache(cells.folded)
    read = RatingsFile(file.name, scale, {}, {}, set(), [])
    spellings: dict[tuple[str, int, str], tuple[str, int]] = {}
    occurrences: set[float] = set()
    for number, record in _records(table, read.passed_over):
        try:
            occurrence = _occurrence(record["occurrence"], occurrences)
            for column, scope in (("rater", 1), ("phrase", occurrence)):
                typed = record[column] = cells.label(record[column], column)
                first, row = spellings.setdefault((column, scope, fold(typed)), (typed, number))
                if first != typed:
                    raise CapError(
                        f"the {column} {typed!r} is nearly the {first!r} of row {row}. Spell them "
                        "alike if they are one, and more differently if not."
                    )
            _add(read, number, record, occurrence)
        except CapError as error:
            raise table.error(number, f"{error} Nothing was imported.") from None
        if len(read.phrases) > MAX_PHRASES:
            break
    check_size(file.name, len(read.phrases))
    if not read.answers:
        raise CapError(f"{file.name} has no ratings. {_LAYOUTS}")
    return read


def _find(file: TableFile) -> Table:
    table = find_table(file, _COLUMNS, [_LONG, ["phrase"], ["rater"], ["rating"]])
    if not {*_LONG} & {*table.columns} and table.header[:1] != [""]:
        raise CapError(f"{file.name} has no header row that says what it holds. {_LAYOUTS}")
    named = [name for name in _LONG if name in table.columns]
    if len(named) == 2 or named == ["rating"]:
        lacking = " or ".join(name for name in _LONG if name not in named)
        raise CapError(f"{file.name} has no column {lacking}. {_LAYOUTS}")
    return table


def _records(table: Table, passed_over: list[str]) -> Iterator[Record]:
    """Any layout as the rows of a long table. In a grid, a repeated phrase is a further item.

    A grid's empty cells are skipped, except so that a phrase that nobody rated is still named.
    """
    if "rating" in table.columns:
        return table.records(_COLUMNS)
    if table.sheet.faults:  # a grid uses every column
        raise table.error(*min(table.sheet.faults.values()))
    return (_by_phrase if "phrase" in table.columns else _by_rater)(table, passed_over)


def _summaries(names: Iterable[str]) -> set[str]:
    """SD and N may be a rater's initials, unless there is a mean beside them."""
    keys = {name: column_name(name) for name in names}
    found = {name for name, key in keys.items() if _SUMMARY.search(key)}
    return found and found | {name for name, key in keys.items() if key in ("sd", "n")}


def _by_phrase(table: Table, passed_over: list[str]) -> Iterator[Record]:
    rows = list(islice(table.rows, MAX_PHRASES + 1))
    records = list(islice(table.records(_COLUMNS), len(rows)))
    if 2 * len({record["phrase"] for _, record in records}) <= len(records) > 1:
        raise CapError(f"{table.name} repeats its phrases, but has no column rating. {_LAYOUTS}")
    check_size(table.name, len(rows))
    summaries, raters = _summaries(table.header), []
    columns = zip(*(row for _, row in rows), strict=True)
    for place, (name, column) in enumerate(zip(table.header, columns, strict=True)):
        if column_name(name) in _LABELS:
            continue
        if name not in summaries and any(map(cells.is_number, filter(None, column))):
            raters.append((place, name))
        else:
            passed_over.append(name)
    seen: Counter[str] = Counter()
    for (number, record), (_, row) in zip(records, rows, strict=True):
        seen[record["phrase"]] += 1
        record["occurrence"] = str(seen[record["phrase"]])
        for at, name in [rater for rater in raters if row[rater[0]]] or raters[:1]:
            yield number, record | {"rater": name, "rating": row[at]}


def _by_rater(table: Table, passed_over: list[str]) -> Iterator[Record]:
    side = table.columns.index("rater") if "rater" in table.columns else 0
    rows = list(table.rows)
    summaries = _summaries(row[side] for _, row in rows)
    passed_over += sorted(summaries)
    seen: Counter[str] = Counter()
    items, blank = {}, dict.fromkeys(_COLUMNS, "")
    for place, phrase in enumerate(table.header):
        if phrase and place != side:
            seen[phrase] += 1
            items[place] = {"phrase": phrase, "occurrence": str(seen[phrase])}
    for done, (number, row) in enumerate(row for row in rows if row[1][side] not in summaries):
        for place in [place for place in items if row[place] or not done]:
            yield number, blank | items[place] | {"rater": row[side], "rating": row[place]}


def _occurrence(cell: str, seen: set[float]) -> int:
    """A column of zeros says nothing, but 0 beside 1 would merge two items."""
    value = cells.number(cell, "occurrence")
    seen |= set() if value is None else {value}
    mixed = 0 in seen and len(seen) > 1
    if value is not None and (mixed or not value.is_integer() or not 0 <= value <= MAX_RATINGS):
        raise CapError(f"the occurrence is {cell}. Number a phrase's occurrences 1, 2 and so on.")
    return int(value or 1)


def _add(read: RatingsFile, number: int, record: dict[str, str], occurrence: int) -> None:
    phrase, rater = phrase_row(record), record["rater"]
    item = (phrase[0], occurrence)
    read.phrases.setdefault(item, phrase)
    no_sense = cells.flag(record["no_sense"], "no_sense")
    if record["rating"].lower() in _NO_SENSE:
        record["rating"], no_sense = "", True
    rating, left, right = (_on_scale(record[name], name, read.scale) for name in _NUMBERS)
    if rating is None and not no_sense:
        return
    if rating is not None and no_sense:
        raise CapError("it has both a rating and no_sense. Keep one.")
    answer = Answer(
        number, (rating, no_sense, left, right), cells.number(record["seconds"], "time")
    )
    earlier = read.answers.setdefault((rater, item), answer)
    if earlier.values != answer.values:
        raise CapError(
            f"{rater!r} gave {phrase[0]!r} another rating in row {earlier.row}. Keep one, or "
            "number them 1 and 2 in a column named occurrence."
        )
    if len(read.answers) > MAX_RATINGS:
        raise CapError(f"the limit of {MAX_RATINGS:,} ratings is passed. Split the file.")
    if cells.flag(record["excluded"], "excluded"):
        read.excluded.add(rater)


def _on_scale(cell: str, column: str, scale: Scale) -> float | None:
    value = cells.number(cell, column.replace("_", " "))
    if value is not None and not scale.low <= value <= scale.high:
        raise CapError(
            f"the rating {cell} is outside the scale {scale}. Correct it, or state the scale."
        )
    return value
