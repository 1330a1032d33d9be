"""Tables as CSV, in which users' text stays text."""

import csv
import re
from functools import partial

import pandas as pd

_UNSAFE = re.compile(r"(?!-[0-9]+([.,][0-9]+)?\Z)'*\s*[-=+@]|''+\w")
"""What a spreadsheet could run as a formula, or what looks escaped already. Not a number."""
_ESCAPED = re.compile(r"'+\s*[-=+@]|''+\w")  # 0.1.0 wrote 'tis as ''tis


def to_csv(table: pd.DataFrame) -> str:
    """Write numbers unrounded, and put an apostrophe before text that could run as a formula.

    Text that looks as if it had such an apostrophe gets one too, so that ``original`` is exact.
    """
    text = table.select_dtypes(include=["object", "str", "category"]).columns
    safe = table.assign(**{column: table[column].map(_inert) for column in text})
    write = partial(safe.rename(columns=_inert).to_csv, index=False, lineterminator="\n")
    written = str(write())
    # Some versions of Python leave a carriage return unquoted, where it would end the row.
    return str(write(quoting=csv.QUOTE_NONNUMERIC)) if "\r" in written else written


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _UNSAFE.match(cell) else cell


def original(cell: str) -> str:
    """Undo ``to_csv``'s apostrophe. One that it would not have added, as in 'tis, stays."""
    return cell[1:] if cell[:1] == "'" and _ESCAPED.match(cell) else cell
