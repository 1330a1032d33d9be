"""Find sentences with the wanted phrases in a corpus of any size, in one pass."""

import json
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TextIO

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.base.progress import Progress, silent
from cap_core.base.text_files import composed
from cap_core.base.text_stream import NotTextError, open_text
from cap_core.literalness.sentences import LONGEST_SENTENCE, sentence_spans
from cap_core.literalness.sieve import Sieve
from cap_core.literalness.uses import WORD, Finder, Use
from cap_core.tables.roles import quoted

_BLOCK = 1_000_000
"""In characters."""
_MARGIN = 3 * LONGEST_SENTENCE
"""In bytes. It holds a sentence on each side of a phrase, in nearly any script."""
_USUAL_REACH = 350
_FEWEST_AROUND = 2
"""A sentence with fewer other words, such as a heading, says nothing of how a phrase is used."""
_TEXT_FIELDS = ("text", "sentence", "content", "body")


def find_uses(
    corpus: Path, phrases: Sequence[str], finder: Finder, n: int, progress: Progress = silent
) -> dict[str, list[Use]]:
    """The first ``n`` distinct sentences of each phrase. Reading stops once all have theirs."""
    found: dict[str, dict[str, Use]] = {phrase: {} for phrase in phrases}
    sieve = Sieve(phrases, finder.language)
    with closing(_blocks(corpus, progress)) as blocks:
        for data, start, end in _overlapping(blocks):
            for phrase, at in sieve.places(data, start, end):
                sentence = _sentence_at(data, at, finder.language)
                if sentence not in found[phrase] and (use := finder.unmarked_use(phrase, sentence)):
                    if len(WORD.findall(sentence)) >= len(use.places) + _FEWEST_AROUND:
                        found[phrase][sentence] = use
                    if len(found[phrase]) == n:
                        sieve.drop(phrase)
            if not sieve.wanted:
                break
    return {phrase: list(uses.values()) for phrase, uses in found.items()}


def _sentence_at(data: bytes, at: int, language: str) -> str:
    """The sentence that holds this byte, on one line."""
    for reach in (_USUAL_REACH, _MARGIN):
        # Only the letters that are cut in two at the ends are ignored.
        before = data[max(at - reach, 0) : at].decode(errors="ignore")
        text = before + data[at : at + reach].decode(errors="ignore")
        spans = sentence_spans(text, language)
        start, end = next((span for span in spans if span[1] > len(before)), (0, 0))
        if (start, end) in spans[1:-1]:
            break
    return composed(" ".join(text[start:end].replace("\ufeff", "").split()))


def _overlapping(blocks: Iterator[str]) -> Iterator[tuple[bytes, int, int]]:
    """UTF-8, with the part of it that is to be searched. The rest is the margin around that."""
    data, start = b" ", 0
    for block in blocks:
        data += block.encode(errors="replace")
        if (end := len(data) - _MARGIN) > start + _MARGIN:
            yield data, start, end
            data, start = data[end - _MARGIN :], _MARGIN
    yield data, start, len(data)


def _blocks(corpus: Path, progress: Progress) -> Generator[str]:
    """The corpus's text, with a blank line after each file."""
    files = _text_files(corpus)
    total, done = sum(file.stat().st_size for file in files), 0
    for file in files:
        with open_text(file) as stream:
            blocks = _records(stream.text, file) if stream.is_json else _plain(stream.text)
            for block in blocks:
                yield block
                progress("Searching the corpus", done + stream.n_bytes_read(), total)
        done += file.stat().st_size
        yield "\n\n"


def _plain(text: TextIO) -> Iterator[str]:
    while block := text.read(_BLOCK):
        yield block


def _records(text: TextIO, file: Path) -> Iterator[str]:
    """The texts of a file of JSON Lines, each as a paragraph."""
    number = 0
    while lines := text.readlines(_BLOCK):
        texts = [_text_of(line, at, file) for at, line in enumerate(lines, number + 1)]
        number += len(lines)
        yield "\n\n".join(texts) + "\n\n"


def _text_of(line: str, number: int, file: Path) -> str:
    if line.isspace():
        return ""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise CapError(
            f"Line {number:,} of {file} is not a JSON object. Save the corpus as JSON Lines, with "
            "one object on each line, or as plain text."
        )
    field = next((name for name in _TEXT_FIELDS if name in record), None)
    if field is None or not isinstance(record[field], str | None):
        raise CapError(
            f"Line {number:,} of {file} has no text in a field named “text”. Its fields are "
            f"{quoted(list(record))}. Rename the one that holds the text."
        )
    return record[field] or ""


def _text_files(corpus: Path) -> list[Path]:
    if not corpus.exists():
        raise CapError(f"There is no corpus at {corpus}. Check the path.")
    if not corpus.is_dir():
        return [corpus]
    readable, others = [], []
    for file in _files_in(corpus):
        try:
            with open_text(file):
                readable.append(file)
        except NotTextError:
            others.append(str(file.relative_to(corpus)))
    if not readable:
        only = f", only {quoted(others)}" if others else ""
        raise CapError(f"The folder {corpus} holds no plain text or JSON Lines{only}. Add some.")
    if others:
        warn(f"Not read, as they are neither plain text nor JSON Lines: {quoted(others)}.")
    note(f"Files in {corpus}: {len(readable):,}.")
    return readable


def _files_in(folder: Path) -> Iterator[Path]:
    """In order of name, through links, each once, and without hidden files."""
    seen: set[Path] = set()

    def is_new(path: Path) -> bool:
        if path.name.startswith(".") or (real := path.resolve()) in seen:
            return False
        seen.add(real)
        return True

    def refuse(error: OSError) -> None:
        raise CapError(f"Cannot read {error.filename}: {error.strerror}. Check that folder.")

    seen.add(folder.resolve())
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in sorted(folders) if is_new(Path(parent, name))]
        yield from filter(is_new, (Path(parent, name) for name in sorted(names)))
