"""Gathers the commands, and turns failures into one message."""

import io
import sys

from cap_core.base.collector import collect_less_often
from cap_core.base.errors import CapError, is_out_of_memory
from cap_core.base.notices import listening
from cap_core.base.settings import PROGRAM

from .app import app
from .cap import cap
from .chip import chip
from .controls import controls
from .data import data
from .export import export
from .finetune import finetune
from .fit_score import fit_score
from .idioms import idioms
from .inside import heads, meaning, merges
from .match import match
from .probe import probe
from .ratings import ratings
from .remake import remake
from .replication import replication
from .report import report
from .score import score
from .score_parser import score_parser
from .study import study
from .sweep import sweep
from .terminal import command_group, say_notice

cli = command_group("See how language models compose meaning.")
_ONE_PROMPT = (merges, meaning, heads, cap)
_LONG_RUNS = (sweep, finetune, score, idioms, fit_score, probe, chip, score_parser)
_ON_RESULTS = (report, controls, export, replication)
for command in (app, *_ONE_PROMPT, *_LONG_RUNS, *_ON_RESULTS, match, remake, data):
    cli.command()(command)
cli.add_typer(ratings, name="ratings")
cli.add_typer(study, name="study")


def main() -> None:
    collect_less_often()
    # On Windows, a redirected stream has a narrow encoding and changes line ends.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with listening(say_notice):
            # There Typer also expands * and %X% in every argument, even a quoted prompt.
            cli(prog_name=PROGRAM, windows_expand_args=sys.argv[1:2] == ["match"])
    except CapError as error:
        sys.exit(f"Error: {error}")
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        sys.exit(
            "Error: Memory ran out. Stop other programs, or try --device cpu, a smaller model or "
            "less input."
        )
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        sys.exit(
            f"Error: {error.strerror or error}{where}. Check the path, its permissions and the "
            "free disk space, then run the command again."
        )
