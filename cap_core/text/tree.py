"""Constituency trees over character offsets, and the interface of a parser."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Protocol

DEFAULT_PARSER = "spacy"
PIPELINE = "spacy:"
"""Begins the name of any other spaCy pipeline."""


@dataclass(frozen=True, slots=True)
class Constituent:
    """The phrase ``text[start:end]``. A leaf is one word, labelled with its part of speech."""

    label: str
    start: int
    end: int
    children: tuple["Constituent", ...] = ()


Parse = tuple[Constituent, ...]
"""One tree for each sentence of a text."""


class Parser(Protocol):
    @property
    def name(self) -> str:
        """Stored with results. It must change whenever the parses do."""

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """Parse each text. The leaves cover all its visible characters, in order."""

    def parse_words(self, texts: Sequence[str]) -> list[Parse]:
        """Parse each text as one sentence, with a treebank's words: those between its spaces."""


def branch(label: str, children: Sequence[Constituent]) -> Constituent:
    return Constituent(label, children[0].start, children[-1].end, tuple(children))


def at_depth(parse: Parse, depth: int) -> list[Constituent]:
    """The constituents ``depth`` steps below each root, and the leaves that lie higher."""
    nodes = list(parse)
    for _ in range(depth):
        if not any(node.children for node in nodes):
            break
        nodes = [child for node in nodes for child in node.children or (node,)]
    return nodes


@dataclass(frozen=True)
class Sentence:
    text: str
    """The tree's words, in their own case, joined by single spaces."""
    tree: Constituent


def walk(tree: Constituent) -> Iterator[Constituent]:
    """Every node, parents first and left to right. A parse can be too deep for recursion."""
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.children))


def leaves(tree: Constituent) -> list[Constituent]:
    return [node for node in walk(tree) if not node.children]


def with_leaves_at(tree: Constituent, spans: Iterable[tuple[int, int]]) -> Constituent:
    """The same tree, with its leaves at ``spans``."""
    new = {
        id(leaf): Constituent(leaf.label, *span)
        for leaf, span in zip(leaves(tree), spans, strict=True)
    }
    for node in reversed(list(walk(tree))):
        if node.children:
            new[id(node)] = branch(node.label, [new[id(child)] for child in node.children])
    return new[id(tree)]


def sentence_of(text: str, tree: Constituent) -> Sentence:
    """A parser's tree over raw text, respaced as a treebank would have it."""
    words = [text[leaf.start : leaf.end] for leaf in leaves(tree)]
    edges = accumulate((len(word) + 1 for word in words), initial=0)
    spans = [(start, after - 1) for start, after in pairwise(edges)]
    return Sentence(" ".join(words), with_leaves_at(tree, spans))
