"""The ``replication`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cap_core.base.errors import CapError, check_choice

from .terminal import print_table, say


def replication(
    folders: Annotated[
        list[Path] | None,
        Argument(help="Folders of results. By default the shipped ones and CAP_HOME/results."),
    ] = None,
    form: Annotated[str, Option("--format", help="csv, json, markdown or latex.")] = "csv",
) -> None:
    """Check each main claim of both papers against the stored results, and give our own tests."""
    check_choice("format", form, ("csv", "json", "markdown", "latex"))
    from cap_core.ratings.chip import chip_folder, read_chip
    from cap_core.replication import tables
    from cap_core.replication.checking import replicate
    from cap_core.results.catalog import default_roots
    from cap_core.results.folder import find_results

    for folder in folders or ():
        if not find_results(folder):
            raise CapError(f"{folder} holds no result. Give a folder of stored results.")
    found = chip_folder()
    if found is None:
        say("CHIP is not here, so the claims about people are not run. `data` fetches it.")
    checked = replicate(folders or default_roots(), read_chip(found) if found else None)
    if form != "markdown":
        say("\n".join(tables.SHARED_RULES))
    if form == "json":
        print(checked.model_dump_json(indent=1))
    elif form == "markdown":
        print(tables.to_markdown(checked), end="")
    elif form == "latex":
        for table in tables.reading_tables(checked).values():
            print_table(table.drop(columns="Rule", errors="ignore"), True)
    else:
        print_table(tables.numbers_table(checked))
