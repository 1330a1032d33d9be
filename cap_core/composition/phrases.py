"""Phrases: the binary nodes of a right-factored tree, and a corpus's distinct ones as a table."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cap_core.base.arrays import Indices
from cap_core.base.errors import CapError
from cap_core.corpora.treebank import TreebankSentence
from cap_core.text.tree import Sentence, leaves

Words = dict[tuple[str, int], list[str]]
"""Each sentence's words in their own case, by file and number."""
Tagger = Callable[[Iterable[list[str]]], Iterable[dict[tuple[int, int], str]]]
"""Gives the type of each named entity of each sentence, by its span of words."""

_COLUMNS = ["file", "sentence", "start", "split", "end", "rule", "tagged_rule", "parent"]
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
    """Every phrase of a sentence, with parents before their children.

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


def distinct_phrases(sentences: Iterable[TreebankSentence]) -> tuple[pd.DataFrame, Words]:
    """The first occurrence of each distinct text. The table holds spans, not text."""
    rows, seen, words = [], set(), {}
    for found in sentences:
        key = (found.file, found.number)
        words[key] = [sys.intern(word) for word in words_of(found.sentence)]
        for phrase in phrases_of(found.sentence):
            if (text := phrase.text) not in seen:
                seen.add(text)
                kinds = map(sys.intern, (phrase.rule, phrase.tagged_rule, phrase.parent))
                rows.append((*key, phrase.start, phrase.split, phrase.end, *kinds))
    return pd.DataFrame(rows, columns=_COLUMNS), words


def sentence_words(sentences: Iterable[TreebankSentence]) -> Words:
    return {(found.file, found.number): words_of(found.sentence) for found in sentences}


def with_text(phrases: pd.DataFrame, words: Words) -> pd.DataFrame:
    """Adds ``left`` and ``right``: the children's words, in lower case."""
    left, right = [], []
    for file, number, start, split, end in zip(*(phrases[c] for c in _COLUMNS[:5]), strict=True):
        sentence = words.get((file, number), [])
        left.append(" ".join(sentence[start:split]).lower())
        right.append(" ".join(sentence[split:end]).lower())
    return phrases.assign(left=left, right=right)


def with_entities(phrases: pd.DataFrame, words: Words, tagger: Tagger) -> pd.DataFrame:
    """Adds ``entity``: a type where the phrase is exactly a named entity, else nothing."""
    keys = list(zip(phrases["file"], phrases["sentence"], strict=True))
    distinct = list(dict.fromkeys(keys))
    found = dict(zip(distinct, tagger(words[key] for key in distinct), strict=True))
    spans = zip(keys, phrases["start"], phrases["end"], strict=True)
    return phrases.assign(entity=[found[key].get((start, end)) for key, start, end in spans])


def index_texts(left: Sequence[str], right: Sequence[str]) -> tuple[list[str], Indices]:
    """The distinct texts to embed, and for each phrase the indices of its children and itself."""
    index: dict[str, int] = {}
    texts = (text for a, b in zip(left, right, strict=True) for text in (a, b, f"{a} {b}"))
    rows = np.fromiter((index.setdefault(text, len(index)) for text in texts), np.int32)
    return list(index), rows.reshape(-1, 3)


def phrases_sha256(phrases: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for row in zip(*(phrases[c] for c in ("left", "right", "tagged_rule")), strict=True):
        digest.update(("\t".join(row) + "\n").encode())
    return digest.hexdigest()


def join_text(phrases: pd.DataFrame, words: Words, input_sha256: str) -> pd.DataFrame:
    """Add the words to a stored table of phrases, if this is the corpus that it was made from."""
    joined = with_text(phrases, words)
    if phrases_sha256(joined) != input_sha256:
        raise CapError(
            "The treebank sample on this computer differs from the one that this result was made "
            "from, so its phrases cannot be shown. Point NLTK_DATA at an unchanged copy."
        )
    return joined
