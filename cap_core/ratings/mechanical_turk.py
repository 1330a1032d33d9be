"""Mechanical Turk's batch file: a long table, with a row for each assignment.

The columns ``Input.NAME`` hold what a task showed, and ``Answer.NAME`` what the worker answered.
"""

from dataclasses import replace

from cap_core.tables.cells import is_missing
from cap_core.tables.reading import Table

_STATUS = ("assignmentstatus", "assignment_status")


def is_export(table: Table) -> bool:
    return any(name in table.columns for name in _STATUS)


def without_rejected(table: Table) -> Table:
    """A requester rejects work on the site, or by writing a reason in the column Reject."""
    rejected = {
        number
        for number, row in table.records([*_STATUS, "reject"])
        if not is_missing(row["reject"]) or any(row[name].lower() == "rejected" for name in _STATUS)
    }
    table.tell({"rows left out, as rejected work": [f"row {n}" for n in sorted(rejected)]})
    return replace(table, held=[row for row in table.rows if row[0] not in rejected])


def with_usual_roles(table: Table) -> Table:
    """The worker is the rater. A lone input is the phrase, and a lone answer the rating."""
    for role, start in (("rater", "workerid"), ("phrase", "input."), ("rating", "answer.")):
        places = [at for at, name in enumerate(table.columns) if name.startswith(start)]
        if len(places) == 1 and role not in table.columns and role not in table.chosen:
            table = table.assuming({role: places[0]})
    return table
