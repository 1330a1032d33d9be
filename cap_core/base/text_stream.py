"""A text file of any size, read a block at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from cap_core.base.errors import CapError

_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_PACKED = (".gz", ".bz2", ".xz")
_OTHER_FORMATS = re.compile(
    r"\.(csv|tsv|x?html?|xml|tei|vrt|conllu?|srt|rtf|pdf|docx?|odt|epub|xlsx?|parquet|arrow"
    r"|zip|tar|tgz|7z|rar|zst)"
)
_MARKUP = re.compile(rb"\s*(<!doctype|<html|<\?xml|\{\\rtf|%pdf)", re.IGNORECASE)
_JSON = re.compile(rb'\s*\{\s*"')


class NotTextError(CapError):
    """The file is of another kind, such as a table, a web page or an archive."""


class TextStream(NamedTuple):
    text: TextIO
    """Decoded, without a byte order mark, and with its line ends as they are."""
    is_json: bool
    n_bytes_read: Callable[[], int]
    """Of the file as it is stored, for showing progress."""


@contextmanager
def open_text(path: Path) -> Iterator[TextStream]:
    """Opens UTF-8 or UTF-16 text, which may be compressed with gzip, bzip2 or xz."""
    named = path.with_suffix("") if path.suffix.lower() in _PACKED else path
    suffix = named.suffix.lower()
    if _OTHER_FORMATS.fullmatch(suffix):
        raise _not_text(path, f"a {suffix} file")
    try:
        with path.open("rb") as stored:
            start = stored.peek(8)
            opener = next((o for magic, o in _OPENERS.items() if start.startswith(magic)), None)
            data = opener(stored) if opener else stored
            head = data.peek(4096).removeprefix(codecs.BOM_UTF8)
            is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            if b"\0" in head and not is_wide:
                raise _not_text(path, "a binary file")
            if _MARKUP.match(head):
                raise _not_text(path, "a web page or a document")
            with io.TextIOWrapper(data, "utf-16" if is_wide else "utf-8-sig", newline="") as text:
                is_json = suffix in (".json", ".jsonl", ".ndjson") or bool(_JSON.match(head))
                yield TextStream(text, is_json, stored.tell if stored.seekable() else lambda: 0)
    except UnicodeError:
        raise CapError(f"{path} has letters that are not in UTF-8. Save it in UTF-8.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise CapError(f"Cannot read {path}: {cause}. Check the path and the file.") from None


def _not_text(path: Path, kind: str) -> NotTextError:
    return NotTextError(f"{path} is {kind}, not plain text. Save its text as a .txt file in UTF-8.")
