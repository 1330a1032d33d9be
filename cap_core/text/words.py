"""Where a word ends, in text that a model is still writing."""

import re

from cap_core.text.language_warnings import UNSPACED

_LETTER = rf"(?:(?!{UNSPACED})[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
"""With the accents and Indic vowel signs that Python does not count as letters."""
_JOINER = "[-_'’]"
_WORD = rf"{_LETTER}+(?:{_JOINER}{_LETTER}+)*"
_WHOLE = re.compile(rf" *(?:{_WORD}|[^\ufffd\s])")
_OPEN = re.compile(rf" *(?:{_WORD}{_JOINER}?)?\ufffd*")
"""U+FFFD stands for the first bytes of a character that takes several tokens."""
_SEAM = re.compile(rf"(?:{_LETTER}|{_JOINER}){{2}}")


def is_word(text: str) -> bool:
    """Letters or digits with any hyphens between them, or else one character, such as a comma."""
    return bool(_WHOLE.fullmatch(text))


def may_go_on(text: str) -> bool:
    return bool(_OPEN.fullmatch(text))


def continues_word(text: str, longer: str) -> bool:
    """Whether what ``longer`` adds to ``text`` is more of the same word."""
    if not text.strip():
        return bool(longer.strip()) and longer.startswith(text)
    return is_word(longer) or may_go_on(longer)


def is_inside_word(before: str, after: str) -> bool:
    """Whether the place between two pieces of text lies within a word."""
    return bool(_SEAM.fullmatch(before[-1:] + after[:1]))
