"""Where the words and sentences of running text begin, in any language, with the library ICU."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate

from icu4py import icu_version
from icu4py.breakers import SentenceBreaker, WordBreaker

from cap_core.text.language_warnings import UNSPACED

ICU = f"icu-{icu_version}"
_LOCALE = "en@ss=standard"
"""ICU's rules and dictionaries go by script. The locale adds only that "Mr." ends no sentence."""
_BETWEEN_SPACES = re.compile(r"\S+")
_UNSPACED = re.compile(UNSPACED)


def sentence_starts(text: str) -> list[int]:
    """A line break ends no sentence, as lines may be wrapped."""
    return _starts(SentenceBreaker(text.replace("\n", " "), _LOCALE))


def word_starts(text: str) -> list[int]:
    """A word is what lies between spaces, with its punctuation.

    Chinese, Japanese, Thai, Lao, Khmer and Burmese have no spaces, and are cut by dictionary.
    """
    starts = []
    for run in _BETWEEN_SPACES.finditer(text):
        inner = _dictionary_starts(run[0]) if _UNSPACED.search(run[0]) else [0]
        starts += [run.start() + start for start in inner]
    return starts


def _dictionary_starts(run: str) -> list[int]:
    """An opening quote or bracket joins the word after it, and other marks the word before."""
    starts = [0]
    for start in _starts(WordBreaker(run, _LOCALE))[1:]:
        if (run[start].isalnum() or _opens(run[start])) and not _opens(run[start - 1]):
            starts.append(start)
    return starts


def _opens(character: str) -> bool:
    return unicodedata.category(character) in ("Ps", "Pi")


def _starts(pieces: Iterable[str]) -> list[int]:
    return list(accumulate(map(len, pieces), initial=0))[:-1]
