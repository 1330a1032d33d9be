"""Sentences with their trees: from bracketed files, or from plain text through the parser."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cap_core.corpora.text_files import decode, read_bytes, read_text
from cap_core.errors import CapError
from cap_core.text.brackets import MAX_WORDS, read_trees
from cap_core.text.tree import Parser, Sentence, sentence_of

MAX_BYTES = 200_000_000
_PARSE_BATCH = 256


@dataclass(frozen=True, slots=True)
class TreebankSentence:
    file: str
    """Relative to the treebank's folder."""
    number: int
    """From 0, within the file."""
    sentence: Sentence


def read_treebank(path: Path) -> Iterator[TreebankSentence]:
    """The trees of a file, a folder or a zip.

    Where there are ``.mrg`` files, only those are read, as the Penn Treebank keeps other views of
    the same text beside them. Otherwise every file that starts with a bracket is.
    """
    single = not path.is_dir() and not zipfile.is_zipfile(path)
    found = False
    for name, text in [(path.name, read_text(path, MAX_BYTES))] if single else _files(path):
        if "(" not in text:
            continue
        try:
            for number, sentence in enumerate(read_trees(text)):
                found = True
                yield TreebankSentence(name, number, sentence)
        except CapError as error:
            raise CapError(f"{path if single else path / name}, {error}") from None
    if not found:
        raise CapError(f"{path} holds no bracketed trees. To probe plain text, use --sentences.")


def parse_sentences(path: Path, parser: Parser) -> Iterator[TreebankSentence]:
    """The sentences of a text file that has one or more on each line."""
    lines = [" ".join(line.split()) for line in read_text(path, MAX_BYTES).split("\n")]
    for number, line in enumerate(lines, 1):
        if line.count(" ") >= MAX_WORDS or len(line) > 25 * MAX_WORDS:
            raise CapError(f"{path}, line {number} is too long. Put one sentence on each line.")
    lines = [line for line in lines if line]
    if not lines:
        raise CapError(f"{path} is empty. Put one sentence on each line.")
    number = 0
    for start in range(0, len(lines), _PARSE_BATCH):
        batch = lines[start : start + _PARSE_BATCH]
        for line, parse in zip(batch, parser.parse(batch), strict=True):
            for tree in parse:
                yield TreebankSentence(path.name, number, sentence_of(line, tree))
                number += 1


def _files(path: Path) -> Iterator[tuple[str, str]]:
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        for name in _choose(names):
            yield from _if_trees(name, read_bytes(path / name, MAX_BYTES))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for name in _choose([name for name in archive.namelist() if name[-1] != "/"]):
                with archive.open(name) as member:
                    data = member.read(MAX_BYTES + 1)
                yield from _if_trees(name.removeprefix(f"{path.stem}/"), data)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise CapError(f"{path} cannot be unpacked ({error}). Get it again.") from None


def _choose(names: list[str]) -> list[str]:
    hidden = (".", "__MACOSX")
    names = [n for n in names if not any(p.startswith(hidden) for p in PurePosixPath(n).parts)]
    return sorted([name for name in names if _is_merged(name)] or names)


def _is_merged(name: str) -> bool:
    return name.lower().endswith(".mrg")


def _if_trees(name: str, data: bytes) -> Iterator[tuple[str, str]]:
    opening = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if _is_merged(name) or opening.startswith((b"(", b"*x*")):
        yield name, decode(data, name, MAX_BYTES)
