"""Lay a user's own bracketed trees over raw text."""

import hashlib
import unicodedata
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.text_files import read_text
from cap_core.corpora.treebank import MAX_BYTES
from cap_core.text.brackets import read_trees
from cap_core.text.tree import Constituent, Parse, Sentence, branch, leaves, with_leaves_at

ALIGNMENT_VERSION = 1
"""Part of the parser's name in stored results. Raise it when a tree would lie differently."""

_PENN_FORMS = str.maketrans(
    dict.fromkeys('"“”„«»', "''")
    | dict.fromkeys("`‘’", "'")
    | dict.fromkeys("–—", "--")
    | {"…": "..."}
)


def align_parse(text: str, brackets: str) -> Parse:
    """The trees in ``brackets``, one for each sentence, with their offsets in ``text``.

    Spaces are ignored, and quotes, dashes and brackets may have their Penn forms. Punctuation at
    the end of the text may be left out of the last tree.
    """
    sentences = list(read_trees(brackets, "Cannot read the parse: on "))
    if not sentences:
        raise CapError("The parse has no words. Write a tree such as (NP (DT a) (NN dog)).")
    return _align(text, sentences)


class GivenParser:
    """Finds each text among the trees of a file. Of several with the same words, the first wins."""

    def __init__(self, path: Path) -> None:
        source = read_text(path, MAX_BYTES)
        self._path = path
        self._sentences: dict[str, Sentence] = {}
        for sentence in read_trees(source, f"{path}, "):
            self._sentences.setdefault(_spelling(sentence.text), sentence)
        if not self._sentences:
            raise CapError(f"{path} holds no trees. Write one such as (NP (DT a) (NN dog)).")
        self._spellings = sorted(self._sentences)
        digest = hashlib.sha256(source.encode()).hexdigest()
        self.name = f"trees-{digest[:16]}/alignment-{ALIGNMENT_VERSION}"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        return [_align(text, self._find(text)) for text in texts]

    def parse_words(self, texts: Sequence[str]) -> list[Parse]:
        """The trees keep their own words."""
        return self.parse(texts)

    def _find(self, text: str) -> list[Sentence]:
        """The longest tree that starts the text, then the same for what is left."""
        found: list[Sentence] = []
        rest = _spelling(text)
        while start := self._longest_start(rest):
            found.append(self._sentences[start])
            rest = rest[len(start) :]
        if not found or not _is_punctuation(rest):
            raise CapError(
                f"{self._path} has no tree for {text[:200]!r}. Add one with the same words, "
                "in the same case."
            )
        return found

    def _longest_start(self, spelling: str) -> str:
        """The longest tree whose words begin this text.

        Any tree that starts it also starts the one that comes just before it in order.
        """
        while place := bisect(self._spellings, spelling):
            before = self._spellings[place - 1]
            if spelling.startswith(before):
                return before
            spelling = spelling[: next(n for n, c in enumerate(before) if c != spelling[n])]
        return ""


def _spelling(text: str) -> str:
    """The visible characters, in one form for all the ways to write each."""
    return "".join(map(_letters, "".join(text.split())))


@lru_cache(4096)
def _letters(character: str) -> str:
    return unicodedata.normalize("NFD", character).translate(_PENN_FORMS)


def _is_punctuation(spelling: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in spelling)


def _align(text: str, sentences: list[Sentence]) -> Parse:
    trees, end = [], 0
    for sentence in sentences:
        spans = []
        for leaf in leaves(sentence.tree):
            start, end = _locate(sentence.text[leaf.start : leaf.end], text, end)
            spans.append((start, end))
        trees.append(with_leaves_at(sentence.tree, spans))
    if not _is_punctuation(_spelling(text[end:])):
        raise CapError(
            f"The parse ends before {text[end:].split()[0][:30]!r}. Give it every word of the text."
        )
    marks = [_mark(text, at) for at in range(end, len(text)) if not text[at].isspace()]
    # As the default parser has it: an opening quote ends the last phrase, a stop the root.
    quotes = list(takewhile(lambda mark: mark.label == "``", marks))
    trees[-1] = _with_marks(trees[-1], quotes, beside_last_word=True)
    trees[-1] = _with_marks(trees[-1], marks[len(quotes) :], beside_last_word=False)
    return tuple(trees)


def _locate(word: str, text: str, after: int) -> tuple[int, int]:
    """Where the word lies, which must be next in the text."""
    start = next((at for at in range(after, len(text)) if not text[at].isspace()), None)
    if start is None:
        raise CapError(f"The parse goes on with {word[:30]!r} after the text ends. Remove that.")
    wanted, seen, end = _spelling(word), "", start
    while len(seen) < len(wanted) and end < len(text):
        seen, end = seen + _spelling(text[end]), end + 1
    if seen != wanted:
        raise CapError(
            f"The parse has {word[:30]!r} where the text has {text[start:].split()[0][:30]!r}. "
            "Give both the same words, in the same case."
        )
    return start, end


def _mark(text: str, at: int) -> Constituent:
    opens = _letters(text[at])[0] == "'" and text[at - 1].isspace()
    return Constituent("``" if opens else ".", at, at + 1)


def _with_marks(tree: Constituent, marks: list[Constituent], beside_last_word: bool) -> Constituent:
    if not marks:
        return tree
    if not tree.children:
        return branch("ROOT", [tree, *marks])
    *others, last = tree.children
    deeper = beside_last_word and last.children
    ending = [_with_marks(last, marks, True)] if deeper else [last, *marks]
    return branch(tree.label, [*others, *ending])
