"""Gathers the commands, and turns failures into one message."""

import io
import sys

import typer

from cap_core.errors import CapError
from cap_core.settings import PROGRAM

from .cap import cap
from .data import data
from .probe import probe
from .remake import remake
from .report import report
from .sweep import sweep

cli = typer.Typer(
    help="See how language models compose meaning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (cap, sweep, probe, report, remake, data):
    cli.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirected stream may have a narrower default
    try:
        cli(prog_name=PROGRAM)
    except CapError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        sys.exit(
            f"Error: {error.strerror or error}{where}. Check the path, its permissions and the "
            "free disk space, then run the command again."
        )
