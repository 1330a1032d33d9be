"""Read text as editors and spreadsheets save it."""

import re
import unicodedata
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from cap_core.base.errors import CapError
from cap_core.base.notices import warn

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MANY_MARKS = re.compile(r"([^\w\s\0-\x7f]{32})")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Read a file up to one byte past the limit, so that ``decode`` can refuse a longer one."""
    try:
        with path.open("rb") as stream:
            return stream.read(max_bytes + 1)
    except OSError as error:
        raise CapError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path, max_bytes: int) -> str:
    return decode(read_bytes(path, max_bytes), str(path), max_bytes)


def decode(data: bytes, name: str, max_bytes: int) -> str:
    """UTF-8, UTF-16 or Windows-1252, with plain line breaks and composed accents."""
    check_bytes(name, len(data), max_bytes)
    # With one byte as its sample, it takes the first encoding that fits. Otherwise valid UTF-8
    # that is full of symbols would look messy to it, and be read as Windows-1252.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    text = str(match).replace("\ufeff", "")  # joined files have several
    if match is None or "\0" in text or text.startswith("ï»¿"):
        raise CapError(
            f"{name} is not text in a known encoding. It may be a document, an archive or an old "
            "workbook. Save it in UTF-8, as CSV or plain text."
        )
    if match.encoding == "cp1252":
        warn(f"{name} was read as Windows-1252. If its letters look wrong, save it in UTF-8.")
    return composed(text.replace("\r\n", "\n").replace("\r", "\n"))


def check_bytes(name: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise CapError(f"{name} is over the limit of {max_bytes // 10**6} MB. Split it.")


def composed(text: str) -> str:
    """Join each letter and its accents into one character.

    NFC. Python sorts a letter's accents in quadratic time, so a long run goes in pieces.
    """
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFC", piece) for piece in _MANY_MARKS.split(text))
