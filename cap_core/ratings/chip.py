"""CHIP: idioms and matched phrases, rated by the annotators of Liu and Neubig (2022)."""

import os
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.corpora.fetching import fetch, locate
from cap_core.corpora.resources import CHIP
from cap_core.ratings.dataset import Dataset, phrase_frame, rating_frame
from cap_core.tables import cells
from cap_core.tables.reading import TableFile, find_table

NAME = "CHIP"
_PHRASES, _RATINGS, _SUBPHRASES = (name for name, _ in CHIP.files)


def chip_folder() -> Path | None:
    """``CAP_CHIP_DIR`` if it is set, else our own download if there is one."""
    if chosen := os.environ.get("CAP_CHIP_DIR", "").strip():
        return Path(chosen).expanduser()
    found = locate(CHIP)
    return found.path if found else None


def get_chip(progress: Progress = silent) -> Dataset:
    return read_chip(chip_folder() or fetch(CHIP, progress).path)


def read_chip(folder: Path) -> Dataset:
    """Items are CHIP's rows. The five phrases that it has twice were rated twice, and stay so."""
    for name in (_PHRASES, _RATINGS):
        if not (folder / name).is_file():
            raise CapError(f"{folder} lacks CHIP's file {name}. Get it from {CHIP.url}{name}")
    rows = _phrase_rows(folder / _PHRASES)
    phrases = phrase_frame(
        [(phrase, left, right, idiom, None) for idiom, phrase, left, right in rows]
    )

    table = find_table(TableFile.at(folder / _RATINGS))
    if table.header[1 : len(rows) + 1] != list(phrases["phrase"]):
        raise CapError(
            f"{folder / _RATINGS} does not have a column for each phrase of {_PHRASES}, in its "
            "order. Get both files again."
        )
    ratings = []
    for number, (rater, *answers) in table.rows:
        for item, cell in enumerate(answers[: len(rows)]):
            try:
                rating = cells.number(cell, "rating")
                if rating not in (None, 1, 2, 3):
                    raise CapError(f"the rating {cell} is not 1, 2 or 3. Get the file again.")
            except CapError as error:
                raise table.error(number, error) from None
            ratings.append((item, rater, rating, rating is None, None, None))
    closer = _closer(folder / _SUBPHRASES, rows)
    return Dataset(NAME, phrases, rating_frame(ratings), closer=closer, published=True)


def _phrase_rows(path: Path) -> list[list[str]]:
    table = find_table(TableFile.at(path))
    rows = [table.header, *(row for _, row in table.rows)]  # it has no header
    if not all(len(row) >= 4 and all(row[:4]) for row in rows):
        raise CapError(f"{path} must have an idiom, a phrase and two children on each row.")
    return [row[:4] for row in rows]


def _closer(path: Path, rows: list[list[str]]) -> dict[str, str]:
    if not path.exists():
        return {}
    sides = {
        (row[1], child): side
        for row in rows
        for side, child in (("left", row[2]), ("right", row[3]))
    }
    columns = ["phrase", "closer_meaning_human"]
    table = find_table(TableFile.at(path), columns)
    if len(table.places(columns)) < len(columns):
        raise CapError(f"{path} lacks the column {' or '.join(columns)}. Get the file again.")
    chosen = (record.values() for _, record in table.records(columns))
    return {phrase: sides[phrase, child] for phrase, child in chosen if (phrase, child) in sides}
