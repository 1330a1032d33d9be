"""Where an item's phrase stands in its sentence, so that the page can mark it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from cap_core.base.errors import CapError
from cap_core.literalness.uses import BRACKETS, Finder, without_brackets, words_of
from cap_core.text.tokens import Span


def marked(phrase: str, sentence: str, finder: Finder | None = None) -> tuple[str, list[Span]]:
    """The sentence without the owner's [brackets], and the characters to mark.

    Brackets that hold none of the phrase, such as [sic], are text if the phrase is found elsewhere.
    Without a finder the language is unknown, so the phrase's words may have any ending.
    """
    if brackets := (finder or Finder()).marking_brackets(phrase, sentence):
        return without_brackets(sentence, brackets)
    if places := _places(phrase, sentence, finder):
        return sentence, _joined(sentence, places)
    if brackets := [found.span() for found in BRACKETS.finditer(sentence)]:
        return without_brackets(sentence, brackets)
    raise CapError(
        f"The phrase {phrase[:60]!r} was not found in {sentence[:80]!r}. Put [brackets] around "
        "it there."
    )


def _places(phrase: str, sentence: str, finder: Finder | None) -> list[Span]:
    if use := (finder or Finder()).use(phrase, sentence):
        return sorted(use.places)
    if finder is None and (use := Finder().use(phrase, f"[{sentence}]")):
        return sorted(use.places)
    return []


def _joined(sentence: str, places: Sequence[Span]) -> list[Span]:
    """One mark for each run of words that have no other word between them."""
    marks = [places[0]]
    for start, end in places[1:]:
        if words_of(sentence[marks[-1][1] : start]):
            marks.append((start, end))
        else:
            marks[-1] = (marks[-1][0], end)
    return marks


def pieces(text: str, marks: Iterable[Sequence[int]]) -> list[str]:
    """The text, cut so that every second piece is marked."""
    cuts = [0, *(edge for mark in marks for edge in mark), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]
