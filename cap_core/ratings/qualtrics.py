"""Qualtrics' export: a row for each response, and a column for each question.

Under the columns' names come the questions' texts and, but for a workbook, their import IDs.
"""

import re
from itertools import islice

from cap_core.base.notices import note
from cap_core.ratings.dataset import Scale
from cap_core.ratings.groups import GroupedFile
from cap_core.ratings.long_tables import RATER_NAMES
from cap_core.ratings.survey_groups import Asked, Kind, worded_layout
from cap_core.ratings.wording import PARAGRAPH
from cap_core.tables.cells import MAX_TEXT, column_name
from cap_core.tables.reading import Table
from cap_core.tables.roles import IGNORE
from cap_core.tables.sheets import Row

ROLES = ("rater", "rating", "sentence")
"""``rating`` names one column of the group to read, and ``sentence=`` leaves the sentences out."""

_CHOSEN, _TYPED = Kind(first_code=1), Kind("typed answers", is_typed=True)
_IMPORT_ID = re.compile(r"ImportId\W+(?:\d+_)?(QID\d+(?:#\d+)?)(?:_x?\d+)*(?:_TEXT)?(?![\w#])")
"""A loop's number, the question, and a matrix's row. Timings and orders have other endings."""
_EXPORT_TAG = re.compile(r"(?:\d+_)?(.+?)(?:_\d+)*(?:_text)?")
_NO_QUESTION = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration_\(in_seconds\)|finished"
    r"|responseid|recipient\w+|external\w+|location\w+|distributionchannel|userlanguage|q_\w+"
    r"|.*_(first_click|last_click|page_submit|click_count|do(_.+)?|nps_group)"
)
"""The columns that Qualtrics adds. They are told by name only where there are no import IDs."""
_NOT_REAL = {
    "status": re.compile(r"1|2|8|9|12|17|.*(preview|test|spam).*", re.IGNORECASE),
    "distributionchannel": re.compile("preview|test"),
}
"""Previews, test responses and spam. A status is a number, or words in the account's language."""
_SEEN_BUT_UNANSWERED = -99


def is_export(table: Table) -> bool:
    """In a workbook, the sign is words where dates should be."""
    texts = dict(zip(table.columns, table.top[0], strict=True)) if table.top else {}
    worded = [texts[name] for name in ("startdate", "enddate", "progress") if name in texts]
    has_texts = len(worded) > 1 and all(text and not re.search(r"\d", text) for text in worded)
    return has_texts or bool(_import_ids(table))


def layout(table: Table, scale: Scale) -> GroupedFile:
    names, ids = table.columns, _import_ids(table)
    raters = [names.index(name) for name in ("rater", *RATER_NAMES, "responseid") if name in names]
    if not raters:
        raise table.unclear("It has no column ResponseId.", open_roles=["rater"])
    note(f"{table.name} is from Qualtrics. The rater is {table.labels[raters[0]]!r}.")
    rows = _real(table, list(islice(table.rows, 2 if ids else 1, None)))
    unanswered = ["", str(_SEEN_BUT_UNANSWERED)] if scale.low > _SEEN_BUT_UNANSWERED else [""]
    questions = []
    for at, name in enumerate(names):
        if name == IGNORE or at in raters or not (asked := _question(table, at, ids)):
            continue
        for number, row in rows:
            if row[at] not in unanswered:
                rater = next((row[place] for place in raters if row[place]), "")
                asked.records.append((number, {"rater": rater, "rating": row[at]}))
        questions.append(asked)
    return worded_layout(table, questions, scale)


def _question(table: Table, at: int, ids: list[str]) -> Asked | None:
    name, text = column_name(table.header[at][:MAX_TEXT]), table.top[0][at]
    if ids:
        found = _IMPORT_ID.search(ids[at])
    elif _NO_QUESTION.fullmatch(name) or column_name(text) == name:  # the second is embedded data
        found = None
    else:
        found = _EXPORT_TAG.fullmatch(name)
    if not found:
        return None
    kind = _TYPED if found[0].lower().endswith("_text") else _CHOSEN
    # " - " joins a loop's field, the question and a matrix's row. A loop may number the first.
    pieces = re.sub(r"^\d+_", "", text).replace(" - ", PARAGRAPH)
    return Asked(kind, pieces or table.labels[at], at, block=found[1])


def _import_ids(table: Table) -> list[str]:
    return next((row for row in table.top[1:2] if any("ImportId" in cell for cell in row)), [])


def _real(table: Table, rows: list[Row]) -> list[Row]:
    signs = {at: _NOT_REAL[name] for at, name in enumerate(table.columns) if name in _NOT_REAL}
    unreal = {n for n, row in rows if any(sign.fullmatch(row[at]) for at, sign in signs.items())}
    table.tell({"rows left out, as previews, tests or spam": [f"row {n}" for n in sorted(unreal)]})
    return [(number, row) for number, row in rows if number not in unreal]
