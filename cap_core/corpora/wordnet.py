"""Read WordNet 3.0's ``data.*`` files (the wndb format), zipped or not.

NLTK's reader takes about fifteen times as long over all synsets, which a click in the app cannot
wait for, and shares one file position between threads. It is the oracle in the tests.
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cap_core.base.errors import CapError

_FILES = {"a": "data.adj", "r": "data.adv", "n": "data.noun", "v": "data.verb"}
_ADJECTIVE_MARKER = re.compile(r"\((a|p|ip)\)$")
_SYNSETS = 117_659


@dataclass(frozen=True, slots=True)
class Synset:
    id: str
    """Its offset and its file's part of speech, as in ``02084071-n``."""
    lemmas: tuple[str, ...]
    hypernyms: tuple[str, ...]
    """Ids of the direct hypernyms. Instance hypernyms are not among them."""
    gloss: str
    instance_of: tuple[str, ...] = ()
    """For a name, the ids of the kinds that its bearer is one of."""

    @property
    def word(self) -> str:
        return self.lemmas[0].lower()


@lru_cache(maxsize=1)
def read_wordnet(path: Path) -> dict[str, Synset]:
    """Every synset by id, from NLTK's ``wordnet`` folder or ``wordnet.zip``."""
    with _reading(path):
        return {key: _synset(key, line) for key, line in _lines(path).items()}


@lru_cache(maxsize=8)
def look_up(path: Path, ids: frozenset[str]) -> dict[str, Synset]:
    """Some synsets, in a fraction of the time that all take."""
    with _reading(path):
        lines = _kept_lines(path)
        return {key: _synset(key, lines[key]) for key in ids}


def noun_senses(path: Path) -> dict[str, tuple[str, ...]]:
    """Each noun, in lower case, with the ids of its synsets. The commonest sense is first."""
    senses = {}
    with _reading(path):
        for line in _text(path, "index.noun").splitlines():
            if not line.startswith(" "):  # the licence at the top is indented
                # lemma pos n_synsets n_pointers [symbol]... n_senses n_tagged [offset]...
                lemma, _, n_synsets, *rest = line.split()
                senses[lemma] = tuple(f"{offset}-n" for offset in rest[-int(n_synsets) :])
    return senses


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, IndexError, ValueError, zipfile.BadZipFile) as error:
        raise _damaged(path, f"cannot be read ({error})") from None


def _damaged(path: Path, problem: str) -> CapError:
    return CapError(f"The WordNet at {path} {problem}. Remove it, and a new copy will be fetched.")


def _lines(path: Path) -> dict[str, str]:
    lines = {
        f"{line[:8]}-{pos}": line
        for pos, file in _FILES.items()
        for line in _text(path, file).splitlines()
        if line[:1].isdigit()  # the licence at the top is indented
    }
    if len(lines) != _SYNSETS:
        raise _damaged(path, f"has {len(lines):,} synsets where WordNet 3.0 has {_SYNSETS:,}")
    return lines


_kept_lines = lru_cache(maxsize=1)(_lines)


def _text(path: Path, file: str) -> str:
    if path.is_dir():
        return (path / file).read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as archive:
        return archive.read(f"wordnet/{file}").decode()


def _synset(key: str, line: str) -> Synset:
    # offset lex_filenum type n_lemmas(hex) [lemma lex_id]... n_pointers [symbol offset pos s/t]...
    head, gloss = line.split("|", 1)
    fields = head.split()
    end = 4 + 2 * int(fields[3], 16)
    pointers = range(end + 1, end + 1 + 4 * int(fields[end]), 4)

    def pointed_to(symbol: str) -> tuple[str, ...]:
        return tuple(f"{fields[i + 1]}-{fields[i + 2]}" for i in pointers if fields[i] == symbol)

    return Synset(
        id=key,
        lemmas=tuple(_ADJECTIVE_MARKER.sub("", lemma) for lemma in fields[4:end:2]),
        hypernyms=pointed_to("@"),
        gloss=gloss.strip(),
        instance_of=pointed_to("@i"),
    )
