"""The commands that import ratings, list past imports and undo one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cap_core.base.errors import CapError

from . import options
from .terminal import print_table, say


def import_(
    file: Annotated[
        Path,
        Argument(help="A table, a grid, or an export of Qualtrics, jsPsych or Mechanical Turk."),
    ],
    study: Annotated[str | None, Option(help="The study to make or add to.")] = None,
    scale: Annotated[
        str | None,
        Option(help="The lowest and highest rating, such as 1-7. By default 1-3, or our export's."),
    ] = None,
    columns: options.Columns = None,
    level: Annotated[
        str | None, Option(help="How α takes the scale: ordinal, as at first, or interval.")
    ] = None,
    group: Annotated[
        str | None, Option(help="If asked, the groups that hold the ratings, such as 2 or 1,3-5.")
    ] = None,
    labels: Annotated[
        str | None, Option(help="What answers in words are worth, such as 'never=1,always=5'.")
    ] = None,
    codes: Annotated[
        str | None, Option(help="The file's numbers for the scale's two ends, such as 0..4.")
    ] = None,
    rater: Annotated[str | None, Option(help="Who gave the ratings, if no column says.")] = None,
    leave_out: Annotated[
        list[str] | None, Option(help="A phrase or rater to leave out. It may be repeated.")
    ] = None,
) -> None:
    """Store a file's ratings: all of them or, if anything is wrong or in doubt, none."""
    from cap_core.ratings.dataset import Scale
    from cap_core.ratings.files import Choices, read_ratings
    from cap_core.ratings.scale_points import parse_labels
    from cap_core.study.importing import import_ratings
    from cap_core.study.storage.database import open_database
    from cap_core.tables.reading import TableFile

    choices = Choices(
        groups=group or "",
        labels=parse_labels(labels or ""),
        codes=Scale.parse(codes) if codes else None,
        leave_out=leave_out or (),
        rater=(rater or "").strip(),
    )
    stated = None if scale is None else Scale.parse(scale)
    read = read_ratings(TableFile.at(file, columns), stated, choices)
    target, added = import_ratings(open_database(), read, study, level)
    say(read.summary(target.name, added))


def imports() -> None:
    """Print the imports that can be undone as CSV."""
    import pandas as pd

    from cap_core.study.import_log import list_imports
    from cap_core.study.storage.database import open_database

    rows = [
        (past.number, past.study, past.file, past.n_ratings, f"{past.imported_at:%Y-%m-%d %H:%M}")
        for past in list_imports(open_database())
    ]
    print_table(pd.DataFrame(rows, columns=["number", "study", "file", "n_ratings", "imported_at"]))


def undo_import(
    number: Annotated[
        int | None, Argument(help="As “ratings imports” lists it. By default the latest.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Go ahead.")] = False,
) -> None:
    """Remove what one import stored. What other imports stored stays."""
    from cap_core.study import import_log
    from cap_core.study.storage.database import open_database

    database = open_database()
    past = import_log.find_import(database, number)
    if not yes:
        raise CapError(f"Undoing import {past.number} removes {past.undoing()}. Add --yes.")
    say(import_log.undo_import(database, past.number))
