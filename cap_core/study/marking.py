"""Where an item's phrase stands in its sentence, so that the page can mark it."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from cap_core.base.errors import CapError
from cap_core.literalness.uses import Finder, words_of
from cap_core.text.tokens import Span

_BRACKETS = re.compile(r"\[([^\[\]]+)\]")


def marked(phrase: str, sentence: str, finder: Finder | None = None) -> tuple[str, list[Span]]:
    """The sentence without the owner's [brackets], and the characters to mark.

    Brackets that hold none of the phrase, such as [sic], are text if the phrase is found elsewhere.
    """
    finder = finder or Finder([phrase], "none")
    found = next(finder.occurrences(phrase, sentence), None)
    found = found or next(finder.occurrences(phrase, sentence, loosely=True), ())
    own = [match.span() for match in _BRACKETS.finditer(sentence)]
    forms = {form for word in words_of(phrase) for form in finder.forms[word]}
    meant = [(a, b) for a, b in own if not forms.isdisjoint(words_of(sentence[a:b]))]
    if own := meant or own * (not found):
        for start, end in reversed(own):
            sentence = sentence[:start] + sentence[start + 1 : end - 1] + sentence[end:]
        return sentence, [(a - 2 * n, b - 2 * n - 2) for n, (a, b) in enumerate(own)]
    if not found:
        raise CapError(
            f"The phrase {phrase[:60]!r} was not found in {sentence[:80]!r}. Put [brackets] around "
            "it there."
        )
    marks = [found[0]]
    for start, end in found[1:]:
        joined = not words_of(sentence[marks[-1][1] : start])
        marks[-1:] = [(marks[-1][0], end)] if joined else [marks[-1], (start, end)]
    return sentence, marks


def pieces(text: str, marks: Iterable[Sequence[int]]) -> list[str]:
    """The text, cut so that every second piece is marked."""
    cuts = [0, *(edge for mark in marks for edge in mark), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]
