"""Tell which kind of table a file of ratings is, and hand it to that kind's reader."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from cap_core.base.errors import CapError
from cap_core.ratings import grids, jspsych, long_tables, mechanical_turk, qualtrics
from cap_core.ratings.dataset import Scale
from cap_core.ratings.groups import GroupedFile
from cap_core.ratings.long_tables import LONG, RATER_NAMES, ROLES
from cap_core.ratings.survey_groups import Asked, Kind, worded_layout
from cap_core.tables import cells
from cap_core.tables.reading import Table, TableFile, find_header, with_roles
from cap_core.tables.roles import IGNORE, Columns, hint, is_other_name

MAX_RATINGS = 1_000_000

_SIGNS = ("responseid", "trial_type", "assignmentstatus", "phrase", "rater", *RATER_NAMES, "rating")
"""Names that mark the header row."""
_ONLY_MEANS = (
    "It has no column rater, so its numbers are means or one person’s. Such a column can be stored "
    "as a single rater, to compare with a model."
)


def open_ratings(file: TableFile) -> Table:
    """The file's table, parsed once and held, with no role chosen yet."""
    table = find_header(file, LONG, _SIGNS, least=2)
    rows = list(islice(table.rows, MAX_RATINGS + 1))
    check_count(table, len(rows))
    table = replace(table, held=rows)
    return jspsych.unpacked(table) if jspsych.is_export(table) else table


def check_count(table: Table, n_ratings: int) -> None:
    if n_ratings > MAX_RATINGS:
        raise CapError(
            f"{table.name}: the limit of {MAX_RATINGS:,} ratings is passed. Split the file."
        )


def roles_of(table: Table) -> Sequence[str]:
    """Those that the user may give to its columns."""
    return qualtrics.ROLES if qualtrics.is_export(table) else ROLES


def names_its_raters(table: Table) -> bool:
    """Whether it has a column that may do so."""
    return any(name == "rater" or is_other_name("rater", name) for name in table.columns)


def scale_of(table: Table, stated: Scale | None) -> Scale:
    """The scale that the user stated, or else that of our own export, or else 1 to 3."""
    if not (design := long_tables.design_in(table)):
        return stated or Scale()
    own = Scale(*design["scale"])
    if stated and stated != own:
        raise CapError(f"{table.name} was rated from {own}, and not from {stated}. State no scale.")
    return own


def sort_into_groups(opened: Table, columns: Columns, scale: Scale) -> GroupedFile:
    """The table's groups, given what the user said of its columns."""
    table = with_roles(opened, columns, roles_of(opened))
    if qualtrics.is_export(opened):
        return qualtrics.layout(table, scale)
    if jspsych.is_export(opened):
        return jspsych.layout(table, scale)
    if mechanical_turk.is_export(opened):
        table = mechanical_turk.with_usual_roles(mechanical_turk.without_rejected(table))
        table.require(LONG, "It is from Mechanical Turk.")
    table = _with_rater(table)
    if long_tables.is_long(table):
        return long_tables.layout(table, scale)
    return _not_long(table, scale)


def _with_rater(table: Table) -> Table:
    """With the rater's column marked, if it has another plain name."""
    names = table.columns
    raters = [at for at, name in enumerate(names) if name in RATER_NAMES]
    if "rater" in (*names, *table.chosen) or len(raters) != 1:
        return table
    return table.assuming({"rater": raters[0]})


def _not_long(table: Table, scale: Scale) -> GroupedFile:
    """A grid, unless it may be a long table whose columns have other names."""
    if not {"rater", "phrase"} & {*table.columns}:
        table = _with_side(table)
    by_phrase = "phrase" in table.columns
    if by_phrase:
        table.ask_about("sentence", ROLES)
    grid = grids.read_grid(table, scale)
    check_count(table, sum(map(len, grid.answers.values())))
    down = [tuple(row.values()) for _, row in table.records(["rater", "phrase", "sentence"])]
    repeats = len(table.header) > 2 and 2 * len(set(down)) <= len(down) and len(down) > 1
    rated = [table.columns[at] for at in grid.columns]
    is_one_score = len(rated) == 1 and is_other_name("rating", rated[0])
    has_long_roles = "rating" in table.columns or (by_phrase and "rater" in table.columns)
    if repeats or is_one_score or has_long_roles or _has_no_rater(table):
        _ask_for_roles(table, may_be_means=not repeats)
    headings = [table.header[at] for at in grid.answers]
    if not by_phrase and any("?" in heading or heading.endswith("]") for heading in headings):
        return _form(table, list(grid.answers), scale)
    return grids.layout(grid, scale)


def _with_side(table: Table) -> Table:
    """CHIP's ratings have their raters in a first column with no name, as pandas writes an index.

    That is plain only if the names along the top have several words, and those down the side one.
    """
    along = [" " in name for name in table.header[1:]]
    has_phrases_along = 2 * sum(along) > len(along) and along[0]
    is_unnamed = table.columns[0] in ("", "unnamed:_0")
    if is_unnamed and has_phrases_along and not any(" " in row[0] for row in table.top):
        return table.assuming({"rater": 0})
    if any(name == "rating" or is_other_name("rating", name) for name in table.columns):
        _ask_for_roles(table, may_be_means=True)
    raise table.unclear(
        "No column is named rater or phrase. A table with a row for each rating needs the roles "
        "rater, phrase and rating. A grid needs only the role of the column down its side, and "
        "means need no rater.",
        open_roles=[role for role in LONG if role not in (*table.columns, *table.chosen)],
    )


def _has_no_rater(table: Table) -> bool:
    """Whether the user has said so."""
    return "rater" in table.chosen and "rater" not in table.columns


def _ask_for_roles(table: Table, may_be_means: bool) -> None:
    """For a table that has one column of ratings, and lacks a role."""
    others = [
        at
        for at, name in enumerate(table.columns)
        if name not in (*ROLES, IGNORE) and not is_other_name("phrase", name)
    ]
    may_name_raters = "rater" in table.columns or any(
        hint("rater", table.columns[at]) or not any(cells.is_number(row[at]) for row in table.top)
        for at in others
    )
    if _has_no_rater(table) or (may_be_means and not may_name_raters):
        table = table.assuming({"rater": None})
        table.require(LONG[1:], _ONLY_MEANS)
        raise table.unclear(_ONLY_MEANS)
    problem = "It may have a row for each rating."
    if may_be_means and not names_its_raters(table):
        problem += " If it holds means instead, give no column the role rater."
    table.require(LONG, problem)


def _form(table: Table, columns: Sequence[int], scale: Scale) -> GroupedFile:
    """A row for each rater under a header of questions, as Google Forms and LimeSurvey write."""
    rater, rows = table.places(["rater"], columns)["rater"], list(table.rows)
    questions = [
        Asked(
            Kind(),
            table.header[at] or table.labels[at],
            at,
            [(n, {"rater": row[rater], "rating": row[at]}) for n, row in rows if row[at]],
        )
        for at in columns
    ]
    return worded_layout(table, questions, scale)
