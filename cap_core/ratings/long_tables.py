"""A long table has a row for each rating. Our own export is one."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cap_core.base.errors import CapError
from cap_core.base.tables.cells import column_name
from cap_core.base.tables.reading import Record, Table
from cap_core.base.tables.roles import IGNORE, listed
from cap_core.base.tables.sheets import Row
from cap_core.ratings.dataset import SET_COLUMNS
from cap_core.ratings.groups import Group, Layout
from cap_core.ratings.totals import named_as_statistics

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


def is_long(table: Table) -> bool:
    """``rater=`` says that no column holds the rater."""
    has_rater = "rater" in table.columns or "rater" in table.chosen
    return has_rater and "phrase" in table.columns and "rating" in table.columns


def layout(table: Table) -> Layout:
    """One group, unless the table joins several studies or has a rater named like a statistic."""
    design = design_in(table)
    questions = _further_questions(table, design)
    table.ask_about("sentence", [*_NO_ANSWERS, *questions])
    table.report([*ROLES, *questions, *([DESIGN_COLUMN] if design else [])])
    places = table.places([*ROLES, "study", *questions])
    stand_in = "" if "rater" in places else table.header[places["rating"]] or "rating"

    def cell(row: list[str], role: str) -> str:
        return row[places[role]] if role in places else ""

    totals = named_as_statistics({cell(row, "rater") for _, row in table.rows}, "rater")
    parts = defaultdict[tuple[str, str], list[Row]](list)
    for number, row in table.rows:
        total = cell(row, "rater") if cell(row, "rater") in totals else ""
        parts[cell(row, "study"), total].append((number, row))
    groups = {}
    for (study, total), rows in parts.items():
        title = f"The rows of the study {study!r}" if study else "The rows"
        group = Group(
            title=f"{title} whose rater is {total!r}" if total else title,
            phrases=list(dict.fromkeys(cell(row, "phrase") for _, row in rows)),
            answers=list({cell(row, "rating") for _, row in rows} - {""}),
            doubt="That is the name of a statistic." if total else "",
        )
        groups[group] = rows

    def records(chosen: Sequence[Group]) -> Iterator[Record]:
        lone = {"rater": stand_in} if stand_in else {}
        for number, row in (row for group in chosen for row in groups[group]):
            yield number, {role: row[at] for role, at in places.items()} | lone

    return Layout(table, list(groups), records, stand_in, design)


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
                f"{listed([column_name(table.header[at]) for at in places])}. Export the study "
                "again to import them too. Perhaps you want the main rating alone."
            )
    return []
