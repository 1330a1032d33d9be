"""Store a file's ratings as a study: all of them, or none."""

from collections import defaultdict
from dataclasses import replace

import sqlalchemy as sa

from cap_core.base.errors import CapError, check_choice
from cap_core.base.notices import warn
from cap_core.ratings.dataset import PHRASE_COLUMNS
from cap_core.ratings.files import PhraseKey, RatingsFile
from cap_core.study.import_log import ImportRecorder, was_imported
from cap_core.study.imported_answers import ANOTHER_STUDY, check_questions, design_of, store_answers
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import phrases, raters
from cap_core.study.studies import IMPORTED, Study, insert_study, select_studies
from cap_core.tables.cells import folded
from cap_core.tables.roles import quoted

DEFAULT_NAME = "imported"
_LEVELS = ("ordinal", "interval")


def import_ratings(
    database: Database, file: RatingsFile, name: str | None, level: str | None = None
) -> tuple[Study, int]:
    """Returns the study and how many ratings were new to it. Importing twice adds nothing."""
    if level:
        check_choice("level", level, _LEVELS)
    with database.write() as connection:
        study, is_new = _target(connection, file, name)
        if is_new and not file.design.get("questions") and file.design.get("level") in _LEVELS:
            level = level or file.design["level"]
        recorder = ImportRecorder(connection, study)
        file = _numbered_alike(connection, study, file)
        phrase_ids = _add_phrases(connection, study, file)
        rater_ids = _add_raters(connection, study, file)
        answer_ids, n_added = store_answers(connection, study, file, rater_ids, phrase_ids)
        recorder.name_phrases(phrase_ids.values())
        recorder.exclude(rater_ids[rater] for rater in file.excluded)
        if level:
            recorder.set_level(level)
        recorder.finish(file.name, file.fingerprint, answer_ids)
        excluded = sa.select(raters.c.name).where(raters.c.study_id == study.id, raters.c.excluded)
        if names := [n for n in connection.scalars(excluded.order_by("id")) if n in rater_ids]:
            warn(f"Excluded from {study.name!r}, so stored but not counted: {quoted(names)}.")
    return study, n_added


def _target(connection: sa.Connection, file: RatingsFile, name: str | None) -> tuple[Study, bool]:
    """The study to import into, and whether it was made just now."""
    known = select_studies(connection)
    if name is None:
        only = len(known) == 1 and known[0].status == IMPORTED
        name = known[0].name if only else DEFAULT_NAME
    study = next((study for study in known if study.name == name.strip()), None)
    if study is None:
        return insert_study(connection, name, IMPORTED, file.scale, **design_of(file)), True
    if study.status != IMPORTED:
        raise CapError(f"{name!r} collects its own ratings. {ANOTHER_STUDY}")
    if study.scale != file.scale:
        raise CapError(
            f"The study {name!r} is on the scale {study.scale}, and the file on {file.scale}. "
            f"The scales must be the same. {ANOTHER_STUDY}"
        )
    check_questions(study, file)
    return study, False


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
    """Add the file's phrases that the study lacks.

    A phrase that an earlier file spelled another way, such as red_herring, is that phrase.
    """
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
            f"{file.name}: {quoted([text for text, _ in same])} joined the study's "
            f"{quoted([text for text, _ in same.values()])}, as an underscore stands for a space."
        )
    rows = [
        dict(zip(PHRASE_COLUMNS, row, strict=True))
        | {"occurrence": item[1], "sentence": file.sentences.get(item)}
        for item, row in file.phrases.items()
        if item not in known and item not in same
    ]
    if rows:
        connection.execute(phrases.insert().values(study_id=study.id), rows)
    ids = stored()
    return {item: ids[same.get(item, item)] for item in file.phrases}


def _add_raters(connection: sa.Connection, study: Study, file: RatingsFile) -> dict[str, int]:
    """By name, the ids of the file's raters."""
    own = sa.select(*raters.c["name", "id"]).where(raters.c.study_id == study.id)
    known = set(connection.scalars(own))
    spellings = {folded(name): name for name in known}
    names = dict.fromkeys(rater for rater, _ in file.answers)
    for name in names:
        if name not in known and (earlier := spellings.get(folded(name))):
            raise _nearly(study, file, "rater", name, earlier)
    if file.stand_in in known and not was_imported(connection, study, file.fingerprint):
        raise CapError(
            f"{file.name} does not say who gave its ratings, and {study.name!r} has a rater "
            f"{file.stand_in!r} from another file. Nothing was imported. Name this file’s rater, "
            "whether that one or another, with --rater NAME"
        )
    if rows := [{"name": name, "excluded": False} for name in names if name not in known]:
        connection.execute(raters.insert().values(study_id=study.id, practised=0), rows)
    return {name: id for name, id in connection.execute(own) if name in names}


def _nearly(study: Study, file: RatingsFile, what: str, typed: str, earlier: str) -> CapError:
    return CapError(
        f"{file.name}: the {what} {typed!r} is nearly the {earlier!r} that the study "
        f"{study.name!r} has. Spell them alike if they are one, and more differently if not. "
        "Nothing was imported."
    )
