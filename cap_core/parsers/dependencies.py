"""Words with dependency arcs, in the labels of spaCy's English models.

Such a parser places punctuation loosely, so it is hung again where the Penn Treebank has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

SUBJECTS = frozenset({"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"})
AUXILIARIES = frozenset({"aux", "auxpass"})
DANGLING = "dangling"
"""The relation of a quote that ends the text, and opens words that are still to come."""
PAUSES = (",", ":")
"""The tags of commas, and of dashes, colons and semicolons."""

_QUOTES = ("``", "''")
_OPENER_OF = {"''": "``", "-RRB-": "-LRB-"}


@dataclass(frozen=True)
class DependencyWord:
    """``text[start:end]``, its Penn tag, and its relation to the word at index ``head``."""

    start: int
    end: int
    tag: str
    relation: str
    head: int
    """A root is its own head."""


def place_punctuation(words: Sequence[DependencyWord]) -> list[DependencyWord]:
    """Give each mark to the smallest phrase that has a word on each side of it.

    A mark at the edge of a sentence goes to the root. A mark with a partner joins it in the
    smaller of their two phrases, and a dangling quote stays with the word before it.
    """
    placed = list(words)
    heads = {word.head for word in words}
    is_mark = [word.relation == "punct" and i not in heads for i, word in enumerate(words)]
    runs = groupby(range(len(words)), is_mark.__getitem__)
    for marks in (list(run) for are_marks, run in runs if are_marks):
        start, end = marks[0], marks[-1] + 1
        left = _lineage(words, start - 1) if start else []
        right = set(_lineage(words, end)) if end < len(words) else set()
        shared = next((head for head in left if head in right), None)
        for index in marks:
            if shared is None:
                placed[index] = replace(words[index], head=_lineage(words, index)[-1])
            elif words[index].tag != ".":  # which here ends an abbreviation or a quotation
                placed[index] = replace(words[index], head=shared)
    _join_pairs(placed, is_mark)
    _close_asides(placed, is_mark)
    if is_mark[-2:] == [False, True] and _ends_in_open_quote(words):
        placed[-1] = replace(words[-1], head=len(words) - 2, relation=DANGLING)
    return placed


def _lineage(words: Sequence[DependencyWord], index: int) -> list[int]:
    """The word, its head, and so on up to its root."""
    line = [index]
    while words[line[-1]].head != line[-1]:
        line.append(words[line[-1]].head)
    return line


def _join_pairs(words: list[DependencyWord], is_mark: list[bool]) -> None:
    """Quotes and brackets: ``(NP a "good" dog)``, ``(NP a dog [a pug])``."""
    opened: dict[str, list[int]] = {opener: [] for opener in _OPENER_OF.values()}
    for index, word in enumerate(words):
        if is_mark[index] and word.tag in opened:
            opened[word.tag].append(index)
        elif is_mark[index] and (waiting := opened.get(_OPENER_OF.get(word.tag, ""))):
            opener = waiting.pop()
            if words[opener].head in _lineage(words, word.head):
                words[opener] = replace(words[opener], head=word.head)
            elif word.head in _lineage(words, words[opener].head):
                words[index] = replace(word, head=words[opener].head)


def _close_asides(words: list[DependencyWord], is_mark: list[bool]) -> None:
    """The pause that ends an aside on a subject: ``(NP Ann , a nurse ,) left``."""
    interrupted: set[int] = set()
    before = 0
    for index, word in enumerate(words):
        if not is_mark[index]:
            before = index
        elif word.tag in PAUSES:
            line = _lineage(words, before)
            ending = line[1 : line.index(word.head)] if word.head in line else []
            if subjects := [head for head in ending if head in interrupted]:
                words[index] = replace(word, head=subjects[-1])
            elif word.head < index and words[word.head].relation in SUBJECTS:
                interrupted.add(word.head)


def _ends_in_open_quote(words: Sequence[DependencyWord]) -> bool:
    unpaired = sum(word.tag in _QUOTES for word in words) % 2 == 1
    return unpaired and words[-1].tag in _QUOTES and words[-1].start > words[-2].end
