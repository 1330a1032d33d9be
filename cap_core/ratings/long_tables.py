"""A long table has a row for each rating. Our own export is one."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cap_core.base.errors import CapError
from cap_core.ratings.dataset import SET_COLUMNS, Scale
from cap_core.ratings.groups import Group, GroupedFile
from cap_core.ratings.scale_points import number_in
from cap_core.ratings.totals import named_as_statistics
from cap_core.tables.cells import column_name, folded, is_missing, is_number
from cap_core.tables.reading import Record, Table
from cap_core.tables.roles import IGNORE, quoted
from cap_core.tables.sheets import Row

LONG = ("rater", "phrase", "rating")
DETAILS = (
    *("left_rating", "right_rating", "occurrence", "no_sense"),
    *("seconds", "excluded", "position", "answered_at"),
)
ROLES = ("rater", *SET_COLUMNS, "rating", *DETAILS)
RATER_NAMES = (
    *("participant", "participant_id", "rater_id"),
    *("annotator", "respondent", "prolific_pid"),
)
"""A column with one of these names is the rater's, unasked."""
DESIGN_COLUMN = "study_design"
"""The column in which our export describes its study, as JSON."""

_NO_ANSWERS = (*ROLES, "study", DESIGN_COLUMN, IGNORE)
_MOST_CONDITIONS = 6


def is_long(table: Table) -> bool:
    """``rater=`` says that no column holds the rater."""
    has_rater = "rater" in table.columns or "rater" in table.chosen
    return has_rater and "phrase" in table.columns and "rating" in table.columns


def layout(table: Table, scale: Scale) -> GroupedFile:
    """A group for each study, kind of trial, and rater who is named like a statistic."""
    design = design_in(table)
    questions = _further_questions(table, design)
    table.ask_about("sentence", [*_NO_ANSWERS, *questions])
    table.report([*ROLES, *questions, *([DESIGN_COLUMN] if design else [])])
    places = table.places([*ROLES, "study", *questions])
    stand_in = "" if "rater" in places else table.header[places["rating"]] or "rating"

    def cell(row: list[str], role: str) -> str:
        return row[places[role]] if role in places else ""

    totals = named_as_statistics({cell(row, "rater") for _, row in table.rows}, "rater")
    unread = [at for at, name in enumerate(table.columns) if name not in (*_NO_ANSWERS, *questions)]
    filled = [at for at in unread if all(row[at] for _, row in table.rows)]
    sorting = conditions(list(table.rows), filled, places.get("rater"), places["phrase"])
    parts = defaultdict[tuple[str, str, str], list[Row]](list)
    for number, row in table.rows:
        total = cell(row, "rater") if cell(row, "rater") in totals else ""
        kind = ", ".join(f"{table.labels[at]} = {row[at]}" for at in sorting)
        parts[cell(row, "study"), kind, total].append((number, row))
    groups = {}
    for (study, kind, total), rows in parts.items():
        title = f"The rows of the study {study!r}" if study else "The rows"
        if kind:
            title += f" with {kind}"
        doubt = "That is the name of a statistic." if total else _doubt(table, rows, unread, scale)
        group = Group(
            title=f"{title} whose rater is {total!r}" if total else title,
            phrases=list(dict.fromkeys(cell(row, "phrase") for _, row in rows)),
            answers=list({cell(row, "rating") for _, row in rows} - {""}),
            doubt=doubt,
        )
        groups[group] = rows

    def records(chosen: Sequence[Group]) -> Iterator[Record]:
        lone = {"rater": stand_in} if stand_in else {}
        for number, row in (row for group in chosen for row in groups[group]):
            yield number, {role: row[at] for role, at in places.items()} | lone

    return GroupedFile(table, list(groups), records, stand_in, design)


def conditions(
    rows: Sequence[Row], columns: Sequence[int], rater: int | None, item: int
) -> list[int]:
    """Those of the columns that sort a rater's items into a few kinds, as practice and main."""
    n_raters = len({rater is None or row[rater] for _, row in rows})
    found = []
    for at in columns:
        values = {row[at] for _, row in rows}
        if len(values) > _MOST_CONDITIONS or any(map(is_number, values)):
            continue
        varies = len({(rater is None or row[rater], row[at]) for _, row in rows}) > n_raters
        is_shared = len({(row[item], row[at]) for _, row in rows}) > len(values)
        if varies and is_shared:
            found.append(at)
    return found


def _doubt(table: Table, rows: Sequence[Row], unread: Sequence[int], scale: Scale) -> str:
    """Whether a column that is not read may say which word was rated, or hold further ratings."""
    phrase, rating = table.columns.index("phrase"), table.columns.index("rating")
    rated = [row for _, row in rows if not is_missing(row[rating])]
    unrated = [row for _, row in rows if is_missing(row[rating])]
    for at in unread:
        name = table.labels[at]
        if rated and all(_is_a_word_of(row[at], row[phrase]) for row in rated):
            return f"{name!r} holds a word of each phrase, so these may be ratings of words."
        if all(is_missing(row[at]) for row in rated):
            numbers = (number_in(row[at]) for row in unrated)
            if any(number is not None and scale.low <= number <= scale.high for number in numbers):
                return f"Rows with no rating have numbers in {name!r}, which would be left out."
    return ""


def _is_a_word_of(text: str, phrase: str) -> bool:
    words = folded(phrase).split()
    return len(words) > 1 and folded(text) in words


def design_in(table: Table) -> dict[str, Any]:
    """What our export says of its study's scale, level, language and questions, or nothing."""
    if DESIGN_COLUMN not in table.columns:
        return {}
    written = {record[DESIGN_COLUMN] for _, record in table.records([DESIGN_COLUMN])} - {""}
    if len(written) > 1:
        raise CapError(f"{table.name} joins exports of different designs. Import each by itself.")
    try:
        design = json.loads(written.pop())
        low, high = design["scale"]
        design["scale"] = float(low), float(high)
        if not isinstance(design.get("questions", []), list) or not -1e9 < low < high < 1e9:
            raise ValueError
    except (KeyError, ValueError, TypeError, OverflowError, RecursionError):
        raise CapError(
            f"{table.name}: its column {DESIGN_COLUMN} has lost the description of the study, "
            "which an export has in its first row. Export the study again, or delete that column."
        ) from None
    return dict(design)


def _further_questions(table: Table, design: dict[str, Any]) -> list[str]:
    """The columns in which our export has answers beyond the rating and the ratings of parts."""
    further = [name for name in table.columns if name and name not in _NO_ANSWERS]
    if design.get("questions"):
        return further
    is_ours = {"no_sense", "left_rating", "answered_at", "study"} <= {*table.columns}
    if is_ours and not design and "rating" not in table.chosen:
        after = table.columns[table.columns.index("study") :]
        places = [at for at, name in enumerate(table.columns) if name in further and name in after]
        if places:
            raise table.assuming({}, places).unclear(
                f"It is an export that does not describe its further questions, "
                f"{quoted([column_name(table.header[at]) for at in places])}. Export the study "
                "again to import them too. Perhaps you want the main rating alone."
            )
    return []
