"""Qualtrics' export: a row for each response, and a column for each question.

Under the columns' names come the questions' texts and, but for a workbook, their import IDs.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.base.tables import cells
from cap_core.base.tables.reading import Record, Table
from cap_core.base.tables.roles import IGNORE, listed
from cap_core.base.tables.sheets import Row
from cap_core.ratings.dataset import Scale
from cap_core.ratings.layouts import NO_SENSE, RATER_NAMES
from cap_core.ratings.phrase_sets import Found, is_like_a_phrase

ROLES = ("rater", "rating")
"""The second names one column of the question to read."""

_QUESTION = re.compile(r"ImportId\W+(\d+_)?QID\d+(#\d+)?(_x?\d+)*(?![\w#])")
"""Typed text, timings and the order of display have further endings."""
_NAMED_QUESTION = re.compile(r"(\d+_)?q\d+([.#_]\d+)*|rating")
_NOT_REAL = {
    "status": re.compile(r"1|2|8|9|12|17|.*(preview|test|spam).*", re.IGNORECASE),
    "distributionchannel": re.compile("preview|test"),
}
"""Previews, test responses and spam. A status is a number, or words in the account's language."""
_SEEN_BUT_UNANSWERED, _MOST_PIECES = "-99", 8
_LEADING_NUMBER = re.compile(r"(-?\d+)(\s*[-–:=.)(]\s*|\s+)[^\W\d].*", re.DOTALL)
_QUOTED = re.compile(r'["“«„]([^"“”«»„]+)["”»“]')

_BEFORE_THE_QUESTION = re.compile(r"(.*[.!?…])\s+(?=\S)")

Items = dict[int, tuple[str, str]]
"""By the place of its column, a phrase and any text that stands before its question."""


def is_export(table: Table) -> bool:
    """In a workbook, the sign is words where dates should be."""
    texts = dict(zip(table.columns, table.top[0], strict=True)) if table.top else {}
    worded = [texts[name] for name in ("startdate", "enddate", "progress") if name in texts]
    has_texts = len(worded) > 1 and all(text and not re.search(r"\d", text) for text in worded)
    return has_texts or bool(_import_ids(table))


def records(table: Table, scale: Scale, found: Found) -> Iterator[Record]:
    names, ids = table.columns, _import_ids(table)
    raters = [names.index(name) for name in ("rater", *RATER_NAMES, "responseid") if name in names]
    if not raters:
        raise table.proposing(["rater"]).unclear("It has no column ResponseId.")
    rows = _real(table, list(islice(table.rows, 2 if ids else 1, None)), found)
    questions = {
        at: " ".join(table.top[0][at].split())
        for at, name in enumerate(names)
        if (_QUESTION.search(ids[at]) if ids else _NAMED_QUESTION.fullmatch(name))
        and name != IGNORE
        and at not in raters
    }
    answers = {at: [c for _, row in rows if (c := _rating(row[at], scale))] for at in questions}
    numeric = {at: text for at, text in questions.items() if _are_ratings(answers[at])}
    phrases = _phrases(table, numeric)
    given = [cell for at in phrases for cell in answers[at] if cells.is_number(cell)]
    if not given:
        raise CapError(
            f"{table.name} is from Qualtrics, but no question about a phrase was answered with "
            "numbers. Export it with numeric values, and see that row 2 names each phrase."
        )
    unread = {*questions, *(at for at, name in enumerate(ids) if "QID" in name)} - {
        *phrases,
        *raters,
    }
    found["questions left out, as they are not like the others"] = [
        f"{table.labels[at]}: {table.top[0][at]}" for at in sorted(unread)
    ]
    with_sentences = len({before for _, before in phrases.values()}) > 1
    note(
        f"{table.name} is from Qualtrics. The rater is {table.labels[raters[0]]!r}, and the "
        f"phrases are {listed([phrase for phrase, _ in phrases.values()], 30)}."
    )
    if scale.low < 1 <= min(cells.number(cell, "rating") or 0 for cell in given):
        warn(
            f"{table.name}: no rating is below 1, though the scale is {scale}. Qualtrics numbers "
            "the choices from 1 unless you recode them, so check that none is shifted."
        )
    for number, row in rows:
        rater = next((row[at] for at in raters if row[at]), "")
        for at, (phrase, before) in phrases.items():
            if rating := _rating(row[at], scale):
                item = {"phrase": phrase, "sentence": before * with_sentences}
                yield number, item | {"rater": rater, "rating": rating}


def _import_ids(table: Table) -> list[str]:
    return next((row for row in table.top[1:2] if any("ImportId" in cell for cell in row)), [])


def _real(table: Table, rows: list[Row], found: Found) -> list[Row]:
    signs = {at: _NOT_REAL[name] for at, name in enumerate(table.columns) if name in _NOT_REAL}
    unreal = {n for n, row in rows if any(sign.fullmatch(row[at]) for at, sign in signs.items())}
    found["rows left out, as previews, tests or spam"] = [f"row {n}" for n in sorted(unreal)]
    return [(number, row) for number, row in rows if number not in unreal]


def _phrases(table: Table, questions: dict[int, str]) -> Items:
    """The largest set of questions that differ only in their phrase.

    A matrix's row and a loop's field are each one of the pieces that " - " divides a text into.
    Other questions quote their phrase, or have no other text.
    """
    alike = defaultdict[tuple[object, ...], Items](dict)
    for at, text in questions.items():
        pieces = re.sub(r"^\d+_", "", text).split(" - ", _MOST_PIECES)  # a loop may number its tag
        for n, piece in enumerate(pieces if pieces[1:] or is_like_a_phrase(text) else ()):
            alike[n, *pieces[:n], *pieces[n + 1 :]][at] = piece, ""
        if quoted := _QUOTED.search(text):
            before = _BEFORE_THE_QUESTION.match(text, 0, quoted.start() + 1)
            asked = text[before.end() if before else 0 : quoted.start()], text[quoted.end() :]
            alike[asked][at] = quoted[1].strip(), before[1] if before else ""
    sets = list(alike.values())
    if chosen := table.chosen.get("rating"):
        sets = [own for own in sets if chosen in own]

    def fitness(own: Items) -> tuple[int, int]:
        worded = [p for p, _ in own.values() if not (p.endswith("?") or cells.is_number(p))]
        return len(worded), sum(map(is_like_a_phrase, worded))

    largest = max(sets, key=fitness, default={})
    if fitness(largest) < (1, 1):
        return {}
    rivals = [own for own in sets if own.keys().isdisjoint(largest)]
    if any({*own.values()} & {*largest.values()} for own in rivals):
        problem = "It is from Qualtrics, and asks several questions about each phrase."
        raise table.assuming({"rating": min(largest)}).unclear(
            problem, "Name one column of the question to read."
        )
    return largest


def _rating(cell: str, scale: Scale) -> str:
    if cell == _SEEN_BUT_UNANSWERED and scale.low > int(cell):
        return ""
    return labelled[1] if (labelled := _LEADING_NUMBER.fullmatch(cell)) else cell


def _are_ratings(answers: list[str]) -> bool:
    n_ratings = sum(cells.is_number(cell) or cell.lower() in NO_SENSE for cell in answers)
    return not answers or 2 * n_ratings > len(answers)
