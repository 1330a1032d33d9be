"""What a person types to be scored: plain sentences, or bracketed trees."""

import re
from collections.abc import Sequence

from cap_core.base.errors import CapError
from cap_core.text.brackets import read_trees
from cap_core.text.language_warnings import is_foreign, warn_of_language
from cap_core.text.prompts import check_prompt
from cap_core.text.tree import Parser, Sentence, sentence_of

MAX_WORDS = 60
"""Every phrase is embedded on its own, so the cost grows with the square of the length."""

MAX_MARKS = 1000
"""The parser's time to split a word grows with the square of the marks around it."""

_BAD_TREE = "This reads as a bracketed tree, but on "
_MARK = re.compile(r"[^\w\s]|_")
_LABEL = re.compile(r"(?<=[(\[])\s*+[^\s()\[\]]++")
_TREE = re.compile(
    rf"[(\[]({_LABEL.pattern})?\s*+[(\[]"
    rf"|[(\[]{_LABEL.pattern}\s[^()\[\]]*+[()\[\]].*[)\]]$"
    r"|[(\[](S|[A-Z]{1,4}P)\s.*[)\]]$",
    re.DOTALL,
)
_KNOWN_LABEL = re.compile(
    r"(root|top|s(bar)?q?|sinv|frag|(wh)?([nvpqdtci]|adj|adv)p|det|adj|adv|aux|pro|[nvpdac]|cc|cd"
    r"|p?dt|ex|in|jj[rs]?|md|nnp?s?|pos|prp|prt|rb[rs]?|rp|to|uh|vb[dgnpz]?|wdt|wp|wrb|-?[lr]rb"
    r"|-none|\W+)([-$=].*)?"
)


def is_bracketed(text: str) -> bool:
    """``(S (NP …`` and ``[np the dog] [vp barks]`` are trees. ``(Mostly) harmless`` is not."""
    return _TREE.match(text.strip()) is not None


def _with_capital_labels(text: str) -> str:
    """The tree with its labels in capitals. One with none, as ``[[a dog] [ate]]``, is refused."""
    labels = [label.strip() for label in _LABEL.findall(text)]
    if not labels or labels[0].isupper():
        return text
    for label in labels:
        if label.islower() and not _KNOWN_LABEL.fullmatch(label):
            raise CapError(
                f"{_BAD_TREE}line 1: {label[:30]!r} stands where a label should. Give every "
                "bracket one, as in (NP (DT the) (NN dog))."
            )
    return _LABEL.sub(lambda label: label[0].upper(), text)


def read_typed(text: str, parser: Parser | None) -> tuple[Sentence, ...] | None:
    """The text's sentences with their trees. None if that needs a parser and there is none."""
    check_prompt(text, "sentence")
    if is_bracketed(text):
        sentences = tuple(read_trees(_with_capital_labels(text), _BAD_TREE))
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
        why = " The parser knows only English, so type a tree." if is_foreign(text) else ""
        raise CapError(f"A phrase has at least two words. Type a longer sentence.{why}")
    return sentences


def warn_of_typed(text: str, sentences: Sequence[Sentence], english_probes: bool = True) -> None:
    words = [sentence.text for sentence in sentences]
    if not is_bracketed(text):
        warn_of_language([text], "Type a tree, and use probes fitted on that language's treebank.")
    elif english_probes:
        warn_of_language(words, "Fit probes on that language's treebank.", "probe")


def _check_length(n_words: int) -> None:
    if n_words > MAX_WORDS:
        raise CapError(
            f"The text has {n_words:,} words and marks, and the limit is {MAX_WORDS}. "
            "Shorten it, or put it in a file for the probe command."
        )
