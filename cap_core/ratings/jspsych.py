"""jsPsych's export: a row for each trial, with instructions and fixation crosses among them."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import PurePath

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.base.tables import cells
from cap_core.base.tables.reading import Record, Table
from cap_core.base.tables.roles import listed
from cap_core.base.tables.sheets import MAX_CELLS, Sheet
from cap_core.ratings.dataset import Scale
from cap_core.ratings.layouts import RATER_NAMES, ROLES
from cap_core.ratings.phrase_sets import Found, is_like_a_phrase

_RATINGS = ("rating", "left_rating", "right_rating")
_RATERS = (*RATER_NAMES, "subject", "subject_id", "subjectid", "worker_id", "workerid", "run_id")
_RESPONSES = ("response", "button_pressed", "responses")
"""Before version 6.3, the first had the other names."""
_COUNTS_FROM_0 = re.compile(r".*-button-response|survey-likert")
_RATES = re.compile(r".*-(button|keyboard|slider)-response|survey-(likert|multi-choice)")
_INLINE, _TAG = re.compile(r"</?(b|i|u|em|strong|span|mark)\b[^<>]*>"), re.compile(r"<[^<>]*>")


def is_export(table: Table) -> bool:
    """One that has been tidied to a phrase and a rating in every row is an ordinary table."""
    if not {"trial_type", "trial_index"} <= {*table.columns}:
        return False
    own = [at for at, name in enumerate(table.columns) if name in ("phrase", "rating")]
    return len(own) < 2 or not all(_given(row[at]) for _, row in table.rows for at in own)


def unpacked(table: Table) -> Table:
    """With one column ``response``, and one such as ``response.Q1`` for each named question."""
    raw = [at for at, name in enumerate(table.columns) if name in _RESPONSES]
    kept = [at for at in range(len(table.header)) if at not in raw]
    rows = {}
    for number, row in table.rows:
        rows[number] = row, _answers(next((row[at] for at in raw if _given(row[at])), ""))
    added = list(dict.fromkeys(name for _, answers in rows.values() for name in answers))
    if len(added) * len(rows) > MAX_CELLS:
        raise CapError(f"{table.name} has too many survey questions. Save the rating trials alone.")
    header = [table.header[at] for at in kept] + added

    def lines(*_: object) -> Iterator[list[str]]:
        yield header
        for number in range(table.header_row + 1, max(rows, default=0) + 1):
            row, answers = rows.get(number, ([], {}))
            yield row and [row[at] for at in kept] + [answers.get(name, "") for name in added]

    return Table(Sheet(table.name, lines, first=table.header_row), table.header_row, header, [])


def records(table: Table, scale: Scale, found: Found) -> Iterator[Record]:
    table = _with_roles(table)
    named = {role: table.labels[at] for role, at in table.places(ROLES).items()}
    lone = PurePath(table.name).stem
    rows = list(table.records([*ROLES, "trial_type", "trial_index", "rt"]))
    if "rater" not in named and len({row["trial_index"] for _, row in rows}) < len(rows):
        raise table.proposing(["rater"]).unclear("It holds several people’s trials.")
    raw = [role for role in _RATINGS if named.get(role, "").lower().split(".")[0] == "response"]
    is_raw = "rating" in raw
    trials = []
    for number, row in rows:
        row |= {"markup": row["phrase"]} | {r: _plain(row[r]) for r in ("phrase", "sentence")}
        if not (row["phrase"] and _given(row["rating"])):
            continue
        if cells.is_number(row["rating"]) and (not is_raw or _RATES.fullmatch(row["trial_type"])):
            trials.append((number, row))
        else:
            found["trials left out, as their response is no rating"].append(row["phrase"])
    if named["phrase"].lower() == "stimulus":
        trials = _without_instructions(trials, found)
        _drop_shared_text([row for _, row in trials])
    phrases = listed(list(dict.fromkeys(row["phrase"] for _, row in trials)), 8)
    shifted = [row for _, row in trials if raw and _COUNTS_FROM_0.fullmatch(row["trial_type"])]
    for row, role in product(shifted, raw):
        if cells.is_number(row[role]):
            row[role] = f"{(cells.number(row[role], role) or 0) + scale.low:g}"
    note(
        f"{table.name} is from jsPsych. The rater is {named.get('rater', lone)!r}, the phrase is "
        f"{named['phrase']!r} and the rating is {named['rating']!r}. Of its {len(rows):,} trials, "
        f"{len(trials):,} rate a phrase: {phrases}."
        + f" jsPsych counts from 0, so its first choice is read as {scale.low:g}."
        * bool(shifted)
    )
    for number, row in trials:
        timed = cells.is_number(row["rt"]) and cells.number(row["rt"], "rt")
        seconds = f"{timed / 1000:f}" if timed else row["seconds"]
        yield number, row | {"seconds": seconds} | ({} if "rater" in named else {"rater": lone})


def _with_roles(table: Table) -> Table:
    usual = {"rater": _RATERS, "phrase": ["stimulus"], "rating": ["response"]}
    for role, names in usual.items():
        places = [table.columns.index(name) for name in names if name in table.columns]
        if places and role not in (*table.columns, *table.chosen):
            table = table.assuming({role: places[0]})
    if "phrase" in table.columns:  # a survey's answers may be in columns of their own
        phrase = table.columns.index("phrase")
        about = [row for _, row in table.rows if row[phrase]]
        filled = {table.columns[at]: at for row in about for at, cell in enumerate(row) if cell}
        asked = [at for name, at in filled.items() if name.startswith("response.")]
        if asked and "rating" not in filled:
            table = table.assuming({"rating": asked[0]})
            if asked[1:]:
                raise table.unclear("Its trials ask several questions.")
    table.require(["phrase", "rating"])
    return table


def _without_instructions(trials: list[Record], found: Found) -> list[Record]:
    """A screen of instructions has one button, so everyone gives it the response 0.

    So may a phrase, but that looks like the stimuli which were rated otherwise, or is among them.
    """
    rows = [row for _, row in trials]
    rated = {r["phrase"] for r in rows if r["rating"] != "0" or "button" not in r["trial_type"]}
    looks = {row["phrase"]: _look(row) for row in rows}
    usual = {looks[text] for text in rated}
    people: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        people[row["rater"]].append(row["phrase"])
    among: set[str] = set()
    for own in people.values():
        places = [at for at, text in enumerate(own) if text in rated]
        among.update(own[places[0] : places[-1] + 1] if places else ())
    screens, doubtful = [], []
    for text, look in looks.items():
        alike = look in usual or (text in among and look[:2] in {each[:2] for each in usual})
        if not alike and (usual or not is_like_a_phrase(text)):
            screens.append(text)
        elif look not in usual or text not in among:
            doubtful.append(text)
    found["trials left out, as instructions"] = screens
    found["read as phrases, but delete their rows if they are instructions"] = doubtful
    gone = set(screens)
    return [trial for trial in trials if trial[1]["phrase"] not in gone]


def _look(row: dict[str, str]) -> tuple[object, ...]:
    """Its tags, whether it ends as a sentence does, and whether it is as long as a phrase."""
    text, tags = row["phrase"], tuple(_TAG.findall(row["markup"]))
    return tags, text[-1] in ".!?:…", is_like_a_phrase(text.rstrip(".!?:…"))


def _drop_shared_text(rows: list[dict[str, str]]) -> None:
    """A paragraph that every stimulus has is the question."""
    parts = [[*filter(None, map(_plain, _TAG.split(_INLINE.sub("", r["markup"]))))] for r in rows]
    shared = set.intersection(*map(set, parts)) if parts else set()
    for row, own in zip(rows, parts, strict=True):
        row["phrase"] = " ".join(part for part in own if part not in shared) or row["phrase"]


def _answers(response: str) -> dict[str, str]:
    """A survey's response is an object with an answer for each of its questions."""
    with suppress(ValueError, RecursionError):
        if response.startswith("{"):
            own = {f"response.{name}": str(given) for name, given in json.loads(response).items()}
            return {"response": own.popitem()[1]} if list(own) == ["response.Q0"] else own
    return {"response": response}


def _given(cell: str) -> str:
    return "" if cells.is_missing(cell) or cell == "undefined" else cell


def _plain(markup: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", _INLINE.sub("", _given(markup)))).split())
