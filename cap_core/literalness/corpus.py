"""Find sentences with the wanted phrases in a corpus of any size, in one pass."""

import gzip
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import pairwise, product
from pathlib import Path
from typing import IO, Literal

from ahocorasick_rs import BytesAhoCorasick

from cap_core.base.errors import CapError
from cap_core.base.notices import note, warn
from cap_core.base.progress import Progress, silent
from cap_core.base.tables.roles import listed
from cap_core.base.text_files import composed
from cap_core.literalness.uses import WORD, Finder, words_of

_CHUNK, _MARGIN = 4_000_000, 700
"""In bytes. The margin holds a sentence on each side of a phrase."""
_FEWEST_AROUND = 4
_GAPS = ("", " ", "  ", "   ", "’")
_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_PLAIN = bytes.maketrans(_CAPITALS + _MARKS, _CAPITALS.lower() + b" " * len(_MARKS))
"""Keeps every byte's place. Beyond ASCII, the patterns are spelled in each case instead."""
# A line that goes on in lower case was only wrapped.
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)]*\s|[。！？]|\n(?![ \t]*[a-zß-ÿ])|\t")


def find_sentences(
    corpus: Path, phrases: Sequence[str], finder: Finder, n: int, progress: Progress = silent
) -> dict[str, list[str]]:
    """The first ``n`` distinct sentences of each phrase. Reading stops once all have theirs."""
    found: dict[str, list[str]] = {phrase: [] for phrase in phrases}
    wanted, n_searched = list(found), 0
    with closing(_chunks(corpus, progress)) as chunks:
        for data, start, end in chunks:
            if not n_searched or len(wanted) <= 0.9 * n_searched:  # as a frequent one slows it
                owners, n_searched = _patterns(wanted, finder), len(wanted)
                searcher, by_number = BytesAhoCorasick(list(owners)), list(owners.values())
            hits = searcher.find_matches_as_indexes(data.translate(_PLAIN), overlapping=True)
            for number, at, _ in (hit for hit in hits if start <= hit[1] < end):
                for phrase in (p for p in by_number[number] if len(found[p]) < n):
                    sentence = _sentence(data, at, phrase, finder)
                    found[phrase] += [sentence] if sentence not in ("", *found[phrase]) else []
            if not (wanted := [phrase for phrase in wanted if len(found[phrase]) < n]):
                break
    return found


def _patterns(phrases: Sequence[str], finder: Finder) -> dict[bytes, list[str]]:
    """Every spelling of each phrase's longest two neighbouring words, with the phrases."""
    owners: dict[bytes, list[str]] = defaultdict(list)
    for phrase in phrases:
        pair = max(pairwise(words_of(phrase)), key=lambda pair: len("".join(pair)))
        first, second = ([s for f in finder.forms[word] for s in _cased(f)] for word in pair)
        spaced = "".join(pair) not in phrase.lower()
        spellings = {a + gap + b for a, gap, b in product(first, _GAPS[spaced:], second)}
        for form, text in product(_FORMS, spellings):
            pattern = unicodedata.normalize(form, text).encode().translate(_PLAIN)
            owners[pattern] += [phrase] * (owners[pattern][-1:] != [phrase])
    return owners


def _cased(word: str) -> set[str]:
    return {word} if word.isascii() else {word, word.capitalize(), word.upper()}


def _sentence(data: bytes, at: int, phrase: str, finder: Finder) -> str:
    """Around that byte. Empty if it lacks the phrase, or has hardly any other words."""
    before = data[max(at - _MARGIN, 0) : at].decode(errors="ignore")
    after = data[at : at + _MARGIN].decode(errors="ignore")
    text, here = (before + after).replace("\r", " "), len(before)
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    start, end = next((a, b) for a, b in pairwise(ends) if b > here)
    sentence = composed(" ".join(text[start:end].replace("\ufeff", "").split()))
    enough = len(WORD.findall(sentence)) >= len(words_of(phrase)) + _FEWEST_AROUND
    return sentence if enough and any(finder.occurrences(phrase, sentence)) else ""


def _chunks(corpus: Path, progress: Progress) -> Generator[tuple[bytes, int, int]]:
    """Each with the part of it that is searched. The rest overlaps its neighbours."""
    files = _files(corpus)
    total, done, skipped, garbled = sum(f.stat().st_size for f in files), 0, [], set()
    try:
        for file in files:
            with file.open("rb") as raw:
                stream: IO[bytes] | gzip.GzipFile = raw
                if raw.peek(2)[:2] == b"\x1f\x8b":
                    stream = gzip.GzipFile(fileobj=raw)
                data, start = stream.read(_CHUNK), 0
                if b"\0" in data[:4096]:
                    skipped.append(file.name)
                    data = b""
                while data:
                    more = stream.read(_CHUNK)
                    if not data.isascii() and "\ufffd" in data.decode(errors="replace")[3:-3]:
                        garbled.add(file.name)
                    yield data, start, len(data) - _MARGIN * bool(more)
                    data, start = more and data[-2 * _MARGIN :] + more, _MARGIN
                    progress("Searching the corpus", done + raw.tell(), total)
                done += file.stat().st_size
    except (OSError, EOFError, zlib.error) as error:
        raise CapError(f"Cannot read {file} ({error}). Mend it, or take it out.") from None
    finally:
        if garbled:
            warn(
                f"Some letters of {listed(sorted(garbled))} are not UTF-8, and were dropped. "
                "Phrases that have them are missed. Save the corpus in UTF-8."
            )
        if skipped and len(skipped) < len(files):
            warn(f"Skipped, as they are neither UTF-8 text nor gzip: {listed(skipped)}.")
    if len(skipped) == len(files):
        raise CapError(f"{corpus} is neither UTF-8 text nor gzip. Save or unpack it as that.")


def _files(corpus: Path) -> list[Path]:
    if not corpus.is_dir():
        if not corpus.exists():
            raise CapError(f"There is no corpus at {corpus}. Check the path.")
        return [corpus]
    found = (file for file in corpus.rglob("*") if file.is_file())
    files = sorted(f for f in found if not any(p[0] == "." for p in f.relative_to(corpus).parts))
    if not files:
        raise CapError(f"The folder {corpus} holds no files. Give one with plain text or gzip.")
    note(f"Files in {corpus}: {len(files):,}.")
    return files
