"""Numbers and yes-or-no answers as people type them into a table."""

import re
import unicodedata
from collections.abc import Iterable

from cap_core.base.errors import CapError

MAX_TEXT = 300

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "-", "−", "–", "—", "."}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*")
_THOUSANDS_AND_DECIMALS = re.compile(_THOUSANDS.pattern + r"(?!\1)[.,]\d+")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_FLAGS = {"true": True, "yes": True, "y": True, "1": True, "1.0": True}
_FLAGS |= {"false": False, "no": False, "n": False, "0": False, "0.0": False, "": False}


def number(cell: str, what: str) -> float | None:
    """Read a number with a decimal point or comma. An empty cell, or one such as NA, is None."""
    if is_missing(cell):
        return None
    if grouped := _THOUSANDS_AND_DECIMALS.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    if len(cell) > 40 or not is_number(cell):
        raise CapError(f"the {what} {cell[:40]!r} is not a number. Correct it, or leave it empty.")
    return float(cell.replace("−", "-").replace(",", "."))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.lower().replace("−", "-")) is not None


def count(cell: str, what: str, *, whole: bool = True) -> float | None:
    """Read a number whose thousands may be marked. Unless it is ``whole``, 2.398 is a decimal."""
    if grouped := _THOUSANDS.fullmatch(cell):
        mark = grouped[1]
        is_decimal = not whole and cell.count(".") == 1
        if not is_decimal:
            cell = cell.replace(mark, "")
    return number(cell, what)


def column_name(cell: str) -> str:
    return "_".join(cell.casefold().split())


def are_flags(column: Iterable[str]) -> bool:
    """Whether a column holds only yes-or-no answers."""
    given = {cell.lower() for cell in column} - {"", "1"}  # ones alone may number a group
    return bool(given) and given <= _FLAGS.keys()


def folded(text: str) -> str:
    """One form for spellings that are probably meant alike: Ann Lee, ANN LEE and ann_lee."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("_", " ").replace("’", "'")
    return " ".join(text.split()).rstrip(".")


def flag(cell: str, what: str) -> bool:
    if cell.lower() not in _FLAGS:
        raise CapError(f"{what} is {cell[:40]!r}. Write true or false.")
    return _FLAGS[cell.lower()]


def is_text(cell: str) -> bool:
    """Whether a cell has no null or lone surrogate, which a database could not hold."""
    return not _NOT_TEXT.search(cell)


def label(cell: str, what: str) -> str:
    """A phrase or a name: any text that a database can hold."""
    if not cell.strip():
        raise CapError(f"the {what} is empty. Fill it in.")
    if len(cell) > MAX_TEXT:
        raise CapError(f"the {what} is over the limit of {MAX_TEXT} characters. Shorten it.")
    if not is_text(cell):
        raise CapError(f"the {what} holds a character that is not text. Type it again.")
    return cell.strip()
