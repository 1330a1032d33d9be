"""Phrases: the binary nodes of a tree, once it is binarised right-factored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cap_core.text.tree import Sentence, leaves

_FUNCTION_TAGS = re.compile(r"(?<=[A-Za-z])[-=].*")


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    split: int
    end: int
    """The children are the sentence's words ``[start, split)`` and ``[split, end)``."""
    left: str
    right: str
    """The children's words, in lower case and joined by spaces."""
    tagged_rule: str
    """With function tags, as the paper has it: ``S → NP-SBJ VP``."""
    rule: str
    parent: str
    """Without function tags. ``NP|<…>`` is the rest of an NP that has over two children."""

    @property
    def text(self) -> str:
        return f"{self.left} {self.right}"


def words_of(sentence: Sentence) -> list[str]:
    return sentence.text.split(" ")


def phrases_of(sentence: Sentence) -> Iterator[Phrase]:
    """Parents come before their children.

    A node with the children A, B and C gives ``X → A X|<B-C>`` and ``X|<B-C> → B C``, as in
    NLTK's right-factored Chomsky normal form.
    """
    words = [word.lower() for word in words_of(sentence)]
    first_word = {leaf.start: index for index, leaf in enumerate(leaves(sentence.tree))}
    last_word = {leaf.end: index for index, leaf in enumerate(leaves(sentence.tree))}

    stack = [(sentence.tree, 0)]  # a node, and how many of its children are dealt with
    while stack:
        node, done = stack.pop()
        rest = node.children[done:]
        if len(rest) < 2:
            stack += [(child, 0) for child in rest]
            continue
        start, split = first_word[rest[0].start], first_word[rest[1].start]
        end = last_word[node.end] + 1
        tagged = [node.label, *(child.label for child in rest)]
        bare = [_FUNCTION_TAGS.sub("", label) if label[0] != "-" else label for label in tagged]
        yield Phrase(
            start,
            split,
            end,
            left=" ".join(words[start:split]),
            right=" ".join(words[split:end]),
            tagged_rule=_rule(tagged, partial=done > 0),
            rule=_rule(bare, partial=done > 0),
            parent=f"{bare[0]}|<…>" if done else bare[0],
        )
        stack += [(node, done + 1), (rest[0], 0)]


def _rule(labels: list[str], partial: bool) -> str:
    parent, *children = labels

    def rest(labels: list[str]) -> str:
        return f"{parent}|<{'-'.join(labels)}>"

    right = rest(children[1:]) if len(children) > 2 else children[1]
    return f"{rest(children) if partial else parent} → {children[0]} {right}"
