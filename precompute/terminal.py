"""What commands print. Progress is a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import pydantic_core
import typer
from rich import progress as bars
from rich.console import Console

from cap_core.base.notices import Notice
from cap_core.base.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_LOG_SECONDS = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def say_notice(notice: Notice) -> None:
    say(f"Warning: {notice.text}" if notice.is_warning else notice.text)


@contextmanager
def show_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[status]}"),
    )
    stage = _Stage("", 0)
    interactive = console.is_terminal
    with bars.Progress(
        *columns, console=console, transient=True, disable=not interactive, redirect_stdout=False
    ) as bar:

        def update(what: str, done: int, total: int | None) -> None:
            nonlocal stage
            if what != stage.what or done < stage.first:
                stage = _Stage(what, done)
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(what, total=total, status="")
            status = stage.status(done, total)
            bar.update(bar.task_ids[0], completed=done, total=total, status=status)
            if not interactive and time.monotonic() >= stage.next_line:
                stage.next_line = time.monotonic() + _LOG_SECONDS
                say(f"{what}: {status}" if status else f"{what}…")

        yield update


@contextmanager
def resumable() -> Iterator[None]:
    """Answer Ctrl-C with how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Finished work is saved: run the same command to resume.")
        sys.exit(130)


class _Stage:
    def __init__(self, what: str, first: int) -> None:
        self.what = what
        self.first = first  # what an earlier run did says nothing about this run's speed
        self.next_line = self._started = time.monotonic()

    def status(self, done: int, total: int | None) -> str:
        if not total:
            return ""
        if done == self.first:
            return f"{done / total:.0%}"
        left = (time.monotonic() - self._started) * (total - done) / (done - self.first)
        return f"{done / total:.0%}, {timedelta(seconds=round(left))} left"


def command_group(about: str) -> typer.Typer:
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def print_table(table: "pd.DataFrame", latex: bool = False, fit_page: bool = False) -> None:
    from cap_core.tables.exports import to_csv
    from cap_core.tables.latex import as_tabular, to_latex

    print((to_latex if fit_page else as_tabular if latex else to_csv)(table), end="")


def say_findings(table: "pd.DataFrame") -> None:
    """Of a table of controls."""
    if sentences := table.attrs["findings"]:
        say("\n- ".join(["What the data support, with 95% intervals in brackets:", *sentences]))


def print_json(data: object) -> None:
    """What is undefined is null."""
    print(pydantic_core.to_json(data, inf_nan_mode="null", fallback=lambda n: n.item()).decode())


def shown(value: float | None, digits: int = 3) -> str:
    return "undefined" if value is None or value != value else f"{value:.{digits}f}"
