"""The ``match`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cap_core.errors import CapError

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
) -> None:
    """Print a phrase set as CSV: each idiom, and phrases of its pattern and nearest frequency."""
    from cap_core.study.matching import match_idioms, read_idioms

    with show_progress() as progress:
        phrases, absent = match_idioms(read_idioms(idioms), frequencies, matches, progress)
    if phrases.empty:
        raise CapError("None of the idioms is in the frequency files. Check their spelling.")
    print_table(phrases)
    if absent:
        say(f"Not in the frequency files, and left out: {', '.join(map(repr, absent))}.")
    sizes = phrases["idiom"].value_counts(sort=False)
    if short := list(sizes.index[sizes <= matches]):
        say(f"Fewer than {matches} matches were found for: {', '.join(map(repr, short))}.")
