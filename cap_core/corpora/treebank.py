"""Sentences with their trees: from bracketed files, or from plain text through the parser."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.base.text_files import decode, read_bytes, read_text
from cap_core.text.brackets import MAX_WORDS, read_trees
from cap_core.text.tree import Parser, Sentence, sentence_of
from cap_core.text.typed_trees import is_bracketed

T = TypeVar("T")

MAX_BYTES = 200_000_000
_PARSE_BATCH = 256
_HEAD = 8192
_MANY_FILES = 50
_OTHER_FORMATS = {
    "CoNLL-U": re.compile(r"(?m)^\d+(\t[^\t\n]*){9}$|\A(?![\s\S]*^ *\()[\s\S]*^# sent_id"),
    "NEGRA export": re.compile(r"(?m)^#(BOS|FORMAT) \d"),
    "XML": re.compile(r"\A\s*<\?xml[^(]*\Z|<terminals>"),
}
_TREES = re.compile(r"(?m)\A\s*(\(|\*x\*|\[\w+\s*\[)|^[ \t]*(<.*>)?\(\s*([^\s()]+\s*)?\(")
_MASK = re.compile(r"(?<!\S)_+(?!\S)")


@dataclass(frozen=True, slots=True)
class TreebankSentence:
    file: str
    """Relative to the treebank's folder."""
    number: int
    """From 0, within the file."""
    sentence: Sentence


def read_treebank(path: Path, list_skipped: bool = False) -> Iterator[TreebankSentence]:
    """The trees of a file, a folder or a zip.

    Where there are ``.mrg`` files, only those are read, as the Penn Treebank keeps other views of
    the same text beside them. Otherwise every file that holds trees is.
    """
    return _unmasked(path, _trees(path, list_skipped), lambda found: found.sentence.text)


def _trees(path: Path, list_skipped: bool) -> Iterator[TreebankSentence]:
    is_one_file = not path.is_dir() and not zipfile.is_zipfile(path)
    files = [(path.name, read_bytes(path, MAX_BYTES), True)] if is_one_file else _files(path)
    stems_read: set[str] = set()
    skipped: dict[str, str] = {}
    for name, data, wanted in files:
        head = data[:_HEAD].replace(b"\0", b"").decode("ascii", "ignore").replace("\r", "")
        if other_format := _other_format(head):
            skipped[name] = other_format
            continue
        if not wanted:
            skipped[name] = "not .mrg, as others are"
            continue
        skipped[name] = "no bracketed trees"  # until one is found
        if not (is_one_file or _is_merged(name) or _TREES.search(head)):
            continue
        file = path if is_one_file else path / name
        text = decode(data, str(file), MAX_BYTES)
        trees = read_trees(text, f"{file}, ") if re.search(r"[(\[]", text) else ()
        for number, sentence in enumerate(trees):
            stems_read.add(PurePosixPath(name).stem)
            skipped.pop(name, None)
            yield TreebankSentence(name, number, sentence)
    advice = _about_skipped(skipped, stems_read)
    if not stems_read:
        raise CapError(f"{path} holds no bracketed trees. {advice}")
    if skipped and list_skipped:
        warn(f"Not every file of {path.name} was read. {advice}")


def _about_skipped(reasons: dict[str, str], stems_read: set[str]) -> str:
    """A whole Penn Treebank has thousands of other views of its files, which are only counted."""
    views = {name for name in reasons if PurePosixPath(name).stem in stems_read}
    if len(views) <= _MANY_FILES:
        views = set()
    listed = [f"{name} ({why})" for name, why in reasons.items() if name not in views]
    if views:
        listed.append(f"{len(views):,} files named as ones that were read")
    return (
        f"Skipped: {', '.join(listed) or 'nothing'}. Only bracketed trees are read: convert "
        "other formats, or give their plain text as --sentences."
    )


def _other_format(head: str) -> str | None:
    return next((name for name, sign in _OTHER_FORMATS.items() if sign.search(head)), None)


def _unmasked(path: Path, sentences: Iterable[T], text_of: Callable[[T], str]) -> Iterator[T]:
    """Leave out sentences whose words are underscores, as in corpora that withhold their text."""
    n_masked = 0
    for sentence in sentences:
        text = text_of(sentence)
        if "_" in text and len(_MASK.findall(text)) >= max(1, len(re.findall(r"[^\W_]+", text))):
            n_masked += 1
        else:
            yield sentence
    if n_masked:
        warn(
            f"Sentences of {path.name} left out because their words are masked as ____: "
            f"{n_masked:,}. Restore the text, as the corpus's makers describe, to score them."
        )


def parse_sentences(path: Path, parser: Parser) -> Iterator[TreebankSentence]:
    """The sentences of a text file that has one or more on each line."""
    text = read_text(path, MAX_BYTES)
    if kind := _other_format(text[:_HEAD]):
        raise CapError(f"{path} is {kind}, not plain text. Put one sentence on each line.")
    lines = [" ".join(line.split()) for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if line.count(" ") >= MAX_WORDS or len(line) > 25 * MAX_WORDS:
            raise CapError(f"{path}, line {number} is too long. Put one sentence on each line.")
    lines = [line for line in lines if line]
    if not lines:
        raise CapError(f"{path} is empty. Put one sentence on each line.")
    if is_bracketed(lines[0]):
        raise CapError(f"{path} starts with a bracketed tree. Give it as --treebank.")
    lines = list(_unmasked(path, lines, str))
    number = 0
    for start in range(0, len(lines), _PARSE_BATCH):
        batch = lines[start : start + _PARSE_BATCH]
        for line, parse in zip(batch, parser.parse(batch), strict=True):
            for tree in parse:
                yield TreebankSentence(path.name, number, sentence_of(line, tree))
                number += 1


def _files(path: Path) -> Iterator[tuple[str, bytes, bool]]:
    """Each file's name, its bytes, and whether to read it. If not, only its first bytes."""
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        for name, wanted in _choose(names):
            yield name, read_bytes(path / name, MAX_BYTES if wanted else _HEAD), wanted
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for name, wanted in _choose([name for name in archive.namelist() if name[-1] != "/"]):
                with archive.open(name) as member:
                    data = member.read(MAX_BYTES + 1 if wanted else _HEAD)
                yield name.removeprefix(f"{path.stem}/"), data, wanted
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise CapError(f"{path} cannot be unpacked ({error}). Get it again.") from None


def _choose(names: list[str]) -> list[tuple[str, bool]]:
    hidden = (".", "__MACOSX")
    names = [n for n in names if not any(p.startswith(hidden) for p in PurePosixPath(n).parts)]
    merged = any(map(_is_merged, names))
    return [(name, _is_merged(name) or not merged) for name in sorted(names)]


def _is_merged(name: str) -> bool:
    return name.lower().endswith(".mrg")
