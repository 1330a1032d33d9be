"""Read ratings from a table that is long (a row for each rating) or wide (a grid)."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from cap_core.base.errors import CapError
from cap_core.base.tables import cells
from cap_core.base.tables.reading import Record, Table, TableFile, with_roles
from cap_core.base.tables.roles import listed
from cap_core.base.tables.sheets import MAX_ROWS
from cap_core.ratings.dataset import MAX_PHRASES, SET_COLUMNS, Scale
from cap_core.ratings.layouts import NO_SENSE, ROLES, grid_columns, ratings_table, statistics
from cap_core.ratings.phrase_sets import (
    Found,
    PhraseRow,
    check_size,
    flagged,
    optional_number,
    phrase_row,
    sentence_in,
)
from cap_core.ratings.survey_tools import survey_export

MAX_RATINGS = 1_000_000

_NUMBERS = ("rating", "left_rating", "right_rating")

PhraseKey = tuple[str, int]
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
    phrases: dict[PhraseKey, PhraseRow]
    answers: dict[tuple[str, PhraseKey], Answer]
    excluded: set[str]
    sentences: dict[PhraseKey, str] = field(default_factory=dict)

    def summary(self, study: str, added: int) -> str:
        raters = list(dict.fromkeys(rater for rater, _ in self.answers))
        return (
            f"Read {len(self.answers):,} ratings of {len(self.phrases):,} phrases by "
            f"{len(raters):,} rater{'s' * (len(raters) > 1)} ({listed(raters, 5)}). "
            f"{added:,} were new to the study {study!r}."
        )


def read_ratings(file: TableFile, scale: Scale) -> RatingsFile:
    """All of the file, or an error that names a row. An empty rating is one that was not given."""
    found: Found = defaultdict(list)
    table, records = _records(file, scale, found)
    read, fold = RatingsFile(file.name, scale, {}, {}, set()), cache(cells.folded)
    numbers = defaultdict[str, dict[str | None, int]](dict)
    spellings: dict[tuple[str, int, str], tuple[str, int]] = {}
    occurrences: set[float] = set()
    for number, record in records:
        try:
            occurrence, sentence = (
                _occurrence(record["occurrence"], occurrences),
                sentence_in(record["sentence"]),
            )
            if not record["occurrence"]:  # then each of a phrase's sentences is an item
                own = numbers[fold(record["phrase"])]
                occurrence = own.setdefault(sentence, len(own) + 1)
            for column, scope in (("rater", 1), ("phrase", occurrence)):
                typed = record[column] = cells.label(record[column], column)
                first, row = spellings.setdefault((column, scope, fold(typed)), (typed, number))
                if first != typed:
                    raise CapError(
                        f"the {column} {typed!r} is nearly the {first!r} of row {row}. Spell them "
                        "alike if they are one, and more differently if not."
                    )
            _add(read, number, record, occurrence, found)
            item = record["phrase"], occurrence
            if sentence and read.sentences.setdefault(item, sentence) != sentence:
                raise CapError(
                    f"{item[0]!r} has another sentence under the same occurrence in an earlier "
                    "row. Give each sentence its own number, or remove the column occurrence."
                )
        except CapError as error:
            raise table.error(number, f"{error} Nothing was imported.") from None
        if len(read.answers) > MAX_RATINGS:
            raise CapError(
                f"{file.name}: the limit of {MAX_RATINGS:,} ratings is passed. Split it."
            )
        if len(read.phrases) > MAX_PHRASES:
            break
    check_size(file.name, len(read.phrases))
    if not read.answers:
        raise CapError(f"{file.name} has no ratings. Fill some in, or choose other columns.")
    read.phrases.update(zip(list(read.phrases), flagged(read.phrases.values()), strict=True))
    if "rater" in table.columns:
        doubtful = statistics({rater for rater, _ in read.answers}, "rater")
        found["raters that were read, but are named like a statistic"] = sorted(doubtful)
    table.tell(found)
    return read


def _records(file: TableFile, scale: Scale, found: Found) -> tuple[Table, Iterator[Record]]:
    """Whatever the layout, as the rows of a long table."""
    if export := survey_export(file):
        table, blank = (
            with_roles(export.table, file.columns, export.roles),
            dict.fromkeys(ROLES, ""),
        )
        return table, ((n, blank | record) for n, record in export.records(table, scale, found))
    grid = grid_columns(table := ratings_table(file))
    _check_count(table, grid or [table.columns.index("rating")])
    return table, _gridded(table, grid, found) if grid else _long(table)


def _check_count(table: Table, places: list[int]) -> None:
    """Counting is far quicker than reading, so a file past the limit is refused first."""
    count, missing = 0, cache(cells.is_missing)
    for row in islice(table.sheet.rows(table.header_row, False), table.header_row or 1, MAX_ROWS):
        for at in places if row else ():
            count += at < len(row) and not missing(row[at].strip())
        if count > MAX_RATINGS:
            raise CapError(
                f"{table.name}: the limit of {MAX_RATINGS:,} ratings is passed. Split the file."
            )


def _long(table: Table) -> Iterator[Record]:
    """With no rater, the column of ratings stands for one."""
    name = table.header[table.columns.index("rating")] or "rating"
    lone = {} if "rater" in table.columns else {"rater": name}
    studies = set()
    for number, record in table.records([*ROLES, "study"]):
        studies.add(record["study"])
        yield number, record | lone
    if len(studies) > 1:
        table.tell({"several studies are read as one": sorted(studies)})


def _gridded(table: Table, grid: list[int], found: Found) -> Iterator[Record]:
    """A grid as the rows of a long table. A repeated phrase is a further item.

    Empty cells are skipped, except so that a phrase that nobody rated is still named.
    """
    by_phrase, blank = "phrase" in table.columns, dict.fromkeys(ROLES, "")
    side, top = ("phrase", "rater") if by_phrase else ("rater", "phrase")
    places, seen = table.places(SET_COLUMNS if by_phrase else [side]), Counter[str]()

    def counted(record: dict[str, str]) -> dict[str, str]:
        if phrase := record.get("phrase"):
            seen[phrase] += 1
            record["occurrence"] = str(seen[phrase])
            unexplained = seen[phrase] > 1 and not record.get("sentence")
            found["repeated phrases, read as further items"] += [phrase] * unexplained
        return record

    rows = list(islice(table.rows, 2 * MAX_PHRASES if by_phrase else None))
    totals = statistics((row[places[side]] for _, row in rows), side)
    found[f"rows left out, as statistics and not {side}s"] = sorted(totals)
    along = {at: counted({top: table.header[at]}) for at in grid}
    for done, (number, row) in enumerate(row for row in rows if row[1][places[side]] not in totals):
        down = blank | counted({role: row[at] for role, at in places.items()})
        filled = [at for at in grid if row[at]]
        for at in (filled or grid[:1]) if by_phrase else (filled if done else grid):
            yield number, down | along[at] | {"rating": row[at]}


def _occurrence(cell: str, seen: set[float]) -> int:
    """A column of zeros says nothing, but 0 beside 1 would merge two items."""
    value = cells.number(cell, "occurrence")
    seen |= set() if value is None else {value}
    mixed = 0 in seen and len(seen) > 1
    if value is not None and (mixed or not value.is_integer() or not 0 <= value <= MAX_RATINGS):
        raise CapError(f"the occurrence is {cell}. Number a phrase's occurrences 1, 2 and so on.")
    return int(value or 1)


def _add(
    read: RatingsFile, number: int, record: dict[str, str], occurrence: int, found: Found
) -> None:
    phrase, rater = phrase_row(record, found), record["rater"]
    item = (phrase[0], occurrence)
    read.phrases.setdefault(item, phrase)
    no_sense = cells.flag(record["no_sense"], "no_sense")
    if record["rating"].lower() in NO_SENSE:
        record["rating"], no_sense = "", True
    rating, left, right = (_on_scale(record[name], name, read.scale) for name in _NUMBERS)
    if rating is None and not no_sense:
        if (left, right) != (None, None):
            found["ratings of parts left out, as the phrase has none"].append(phrase[0])
        return
    if rating is not None and no_sense:
        raise CapError("it has both a rating and no_sense. Keep one.")
    seconds = optional_number(record["seconds"], "seconds", found)
    answer = Answer(number, (rating, no_sense, left, right), seconds)
    earlier = read.answers.setdefault((rater, item), answer)
    if earlier.values != answer.values:
        raise CapError(
            f"{rater!r} gave {phrase[0]!r} another rating in row {earlier.row}. Keep one, or "
            "number them 1 and 2 in a column named occurrence."
        )
    if earlier is not answer:
        found["ratings given twice, and counted once"].append(f"{rater}: {phrase[0]}")
    if cells.flag(record["excluded"], "excluded"):
        read.excluded.add(rater)


def _on_scale(cell: str, column: str, scale: Scale) -> float | None:
    value = cells.number(cell, column.replace("_", " "))
    if value is not None and not scale.low <= value <= scale.high:
        raise CapError(
            f"the rating {cell} is outside the scale {scale}. Correct it, or state the scale."
        )
    return value
