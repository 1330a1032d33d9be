"""The ``report`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .terminal import say


def report(
    folder: Annotated[Path, Argument(help="A result, or a folder of results.")],
    by: Annotated[str | None, Option(help="Slice the items by target_in_prompt.")] = None,
) -> None:
    """Print accuracy, drop and token reduction as CSV, with 95% intervals."""
    from cap_core.results.report import report as build_report
    from cap_core.results.spreadsheet import to_csv

    table = build_report(folder, by=by)
    print(to_csv(table), end="")
    if (table["n_correct"] == 0).any():
        say("Grouped accuracy is undefined, and left empty, where no item was answered correctly.")
