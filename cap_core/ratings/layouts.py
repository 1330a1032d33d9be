"""Settle from its header whether a table of ratings is long (a row for each rating) or a grid."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from cap_core.base.errors import CapError
from cap_core.base.tables import cells
from cap_core.base.tables.reading import Table, TableFile, find_header, with_roles
from cap_core.base.tables.roles import IGNORE, hint, listed
from cap_core.ratings.dataset import MAX_PHRASES, SET_COLUMNS

LONG = ("rater", "phrase", "rating")
DETAILS = ("left_rating", "right_rating", "occurrence", "no_sense", "seconds", "excluded")
ROLES = ("rater", *SET_COLUMNS, "rating", *DETAILS)
NO_SENSE = ("does not make sense", "doesn't make sense", "no sense")

RATER_NAMES = [
    "participant",
    "participant_id",
    "rater_id",
    "annotator",
    "respondent",
    "prolific_pid",
]
_LABEL = re.compile(
    rf"|unnamed:_\d+|(item_?)?id|item|index|no\.|#|{IGNORE}"
    r"|(comment|note|remark)s?|feedback|gender|sex|e-?mail|date"
)
"""Columns that a grid is read without."""
_RATING = re.compile(r"score|response|answer|judge?ment|value|compositionality|literal(ity|ness)")
_FIELD = re.compile(
    r"status|finished|progress|(start|end|recorded|submit)date|duration(_\(.*)?|ipaddress|consent"
    r"|timestamp|time|time_taken|rt|worktimeinseconds|location(lat|long)itude|(study|session)_id"
    r"|age|trial|order|position|list|group|condition|length|(log_?)?freq(uency)?|"
    + "|".join(DETAILS)
)
"""What survey tools and experiments record. Where these are, other such columns may be too."""
_STATISTIC = "mean|average|avg|median|totals?|sum|count|sd|stdev|std|n"
_MEASURE = "rat(er|ing)s?|scores?|responses|participants|annotators"
_TOTAL = re.compile(
    rf"((grand|row|column|overall)_)?({_STATISTIC})|({_MEASURE})_({_STATISTIC})"
    rf"|({_STATISTIC}|se|min|max|num|(no|number)_of)_?({_MEASURE})"
)
_MEAN = re.compile(r"(^|_)(mean|average|avg|median|total|stdev|std|stddev|variance)(_|$)")
_ONLY_MEANS = (
    "It has no column rater, so its numbers look like means. “ratings import” can store one column "
    "of means as a single rater, which “chip --study NAME” compares with a model. “score --against "
    "COLUMN” compares them with our score, and “study create --phrases” takes the phrases alone."
)


def ratings_table(file: TableFile) -> Table:
    """With the rater's column marked, if it has another plain name or is an unnamed first one."""
    table = find_header(file, LONG, ["phrase", "rater", *RATER_NAMES, "rating"], least=2)
    table = with_roles(table, file.columns, ROLES)
    names = table.columns
    if "rater" in (*names, *table.chosen) or len(names) < 2:
        return table
    raters = [at for at, name in enumerate(names) if name in RATER_NAMES]
    if not raters and not {*LONG} & {*names} and names[0] in ("", "unnamed:_0"):  # as in CHIP
        only_an_index = _LABEL.fullmatch(names[1]) or hint("rater", names[1])
        only_an_index = only_an_index or _is_text([row[1] for row in table.top])
        raters = [] if only_an_index or _phrases_down(table, 0) else [0]
    return table.assuming({"rater": raters[0]}) if len(raters) == 1 else table


def grid_columns(table: Table) -> list[int]:
    """A grid's columns of ratings, or none if the table is long. Whatever is in doubt is refused.

    Each doubt is met with a proposal, and the next step builds on it, so the flag comes out whole.
    """
    if {*LONG} - ({"rater"} & {*table.chosen}) <= {*table.columns}:
        table.report(ROLES)
        return []
    rows = [row for _, row in islice(table.rows, MAX_PHRASES)]
    columns = list(zip(*rows, strict=True)) or [()] * len(table.header)
    text = {at for at, column in enumerate(columns) if _is_text(column)}
    doubts, lacking = [], " or ".join(role for role in LONG if role not in table.columns)
    if not {"rater", "phrase"} & {*table.columns}:
        doubts.append("No column is named rater or phrase.")
        worded = any(hint("phrase", table.columns[at]) for at in text)
        side = "phrase" if worded or _phrases_down(table, min(text, default=0)) else "rater"
        table = table.proposing([side])

    names, by_phrase = table.columns, "phrase" in table.columns
    own, top = (list(SET_COLUMNS), "rater") if by_phrase else (["rater"], "phrase")
    free = {at for at, name in enumerate(names) if name not in own and not _LABEL.fullmatch(name)}
    totals = statistics((table.header[at] for at in free), top)
    means = {at for at in free if table.header[at] in totals}
    fields = {at for at in free if _FIELD.fullmatch(names[at])}
    grid = sorted(free - means - fields - text)
    words = (free & text) - fields
    down = columns[names.index(own[0])]
    repeats = any(down) and 2 * len(set(down)) <= len(down) > 1
    scored = "rating" in names or any(_RATING.fullmatch(names[at]) for at in grid)
    has_raters = "rater" in names or (scored and any(hint("rater", names[at]) for at in free))

    if by_phrase and not has_raters and not (repeats and len(names) > 2):
        # A lone column beside a mean is a rater's only if it is what the mean was taken of.
        lone = len(grid) < 2 and all(columns[at] != columns[m] for at in grid for m in means)
        if scored or (means and lone):
            raise table.assuming({"rater": None}).proposing(["rating"]).unclear(_ONLY_MEANS)
    elif by_phrase or scored or any(repeats or hint("phrase", names[at]) for at in words):
        problem = f"It seems to have a row for each rating, but has no column {lacking}."
        raise table.proposing(LONG).unclear(problem)
    numeric_fields = {at for at in fields - text if any(columns[at])}
    if odd := sorted(numeric_fields if by_phrase else numeric_fields | words):
        doubts.append(f"These do not look like {top}s: {listed([table.header[at] for at in odd])}.")
        table = table.assuming({}, odd)
    grid = [at for at in grid if not (by_phrase and all(map(cells.is_missing, columns[at])))]
    if not grid:
        raise CapError(
            f"{table.name} has no ratings. Its columns are {listed(table.labels)}. Add a column "
            f"named rating, or one for each of the {top}s."
        )
    if doubts:
        raise table.unclear(*doubts)
    table.report(own, grid, f"{top}s")
    return grid


def statistics(names: Iterable[str], among: str) -> set[str]:
    """The names among those of phrases or of raters that stand for a statistic.

    A phrase must say nothing else: "Mean rating", but not "mean streak". SD, N and Max may be
    raters, unless there is a mean beside them.
    """
    words = {name: _words(name) for name in names}
    present = set(words.values())
    found = set(filter(_TOTAL.fullmatch, present))
    if among == "rater":
        found = (found - {"sd", "n"}) | set(filter(_MEAN.search, present))
        if {"m", "sd"} <= present:
            found.add("m")
        if found:
            found |= {"sd", "se", "n"} | ({"min", "max"} if {"min", "max"} <= present else set())
    return {name for name in words if words[name] in found}


def _words(name: str) -> str:
    """``mean_rating`` for "Mean rating:" and ``meanRating``. An ID such as R_3aVg stays whole."""
    spaced = name if "_" in name else re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _is_text(column: Sequence[str]) -> bool:
    given = [cell for cell in column if not cells.is_missing(cell)]
    return bool(given) and not any(cells.is_number(c) or c.lower() in NO_SENSE for c in given)


def _phrases_down(table: Table, side: int) -> bool:
    """Whether several words stand down the side, and single ones along the top."""
    along = any(" " in name for name in table.header[side + 1 :])
    return not along and 2 * sum(" " in row[side] for row in table.top) > len(table.top)
