"""Read a file of ratings: all of the groups that were chosen, or an error that names a row."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.ratings.dataset import MAX_PHRASES, Scale
from cap_core.ratings.groups import Group, GroupedFile
from cap_core.ratings.layouts import (
    check_count,
    names_its_raters,
    open_ratings,
    scale_of,
    sort_into_groups,
)
from cap_core.ratings.long_tables import ROLES
from cap_core.ratings.phrase_sets import (
    Found,
    PhraseRow,
    check_size,
    flagged,
    optional_number,
    phrase_row,
    sentence_in,
)
from cap_core.ratings.scale_points import NO_SENSE, Point, points_of
from cap_core.ratings.survey_groups import FIRST_CODE
from cap_core.tables import cells
from cap_core.tables.reading import Record, Table, TableFile
from cap_core.tables.roles import parse_columns, quoted, write_columns

RATING_COLUMNS = ("rating", "left_rating", "right_rating")
_BLANK = dict.fromkeys([*ROLES, FIRST_CODE], "")

PhraseKey = tuple[str, int]
"""A phrase, and which of its occurrences in the set it is, from 1."""


@dataclass(frozen=True)
class Choices:
    """The user's answers to what a file may leave in doubt."""

    groups: str = ""
    """The numbers of the groups to import, such as ``1,3-5``."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What each label is worth: a number, "no sense", or nothing for an answer to leave out."""
    codes: Scale | None = None
    """The numbers in the file that stand for the scale's two ends."""
    leave_out: Collection[str] = ()
    """Phrases and raters."""
    rater: str = ""
    """Who gave the ratings, for a file that does not say."""


@dataclass(frozen=True, slots=True)
class RatingRow:
    row: int
    values: tuple[float | None, bool, float | None, float | None]
    """The rating, whether the phrase made no sense, and the ratings of its children."""
    seconds: float | None
    position: int | None = None
    answered_at: datetime | None = None
    further: Mapping[str, str] | None = None
    """By column, the answers that our own export has to other questions."""


@dataclass(frozen=True)
class RatingsFile:
    name: str
    scale: Scale
    phrases: dict[PhraseKey, PhraseRow] = field(default_factory=dict)
    answers: dict[tuple[str, PhraseKey], RatingRow] = field(default_factory=dict)
    excluded: set[str] = field(default_factory=set)
    sentences: dict[PhraseKey, str] = field(default_factory=dict)
    design: dict[str, Any] = field(default_factory=dict)
    """What our own export says of its study."""
    stand_in: str = ""
    """The rater's name, if neither the file nor the user gave one."""
    fingerprint: str = ""
    """With a ``stand_in``, a hash of the table, which tells the same file from another person's."""

    def contents(self) -> str:
        raters = list(dict.fromkeys(rater for rater, _ in self.answers))
        return (
            f"{_count(len(self.answers), 'rating')} of {_count(len(self.phrases), 'phrase')} by "
            f"{_count(len(raters), 'rater')} ({quoted(raters, 5)})"
        )

    def summary(self, study: str, added: int) -> str:
        return f"Read {self.contents()}. {added:,} were new to the study {study!r}."


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}s"


def read_ratings(
    file: TableFile, scale: Scale | None = None, choices: Choices | None = None
) -> RatingsFile:
    """The file's ratings, or a question about it. An empty rating is one that was not given."""
    table, choices = open_ratings(file), choices or Choices()
    scale = scale_of(table, scale)
    columns = parse_columns(file.columns)
    if choices.rater and "rater" not in dict(columns) and not names_its_raters(table):
        columns.append(("rater", ""))
    layout = sort_into_groups(table, write_columns(columns), scale)
    return read_groups(layout, layout.choose(choices.groups, choices.leave_out), scale, choices)


def read_groups(
    layout: GroupedFile, groups: Sequence[Group], scale: Scale, choices: Choices
) -> RatingsFile:
    table = layout.table
    if choices.rater and not layout.stand_in:
        raise CapError(f"{table.name} names its raters, so it cannot be given one. Name none.")

    def records() -> Iterator[Record]:
        named = {"rater": choices.rater} if choices.rater else {}
        for number, record in _kept(table, layout.records(groups), choices.leave_out):
            yield number, _BLANK | record | named

    points = _points(table, records(), scale, choices)
    stand_in = "" if choices.rater else layout.stand_in
    fingerprint = hashlib.sha256(ascii(table.held).encode()).hexdigest() if stand_in else ""
    read = RatingsFile(
        table.name, scale, design=layout.design, stand_in=stand_in, fingerprint=fingerprint
    )
    reader = _RowReader(read, points)
    for number, record in records():
        try:
            reader.add(number, record)
        except CapError as error:
            raise table.error(number, f"{error} Nothing was imported.") from None
        check_count(table, len(read.answers))
        if len(read.phrases) > MAX_PHRASES:
            break
    check_size(table.name, len(read.phrases))
    if not read.answers:
        raise CapError(f"{table.name} has no ratings. Fill some in, or choose other columns.")
    read.phrases.update(zip(list(read.phrases), flagged(read.phrases.values()), strict=True))
    table.tell(reader.found)
    return read


def _kept(table: Table, records: Iterable[Record], leave_out: Collection[str]) -> Iterator[Record]:
    unwanted, met = set(leave_out), set[str]()
    for number, record in records:
        if names := unwanted.intersection((record["phrase"], record["rater"])):
            met |= names
        else:
            yield number, record
    if absent := sorted(unwanted - met):
        raise CapError(
            f"{table.name}: no phrase or rater to be imported is {quoted(absent)}, so it cannot be "
            "left out. Check its spelling."
        )
    if met:
        note(f"{table.name}: left out, as you asked: {quoted(sorted(met))}.")


def _points(
    table: Table, records: Iterable[Record], scale: Scale, choices: Choices
) -> dict[str, dict[str, Point]]:
    """What each answer is worth, by the code from which its question counts its choices."""
    answers = defaultdict[str, dict[str, int]](dict)
    for number, record in records:
        for column in RATING_COLUMNS:
            answers[record[FIRST_CODE]].setdefault(record[column], number)
    points = {}
    for first, own in answers.items():
        # Beside buttons that count from 0, a slider's numbers are no codes.
        codes = choices.codes if first or len(answers) == 1 else None
        points[first] = points_of(
            table, own, scale, choices.labels, codes, int(first) if first else None
        )
    return points


class _RowReader:
    """Checks the rows of a long table one by one, and adds them to a ``RatingsFile``."""

    def __init__(self, read: RatingsFile, points: Mapping[str, Mapping[str, Point]]) -> None:
        self.found: Found = defaultdict(list)
        self._read, self._points = read, points
        self._folded = cache(cells.folded)
        self._spellings: dict[tuple[str, int, str], tuple[str, int]] = {}
        self._sentence_numbers = defaultdict[str, dict[str | None, int]](dict)
        self._occurrences: set[float] = set()

    def add(self, number: int, record: dict[str, str]) -> None:
        sentence = sentence_in(record["sentence"])
        occurrence = self._occurrence(record, sentence)
        self._check_spelling(number, record, "rater", 1)
        self._check_spelling(number, record, "phrase", occurrence)
        phrase, rater = phrase_row(record, self.found), record["rater"]
        item = phrase[0], occurrence
        self._read.phrases.setdefault(item, phrase)
        if sentence and self._read.sentences.setdefault(item, sentence) != sentence:
            raise CapError(
                f"{item[0]!r} has another sentence under the same occurrence in an earlier "
                "row. Give each sentence its own number, or remove the column occurrence."
            )
        if not (answer := self._answer(number, record)):
            return
        earlier = self._read.answers.setdefault((rater, item), answer)
        if (earlier.values, earlier.further) != (answer.values, answer.further):
            raise CapError(
                f"{rater!r} gave {item[0]!r} another rating in row {earlier.row}. Keep one, or "
                "number them 1 and 2 in a column named occurrence."
            )
        if earlier is not answer:
            self.found["ratings given twice, and counted once"].append(f"{rater}: {item[0]}")
        if cells.flag(record["excluded"], "excluded"):
            self._read.excluded.add(rater)

    def _occurrence(self, record: dict[str, str], sentence: str | None) -> int:
        """Without a number, each of a phrase's sentences is an item."""
        value = cells.number(record["occurrence"], "occurrence")
        if value is None:
            own = self._sentence_numbers[self._folded(record["phrase"])]
            return own.setdefault(sentence, len(own) + 1)
        self._occurrences.add(value)
        # A column of zeros says nothing, but 0 beside 1 would merge two items.
        is_mixed = 0 in self._occurrences and len(self._occurrences) > 1
        if is_mixed or not value.is_integer() or not 0 <= value < 2**31:
            raise CapError(
                f"the occurrence is {record['occurrence']}. Number a phrase's occurrences 1, 2 and "
                "so on."
            )
        return int(value or 1)

    def _check_spelling(self, number: int, record: dict[str, str], role: str, scope: int) -> None:
        typed = record[role] = cells.label(record[role], role)
        first, row = self._spellings.setdefault((role, scope, self._folded(typed)), (typed, number))
        if first != typed:
            raise CapError(
                f"the {role} {typed!r} is nearly the {first!r} of row {row}. Spell them alike if "
                "they are one, and more differently if not."
            )

    def _answer(self, number: int, record: dict[str, str]) -> RatingRow | None:
        points = [self._points[record[FIRST_CODE]][record[name]] for name in RATING_COLUMNS]
        rating, left, right = (point if isinstance(point, float) else None for point in points)
        no_sense = cells.flag(record["no_sense"], "no_sense") or points[0] == NO_SENSE
        if rating is not None and no_sense:
            raise CapError("it has both a rating and no_sense. Keep one.")
        further = None
        if self._read.design.get("questions"):  # then a row is an answer, even without a rating
            further = {name: cell for name, cell in record.items() if cell and name not in _BLANK}
            further.pop("study", None)
        elif rating is None and not no_sense:
            if left is not None or right is not None:
                what = "ratings of parts left out, as the phrase has none"
                self.found[what].append(record["phrase"])
            return None
        seconds = optional_number(record["seconds"], "seconds", self.found)
        position = optional_number(record["position"], "position", self.found)
        is_place = position is not None and position.is_integer() and 0 < position < 2**30
        place = int(position or 0) if is_place else None
        values = rating, no_sense, left, right
        return RatingRow(number, values, seconds, place, self._time(record["answered_at"]), further)

    def _time(self, cell: str) -> datetime | None:
        """In UTC, which a time that names no zone is taken to be."""
        if cells.is_missing(cell):
            return None
        try:
            time = datetime.fromisoformat(cell)
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
        except (ValueError, OverflowError):
            self.found["times left out, as they are not written like 2026-01-31 14:05"].append(cell)
            return None
