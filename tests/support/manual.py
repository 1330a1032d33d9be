"""Runs the examples on a page of the docs, and compares what they print with what the page shows.

In a ``console`` block, each ``$ cap-explorer …`` is run, and the lines under it are its output.
What follows a ``|`` or ``>`` goes to the shell. ``$ cat FILE`` writes a file that is not there yet.
A ``python`` block is run if a ``text`` block follows, which is its output. ``sh`` blocks are slow,
and are not run. In output, ``...`` stands for any text or, alone on its line, for any lines.
"""

import io
import math
import re
import shlex
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from cap_core.base.settings import PROGRAM
from precompute.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md")))
}

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_OURS = re.compile(r"""cap-explorer ((?:'[^']*'|"[^"]*"|[^|>])*)(.*)""")
_PROGRESS = re.compile(r"^.*(…|: \d+%(, \S+ left)?)\n", re.MULTILINE)
_NUMBER = re.compile(r"\d+(\.\d+(e[-+]\d+)?|e-\d+)")
_PIECE = re.compile(rf"\.\.\.|{_NUMBER.pattern}|\w+|\S")


class Example(NamedTuple):
    language: str
    source: str
    shown: str


def examples(page):
    blocks = BLOCK.findall(page)
    for (language, text), (following, output) in zip(blocks, [*blocks[1:], ("", "")], strict=False):
        if language == "console":
            yield from (Example(language, *found) for found in _COMMAND.findall(text))
        elif language == "python" and following == "text":
            yield Example(language, text, output)


def run(example, variables):
    """What a terminal holds afterwards, when the progress bars have gone."""
    screen = io.StringIO()
    if example.language == "python":
        with redirect_stdout(screen):
            exec(example.source, variables)
        return screen.getvalue()
    command = example.source.replace("\\\n", " ")
    if file := re.fullmatch(r"cat (\S+)", command):
        if not Path(file[1]).exists():
            Path(file[1]).write_text(example.shown, encoding="utf-8")
        return Path(file[1]).read_text(encoding="utf-8")
    arguments, piped = _OURS.fullmatch(command).groups()
    out = io.StringIO() if piped else screen
    argv = ["cap-explorer", *shlex.split(arguments, comments=True)]
    with mock.patch("sys.argv", argv), redirect_stdout(out), redirect_stderr(screen):
        try:
            main()
        except SystemExit as stop:
            print(f"{stop.code}\n" if stop.code else "", end="", file=screen)
    if piped:
        shell = ["sh", "-c", f"cat {piped}"]
        done = subprocess.run(shell, input=out.getvalue().encode(), capture_output=True, check=True)
        screen.write(done.stdout.decode())
    return screen.getvalue().replace(PROGRAM, "cap-explorer")


def without_progress(output):
    return _PROGRESS.sub("", output)


def agree(shown, printed):
    shown, printed = (without_progress(text).splitlines() for text in (shown, printed))
    return _fit([line.strip() for line in shown], printed, _same_line)


def _same_line(shown, printed):
    return _fit(*([p[0] for p in _PIECE.finditer(line)] for line in (shown, printed)), _same_piece)


def _same_piece(shown, printed):
    """Processors differ in a model's last digits. Counts must be equal."""
    if not (_NUMBER.fullmatch(shown) and _NUMBER.fullmatch(printed)):
        return shown == printed
    last_digit = 10.0 ** Decimal(shown).as_tuple().exponent if float(shown) % 1 else 0
    return math.isclose(float(shown), float(printed), rel_tol=1e-3, abs_tol=1.01 * last_digit)


def _fit(shown, printed, same):
    reached = {0}
    for part in shown:
        if part == "..." and reached:
            reached = set(range(min(reached), len(printed) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(printed) and same(part, printed[i])}
    return len(printed) in reached
