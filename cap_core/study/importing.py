"""Store a file's ratings as a study: all of them, or none."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from cap_core.base.errors import CapError, check_choice
from cap_core.base.notices import warn
from cap_core.base.tables.cells import folded
from cap_core.base.tables.roles import listed
from cap_core.ratings.dataset import PHRASE_COLUMNS
from cap_core.ratings.files import PhraseKey, RatingsFile
from cap_core.study.questions import MAIN
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import answers, now, phrases, raters, responses, studies
from cap_core.study.studies import IMPORTED, Study, insert_study, select_studies

DEFAULT_NAME = "imported"
_ANOTHER = "another study, which a command names with --study."


def import_ratings(
    database: Database, file: RatingsFile, name: str | None, level: str | None = None
) -> tuple[Study, int]:
    """Returns the study and how many ratings were new to it. Importing twice adds nothing."""
    with database.write() as connection:
        study = _target(connection, file, name)
        if level:
            check_choice("level", level, ("ordinal", "interval"))
            design = study.design.model_dump(mode="json")
            design["questions"] = [question | {"level": level} for question in design["questions"]]
            connection.execute(
                studies.update().where(studies.c.id == study.id).values(design=design)
            )
        file = _numbered_alike(connection, study, file)
        phrase_ids = _add_phrases(connection, study, file)
        rater_ids = _add_raters(connection, study, file)
        stored = _stored(connection, study)
        positions = Counter(rater_id for rater_id, _ in stored)
        rows, added = [], []
        for (rater, item), answer in file.answers.items():
            rater_id, phrase_id = key = rater_ids[rater], phrase_ids[item]
            rating, no_sense, *sides = answer.values
            parts = dict(zip(("", "left", "right"), (rating, *sides), strict=True))
            values = {p: n for p, n in parts.items() if n is not None or (no_sense and not p)}
            if stored.get(key, values) != values:
                raise CapError(
                    f"{file.name}, row {answer.row}: {study.name!r} already has another rating of "
                    f"{item[0]!r} by {rater!r}. Nothing was imported. "
                    f"Import into {_ANOTHER}"
                )
            if key not in stored:
                positions[rater_id] += 1
                place = {"rater_id": rater_id, "phrase_id": phrase_id, "seconds": answer.seconds}
                rows.append(place | {"position": positions[rater_id]})
                added.append((key, values))
        if rows:
            adding = answers.insert().returning(*answers.c["rater_id", "phrase_id", "id"])
            new = connection.execute(adding.values(answered_at=now()), rows)
            ids = {(rater_id, phrase_id): id for rater_id, phrase_id, id in new}
            said = [
                {"answer_id": ids[key], "part": part, "number": number}
                for key, values in added
                for part, number in values.items()
            ]
            connection.execute(responses.insert().values(question=MAIN), said)
    return study, len(rows)


def _stored(connection: sa.Connection, study: Study) -> dict[tuple[int, int], dict[str, Any]]:
    """By rater and phrase, the ratings of the whole and of its parts."""
    found = defaultdict[tuple[int, int], dict[str, Any]](dict)
    own = sa.select(*answers.c["rater_id", "phrase_id"], *responses.c["part", "number"])
    own = own.join_from(responses, answers).join(raters).where(raters.c.study_id == study.id)
    for rater_id, phrase_id, part, number in connection.execute(own):
        found[rater_id, phrase_id][part] = number
    return found


def _target(connection: sa.Connection, file: RatingsFile, name: str | None) -> Study:
    known = select_studies(connection)
    if name is None:
        only = len(known) == 1 and known[0].status == IMPORTED
        name = known[0].name if only else DEFAULT_NAME
    study = next((study for study in known if study.name == name.strip()), None)
    if study is None:
        return insert_study(connection, name, IMPORTED, file.scale)
    if study.status != IMPORTED:
        raise CapError(f"{name!r} collects its own ratings. Import into {_ANOTHER}")
    if study.scale != file.scale:
        raise CapError(
            f"The study {name!r} is on the scale {study.scale}, and the file on {file.scale}. "
            f"State the same scale, or import into {_ANOTHER}"
        )
    return study


def _numbered_alike(connection: sa.Connection, study: Study, file: RatingsFile) -> RatingsFile:
    """A phrase's sentences keep the numbers that they have in the study, whatever their order."""
    rows = connection.execute(phrases.select().where(phrases.c.study_id == study.id)).all()
    if not (rows and (file.sentences or any(row.sentence for row in rows))):
        return file
    numbers = defaultdict[tuple[str, str | None], list[int]](list)
    last, new = {}, {}
    for row in sorted(rows, key=lambda row: row.occurrence):
        numbers[row.phrase, row.sentence].append(row.occurrence)
        last[row.phrase] = row.occurrence
    for item in sorted(file.phrases):  # two that are alike stay two items
        if not (known := numbers[item[0], file.sentences.get(item)]):
            last[item[0]] = last.get(item[0], 0) + 1
            known.append(last[item[0]])
        new[item] = item[0], known.pop(0)
    return replace(
        file,
        phrases={new[item]: row for item, row in file.phrases.items()},
        sentences={new[item]: text for item, text in file.sentences.items()},
        answers={(rater, new[item]): given for (rater, item), given in file.answers.items()},
    )


def _add_phrases(
    connection: sa.Connection, study: Study, file: RatingsFile
) -> dict[PhraseKey, int]:
    """A phrase that an earlier file spelled another way, such as red_herring, is that phrase."""

    own = phrases.select().where(phrases.c.study_id == study.id)

    def stored() -> dict[PhraseKey, int]:
        return {(row.phrase, row.occurrence): row.id for row in connection.execute(own)}

    known = stored()
    spellings = {(folded(text), n): (text, n) for text, n in known}
    new = {item: (folded(item[0]), item[1]) for item in file.phrases if item not in known}
    same = {item: spellings[key] for item, key in new.items() if key in spellings}
    for (text, _), (earlier, _) in same.items():
        if text.replace("_", " ") != earlier.replace("_", " "):
            raise _nearly(study, file, "phrase", text, earlier)
    if same:
        warn(
            f"{file.name}: {listed([text for text, _ in same])} joined the study's "
            f"{listed([text for text, _ in same.values()])}, as an underscore stands for a space."
        )
    rows = [
        dict(zip(PHRASE_COLUMNS, row, strict=True))
        | {"occurrence": item[1], "sentence": file.sentences.get(item)}
        for item, row in file.phrases.items()
        if item not in known and item not in same
    ]
    if rows:
        connection.execute(phrases.insert().values(study_id=study.id), rows)
    return stored() | {item: known[first] for item, first in same.items()}


def _add_raters(connection: sa.Connection, study: Study, file: RatingsFile) -> dict[str, int]:
    """A rater is excluded if any file or the researcher has said so."""
    mine = raters.c.study_id == study.id
    known = set(connection.scalars(sa.select(raters.c.name).where(mine)))
    spellings = {folded(name): name for name in known}
    names = dict.fromkeys(rater for rater, _ in file.answers)
    for name in names:
        if name not in known and (earlier := spellings.get(folded(name))):
            raise _nearly(study, file, "rater", name, earlier)
    if rows := [{"name": name, "excluded": False} for name in names if name not in known]:
        connection.execute(raters.insert().values(study_id=study.id, practised=0), rows)
    if marked := [{"marked": name} for name in file.excluded]:
        named = raters.update().where(mine, raters.c.name == sa.bindparam("marked"))
        connection.execute(named.values(excluded=True), marked)
    stored = connection.execute(raters.select().where(mine).order_by("id")).all()
    if excluded := [row.name for row in stored if row.excluded and row.name in names]:
        warn(f"Excluded from {study.name!r}, so stored but not counted: {listed(excluded)}.")
    return {row.name: row.id for row in stored}


def _nearly(study: Study, file: RatingsFile, what: str, typed: str, earlier: str) -> CapError:
    return CapError(
        f"{file.name}: the {what} {typed!r} is nearly the {earlier!r} that the study "
        f"{study.name!r} has. Spell them alike if they are one, and more differently if not. "
        "Nothing was imported."
    )
