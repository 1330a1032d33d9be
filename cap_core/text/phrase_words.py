"""The words of a text, and the words and slots of a phrase as a dictionary would write it."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from cap_core.text.language_warnings import UNSPACED

# Python counts no combining mark as a letter, but Indic scripts and Arabic spell words with them.
_LETTER = (
    rf"(?:(?!{UNSPACED})[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
)
_CLITIC = rf"['’](?:s|re|m|ve|ll|d)(?!{_LETTER})"
WORD = re.compile(rf"{UNSPACED}|{_CLITIC}|{_LETTER}+(?:['’]t(?!{_LETTER}))?", re.IGNORECASE)
"""“don’t” is one word, and “owl’s” is two. In a script without spaces, each character is one."""

_MARKED_SLOT = (
    r"\[(?:pron|poss|det|obj|np|sb|sth|someone|somebody|something|one)(?:['’]s)?\]"
    r"|\b(?:someone|somebody|something|one|sb|sth)['’]s\b"
    r"|\b(?:sb|sth|oneself|jdm|jdn|jds|jmdm|jmdn|etw|qn|qch)\b\.?"
)
_PRONOUN_SLOT = r"\b(?:someone|somebody|something|jemande[mns]|etwas|sich|zich|się)\b|^\s*se\s"
_SPELLED_OUT = {
    "pron": "their",
    "poss": "their",
    "det": "the",
    "obj": "something",
    "np": "something",
    "sth": "something",
    "sb": "someone",
}
_INFINITIVE = r"^\s*to\s+(?!(?:the|an?|my|your|his|her|its|our|their)\b)"


class PhraseWord(NamedTuple):
    """One of a phrase's own words."""

    word: str
    after_slot: bool
    """Whether the phrase has a slot, such as “someone’s”, just before this word."""
    before: str
    """The punctuation and spaces that the phrase has just before this word."""


def folded(word: str) -> str:
    """The word in lower case, with one way to write each accent and apostrophe."""
    return unicodedata.normalize("NFC", word.replace("İ", "i").lower().replace("’", "'"))


def words_of(phrase: str) -> list[str]:
    """The phrase's own words in lower case: “pull someone’s leg” has “pull” and “leg”."""
    return [part.word for part in parts_of(phrase)]


def plain_form(phrase: str) -> str:
    """The phrase as it would be written in a sentence: “keep [pron] word” is “keep their word”."""

    def spelled_out(slot: re.Match[str]) -> str:
        name = slot[0].strip("[].").lower()
        return _SPELLED_OUT.get(name, "their" if name[-2:] in ("'s", "’s") else name)

    text = re.sub(_MARKED_SLOT, spelled_out, phrase.replace("_", " "), flags=re.IGNORECASE)
    return " ".join(re.sub(r"[\[\]]", " ", text).split())


@lru_cache(maxsize=4096)
def parts_of(phrase: str) -> tuple[PhraseWord, ...]:
    """A phrase's words without its slots, and without the “to” of “to kick the bucket”.

    “To” and “something” count as words where the phrase would have only one word without them, as
    in “to boot” and “something else”.
    """
    parts = _parts(phrase, f"{_MARKED_SLOT}|{_PRONOUN_SLOT}|{_INFINITIVE}")
    return parts if len(parts) > 1 else _parts(phrase, _MARKED_SLOT)


def _parts(phrase: str, slot: str) -> tuple[PhraseWord, ...]:
    phrase = phrase.replace("_", " ")
    slots = [found.span() for found in re.finditer(slot, phrase, re.IGNORECASE)]
    parts: list[PhraseWord] = []
    end = 0
    for found in WORD.finditer(phrase):
        word, start = folded(found[0]), found.start()
        if not word.startswith("'") and not any(a <= start < b for a, b in slots):
            after_slot = any(end <= a < start for a, _ in slots)
            parts.append(PhraseWord(word, after_slot, phrase[end:start]))
            end = found.end()
    return tuple(parts)
