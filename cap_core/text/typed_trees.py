"""What a person types to be scored: plain sentences, or bracketed trees."""

import re

from cap_core.errors import CapError
from cap_core.text.brackets import read_trees
from cap_core.text.prompts import check_prompt
from cap_core.text.tree import Parser, Sentence, sentence_of

MAX_WORDS = 60
"""Every phrase is embedded on its own, so the cost grows with the square of the length."""

MAX_MARKS = 1000
"""The parser's time to split a word grows with the square of the marks around it."""

_MARK = re.compile(r"[^\w\s]|_")
_TREE_START = re.compile(r"\s*\(\s*([A-Z][^\s()]*\s*)?\(")


def is_bracketed(text: str) -> bool:
    """``(S (NP …`` is a tree, and ``(Mostly) harmless`` a sentence."""
    return _TREE_START.match(text) is not None


def read_typed(text: str, parser: Parser | None) -> tuple[Sentence, ...] | None:
    """None if the text needs a parser and there is none."""
    check_prompt(text, "sentence")
    if is_bracketed(text):
        try:
            sentences = tuple(read_trees(text))
        except CapError as error:
            raise CapError(f"This reads as a bracketed tree, but on {error}") from None
    else:
        _check_length(len(text.split()))
        if len(_MARK.findall(text)) > MAX_MARKS:
            raise CapError(f"The text has over {MAX_MARKS:,} punctuation marks. Shorten it.")
        if parser is None:
            return None
        sentences = tuple(sentence_of(text, tree) for tree in parser.parse([text])[0])
    lengths = [sentence.text.count(" ") + 1 for sentence in sentences]
    _check_length(sum(lengths))
    if max(lengths, default=0) < 2:
        raise CapError("A phrase has at least two words. Type a longer sentence.")
    return sentences


def _check_length(n_words: int) -> None:
    if n_words > MAX_WORDS:
        raise CapError(
            f"The text has {n_words:,} words and marks, and the limit is {MAX_WORDS}. "
            "Shorten it, or put it in a file for the probe command."
        )
