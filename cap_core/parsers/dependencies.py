"""Words with dependency arcs, in the labels of spaCy's English models."""

from collections.abc import Sequence
from dataclasses import dataclass

SUBJECTS = frozenset({"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"})
AUXILIARIES = frozenset({"aux", "auxpass"})


@dataclass(frozen=True)
class Word:
    """``text[start:end]``, its Penn tag, and its relation to the word at index ``head``."""

    start: int
    end: int
    tag: str
    relation: str
    head: int
    """A root is its own head."""


def lineage(words: Sequence[Word], index: int) -> list[int]:
    """The word, its head, and so on up to its root."""
    line = [index]
    while words[line[-1]].head != line[-1]:
        line.append(words[line[-1]].head)
    return line
