"""Cut a text of any length into windows that a model can read, holding little of it at a time."""

import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.base.text_files import check_bytes, composed
from cap_core.base.text_stream import TextStream, open_text
from cap_core.corpora.book import BOOK, read_book
from cap_core.text.boundaries import sentence_starts, word_starts

MAX_BYTES = 100_000_000
_CHARACTERS_A_TOKEN = 8
"""More than nearly any text has. Where a text has more, its windows are only shorter."""
_SPACES_ENDING_A_LINE = re.compile(r"(?<![ \t])[ \t]++(?=\n)")

TokenStarts = Callable[[str], list[int]]
"""Gives the character at which each token of a text begins."""


class Window(NamedTuple):
    number: int
    start: int
    """Its first character in the tidied text, where a line break is one character."""
    text: str


@dataclass(frozen=True)
class Windows:
    """A text's windows, in a temporary file. So the text is read once, and may be a pipe."""

    count: int
    sha256: str
    """Of the whole text, however its file was encoded."""
    file: IO[str]

    def read(self, numbers: Container[int]) -> Iterator[Window]:
        self.file.seek(0)
        for number, line in enumerate(self.file):
            if number in numbers:
                yield Window(number, *json.loads(line))


@contextmanager
def windows_of(
    source: str, token_starts: TokenStarts, size: int, progress: Progress
) -> Iterator[Windows]:
    """The windows of a file or of the sample book. Each has at most ``size`` tokens."""
    count, start, digest = 0, 0, hashlib.sha256()
    with tempfile.TemporaryFile("w+", encoding="ascii") as file:
        for passage in _read_passages(source, partial(passages, token_starts, size), progress):
            digest.update(passage.encode())
            if text := passage.strip():
                print(json.dumps([start + passage.index(text), text]), file=file)
                count += 1
            start += len(passage)
            check_bytes(source, start, MAX_BYTES)  # a compressed file is larger than it looks
        if not count:
            raise CapError(f"{source} is empty. Give a file of running text.")
        yield Windows(count, digest.hexdigest(), file)


def _read_passages(
    source: str, cut: Callable[[TextIO], Iterator[str]], progress: Progress
) -> Iterator[str]:
    if source == BOOK:
        yield from cut(StringIO(read_book(progress)))
        return
    path = Path(source)
    with _opened(path) as stream:
        n_bytes = path.stat().st_size
        stream.text.reconfigure(newline=None)  # type: ignore[attr-defined]
        for passage in cut(stream.text):
            progress(f"Reading {path.name}", stream.n_bytes_read(), n_bytes or None)
            yield passage


def check_source(source: str) -> None:
    """Refuse a bad file before a model is loaded for it. A pipe can be opened only once."""
    if source == BOOK:
        return
    with suppress(OSError):  # such as a name that is too long, which opening it will say
        if Path(source).is_fifo():
            return
    with _opened(Path(source)):
        pass


@contextmanager
def _opened(path: Path) -> Iterator[TextStream]:
    with open_text(path) as stream:
        if stream.is_json:
            raise CapError(f"{path} is JSON, not plain text. Save its text as a .txt file.")
        check_bytes(str(path), path.stat().st_size, MAX_BYTES)
        yield stream


def passages(token_starts: TokenStarts, size: int, stream: TextIO) -> Iterator[str]:
    """Pieces that join up to the tidied text. Stripped, each has at most ``size`` tokens."""
    reach, unread = size * _CHARACTERS_A_TOKEN, ""
    while True:
        while len(unread) < 2 * reach and (block := stream.read(reach)):
            unread = _tidied(unread + block)
        if not unread:
            return
        n_spaces = len(unread) - len(unread.lstrip())
        end = n_spaces or _end_of_window(unread, reach, token_starts, size)
        yield unread[:end]
        unread = unread[end:]


def _tidied(text: str) -> str:
    """Without the differences that no editor shows: how accents are stored, and unseen marks."""
    return composed(_SPACES_ENDING_A_LINE.sub("", text.replace("\ufeff", "")))


def _end_of_window(text: str, reach: int, token_starts: TokenStarts, size: int) -> int:
    end = min(len(text), reach)
    if end < len(text):
        end = _last_boundary(text, end)
    while end > 1 and len(starts := token_starts(text[:end].rstrip())) > size:
        end = _last_boundary(text, max(1, starts[size]))
    return end


def _last_boundary(text: str, limit: int) -> int:
    """Between sentences if that fills half of the room, or else between words."""
    for find_starts, earliest in ((sentence_starts, limit // 2), (word_starts, 0)):
        starts = [start for start in find_starts(text) if earliest < start <= limit]
        if starts:
            return starts[-1]
    return limit
