"""Carry spans from one tokenised prompt to another: a corrected text, or another model's tokens."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span, Tokens

_WORD_OR_MARK = re.compile(r"\w+|\S")
_LEAST_LIKENESS = 0.6
"""The share of its letters that a changed word must keep to count as corrected, not replaced."""


def carried(spans: Sequence[Span], source: Tokens, to: Tokens) -> tuple[Span, ...]:
    """Spans that tile ``to``, and pool the text that ``spans`` pool in ``source``.

    A span follows its words when they move or are corrected. If its first or last word is gone,
    so is the span.
    """
    if source == to:
        return tuple(spans)
    pieces, n_start = source.pieces(), len(source.start_tokens)
    places = _new_places(source.text, to.text)
    given = []
    for first, last in spans:
        before, text = "".join(pieces[n_start:first]), "".join(pieces[first:last])
        start = len(before) + len(text) - len(text.lstrip())
        end = len(before) + len(text.rstrip())
        if last - first > 1 and start in places and end - 1 in places:
            given.append((places[start][0], places[end - 1][1]))
    return Segmenter("given").spans(to, given=given)


def _new_places(old: str, new: str) -> dict[int, Span]:
    """For each character of ``old`` whose word is still there, what it has become in ``new``."""
    old_words, new_words = list(_WORD_OR_MARK.finditer(old)), list(_WORD_OR_MARK.finditer(new))
    matcher = SequenceMatcher(
        a=[word[0] for word in old_words], b=[word[0] for word in new_words], autojunk=False
    )
    places: dict[int, Span] = {}
    for change, old_first, old_last, new_first, new_last in matcher.get_opcodes():
        was, now = old_words[old_first:old_last], new_words[new_first:new_last]
        if change == "equal":
            for old_word, new_word in zip(was, now, strict=True):
                for offset in range(len(old_word[0])):
                    at = new_word.start() + offset
                    places[old_word.start() + offset] = (at, at + 1)
        elif change == "replace" and len(was) == len(now):
            for old_word, new_word in zip(was, now, strict=True):
                places |= _corrected(old, old_word.span(), new, new_word.span())
        elif change == "replace":
            places |= _corrected(
                old, (was[0].start(), was[-1].end()), new, (now[0].start(), now[-1].end())
            )
    return places


def _corrected(old: str, was: Span, new: str, now: Span) -> dict[int, Span]:
    """Each character of ``was`` becomes the whole of ``now``, if the two are spelled alike."""
    likeness = SequenceMatcher(a=old[slice(*was)], b=new[slice(*now)]).ratio()
    return dict.fromkeys(range(*was), now) if likeness >= _LEAST_LIKENESS else {}
