"""The ``match`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cap_core.base.errors import CapError
from cap_core.tables.roles import UnclearColumns, parse_columns

from . import options
from .terminal import print_table, say, show_progress


def match(
    idioms: Annotated[
        Path,
        Argument(help="A table with a column idiom or phrase, or a list with one on each line."),
    ],
    frequencies: Annotated[
        list[Path],
        Argument(help="Google Syntactic Ngrams files, or tables of phrase, pattern and count."),
    ],
    matches: Annotated[int, Option(min=1, max=100, help="Phrases for each idiom.")] = 3,
    columns: options.Columns = None,
) -> None:
    """Print a phrase set as CSV: each idiom, and phrases of its pattern and nearest frequency."""
    from cap_core.ratings.matching import match_idioms, read_idioms

    given = dict(parse_columns(columns))
    own = {role: name for role, name in given.items() if role == "idiom"}
    rest = {role: name for role, name in given.items() if role != "idiom"}
    try:
        with show_progress() as progress:
            wanted = read_idioms(idioms, own)
            phrases, absent = match_idioms(wanted, frequencies, matches, progress, rest)
    except UnclearColumns as error:
        proposed = given | dict(error.proposed)
        raise UnclearColumns(error.problem, proposed.items(), error.open_roles) from None
    if phrases.empty:
        raise CapError("None of the idioms is in the frequency files. Check their spelling.")
    print_table(phrases)
    if absent:
        say(f"Not in the frequency files, and left out: {', '.join(map(repr, absent))}.")
    sizes = phrases["idiom"].value_counts(sort=False)
    if short := list(sizes.index[sizes <= matches]):
        say(f"Fewer than {matches} matches were found for: {', '.join(map(repr, short))}.")
