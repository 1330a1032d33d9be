"""What commands print. Progress is a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
    if not console.is_terminal:
        yield ProgressLog()
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[status]}"),
    )
    stage = _Stage("", 0, time.monotonic())
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:

        def update(what: str, done: int, total: int | None) -> None:
            nonlocal stage
            if stage.is_over(what, done):
                stage = _Stage(what, done, time.monotonic())
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(what, total=total, status="")
            status = stage.status(done, total, time.monotonic()) if total else ""
            bar.update(bar.task_ids[0], completed=done, total=total, status=status)

        yield update


class ProgressLog:
    """Says when a stage begins, how long it will take, and then each tenth of it at most."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._stage = _Stage("", 0, clock())
        self._said: set[str] = set()
        self._last_time = clock()
        self._last_tenth: int | None = None

    def __call__(self, what: str, done: int, total: int | None) -> None:
        now = self._clock()
        if self._stage.is_over(what, done):
            self._stage = _Stage(what, done, now)
            self._last_time, self._last_tenth = now, None
            self._say_once(f"{what}…")
        if not total or 100 * done < total:
            return
        tenth = 10 * done // total
        is_due = now - self._last_time >= _LOG_SECONDS and tenth != self._last_tenth
        if is_due or done >= total:
            self._last_time, self._last_tenth = now, tenth
            self._say_once(f"{what}: {self._stage.status(done, total, now)}")

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            say(line)


@dataclass(frozen=True)
class _Stage:
    what: str
    first: int
    """How much was done at its start. An earlier run's work says nothing about this one's speed."""
    started: float

    def is_over(self, what: str, done: int) -> bool:
        return what != self.what or done < self.first

    def status(self, done: int, total: int, now: float) -> str:
        percent = f"{100 * done // total}%"
        if done == self.first or done >= total:
            return percent
        left = (now - self.started) * (total - done) / (done - self.first)
        return f"{percent}, {timedelta(seconds=round(left))} left"


@contextmanager
def resumable() -> Iterator[None]:
    """Answer Ctrl-C with how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Finished work is saved: run the same command to resume.")
        sys.exit(130)


def command_group(about: str) -> typer.Typer:
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def print_table(table: "pd.DataFrame", latex: bool = False) -> None:
    from cap_core.tables.exports import to_csv
    from cap_core.tables.latex import to_latex

    print((to_latex if latex else to_csv)(table), end="")


def say_findings(table: "pd.DataFrame") -> None:
    """Of a table of controls."""
    if sentences := table.attrs["findings"]:
        say("\n- ".join(["What the data support, with 95% intervals in brackets:", *sentences]))


def print_json(data: object) -> None:
    """What is undefined is null."""
    print(pydantic_core.to_json(data, inf_nan_mode="null", fallback=lambda n: n.item()).decode())


def shown(value: float | None, digits: int = 3) -> str:
    return "undefined" if value is None or value != value else f"{value:.{digits}f}"
