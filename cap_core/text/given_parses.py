"""Lay a user's own bracketed trees over raw text."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cap_core.corpora.text_files import read_text
from cap_core.corpora.treebank import MAX_BYTES
from cap_core.errors import CapError
from cap_core.text.brackets import read_trees
from cap_core.text.tree import Constituent, Parse, Sentence, walk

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
    try:
        sentences = list(read_trees(brackets))
    except CapError as error:
        raise CapError(f"Cannot read the parse: on {error}") from None
    if not sentences:
        raise CapError("The parse has no words. Write a tree such as (NP (DT a) (NN dog)).")
    return _align(text, sentences)


class GivenParser:
    """Finds each text among the trees of a file. Of several with the same words, the first wins."""

    def __init__(self, path: Path) -> None:
        source = read_text(path, MAX_BYTES)
        self._path = path
        self._sentences: dict[str, Sentence] = {}
        try:
            for sentence in read_trees(source):
                self._sentences.setdefault(_spelling(sentence.text), sentence)
        except CapError as error:
            raise CapError(f"{path}, {error}") from None
        if not self._sentences:
            raise CapError(f"{path} holds no trees. Write one such as (NP (DT a) (NN dog)).")
        self._longest = max(map(len, self._sentences))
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
        while rest:
            lengths = range(min(len(rest), self._longest), 0, -1)
            length = next((n for n in lengths if rest[:n] in self._sentences), 0)
            if not length:
                break
            found.append(self._sentences[rest[:length]])
            rest = rest[length:]
        if not found or not _is_punctuation(rest):
            raise CapError(
                f"{self._path} has no tree for {text[:200]!r}. Add one with the same words, "
                "in the same case."
            )
        return found


def _spelling(text: str) -> str:
    """The visible characters, in one form for all the ways to write each."""
    return "".join(_letters(character) for character in text if not character.isspace())


def _letters(character: str) -> str:
    return unicodedata.normalize("NFD", character).translate(_PENN_FORMS)


def _is_punctuation(spelling: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in spelling)


def _align(text: str, sentences: list[Sentence]) -> Parse:
    trees, end = [], 0
    for sentence in sentences:
        nodes = list(walk(sentence.tree))
        moved: dict[int, Constituent] = {}
        for leaf in (node for node in nodes if not node.children):
            start, end = _locate(sentence.text[leaf.start : leaf.end], text, end)
            moved[id(leaf)] = Constituent(leaf.label, start, end)
        for node in reversed(nodes):
            if children := tuple(moved[id(child)] for child in node.children):
                moved[id(node)] = replace(
                    node, start=children[0].start, end=children[-1].end, children=children
                )
        trees.append(moved[id(sentence.tree)])
    if not _is_punctuation(_spelling(text[end:])):
        raise CapError(
            f"The parse ends before {text[end:].split()[0][:30]!r}. Give it every word of the text."
        )
    for at in range(end, len(text)):
        if not text[at].isspace():
            opens = _letters(text[at])[0] == "'" and text[at - 1].isspace()
            mark = Constituent("``" if opens else ".", at, at + 1)
            trees[-1] = _with_mark(trees[-1], mark, beside_last_word=opens)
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


def _with_mark(tree: Constituent, mark: Constituent, beside_last_word: bool) -> Constituent:
    """As the default parser has it: an opening quote ends the last phrase, a stop the root."""
    if not tree.children:
        return Constituent("ROOT", tree.start, mark.end, (tree, mark))
    *others, last = tree.children
    ending = [_with_mark(last, mark, True)] if beside_last_word and last.children else [last, mark]
    return replace(tree, end=mark.end, children=(*others, *ending))
