"""A quick first look through a corpus, for the few places where a phrase may be.

Cutting all of a corpus into sentences and words would take minutes for each gigabyte. Instead, one
Aho-Corasick automaton looks through its bytes for any two neighbouring words of any phrase, or
failing that for one stem. Only where the phrase's other words are near is the sentence read.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

from ahocorasick_rs import BytesAhoCorasick, Implementation

from cap_core.literalness import gaps
from cap_core.literalness.inflections import lemmas, spellings_of
from cap_core.text.phrase_words import PhraseWord, folded, parts_of

_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_MARKS += bytes(set("\u00a0\u202f‐‑—’‘“”„«»¿¡".encode()))
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_PLAIN = bytes.maketrans(_CAPITALS + _MARKS, _CAPITALS.lower() + b" " * len(_MARKS))
"""Lowers ASCII letters and blanks punctuation, in the corpus and the patterns alike."""
_GAPS = [b" " * length for length in range(7)]
_LONG_GAP = b" " * len(_GAPS)
_MOST_FOR_A_TABLE = 50_000
"""Patterns. The automaton is three times as fast as a table, but then grows too large."""
_NEAR, _NEAR_IN_ENGLISH = 100, 30
"""The most bytes that stand between the words of a phrase."""


class Sieve:
    def __init__(self, phrases: Sequence[str], language: str) -> None:
        self.wanted = {phrase for phrase in phrases if parts_of(phrase)}
        self._language = language
        words = {part.word for phrase in self.wanted for part in parts_of(phrase)}
        self._spellings = spellings_of(words, language)
        self._starts = {word: _encoded(self._spellings[word].starts) for word in words}
        # In English a word may begin inside a closed compound, and Chinese has no spaces.
        space = b"" if language in ("en", "none") else b" "
        self._regexes = {
            word: re.compile(b"%b(?:%b)" % (space, b"|".join(map(re.escape, starts))))
            for word, starts in self._starts.items()
        }
        self._needed = {}
        for phrase in self.wanted:  # in English, a short word may give way to another
            parts = _telling(parts_of(phrase)) if language == "en" else parts_of(phrase)
            self._needed[phrase] = [self._regexes[part.word] for part in parts]
        self._build()

    def drop(self, phrase: str) -> None:
        """Stops looking for it."""
        self.wanted.discard(phrase)

    def places(self, data: bytes, start: int, end: int) -> Iterator[tuple[str, int]]:
        """Each phrase that may be at a byte from ``start`` to ``end``, with that byte."""
        if not self.wanted:
            return
        if len(self.wanted) <= 0.7 * self._n_built:  # frequent phrases, found by now, slow it down
            self._build()
        plain = data.translate(_PLAIN)
        for number, at, _ in self._automaton.find_matches_as_indexes(plain, overlapping=True):
            for phrase in self._owners[number]:
                if start <= at < end and phrase in self.wanted and self._is_near(phrase, plain, at):
                    yield phrase, at + plain.startswith(b" ", at)

    def _is_near(self, phrase: str, plain: bytes, at: int) -> bool:
        reach = len(phrase.encode()) + (_NEAR_IN_ENGLISH if self._language == "en" else _NEAR)
        return all(word.search(plain, at - reach, at + reach) for word in self._needed[phrase])

    def _build(self) -> None:
        owners = defaultdict(list)
        for phrase in self.wanted:
            for pattern in set(self._patterns_of(phrase)):
                owners[pattern].append(phrase)
        is_small = len(owners) <= _MOST_FOR_A_TABLE
        kind = Implementation.DFA if is_small else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(list(owners), implementation=kind)
        self._owners = list(owners.values())
        self._n_built = len(self.wanted)

    def _patterns_of(self, phrase: str) -> Iterator[bytes]:
        """Bytes of which nearly every use of the phrase has one."""
        parts = parts_of(phrase)
        telling = _telling(parts)
        pairs = [
            (left, right)
            for left, right in pairwise(parts)
            if (left in telling or right in telling)
            and not right.after_slot
            and self._spellings[left.word].forms
        ]
        # Where word order is freer, a pair is sure only if it need not hold the verb.
        is_short = len(parts) == 2 or len(telling) < 2
        if not pairs or (is_short and self._language not in ("en", "none")):
            starts = (self._starts[part.word] for part in parts)
            space = b"" if self._language == "none" else b" "
            yield from (space + start for start in max(starts, key=lambda s: min(map(len, s))))
            return
        for left, right in pairs:
            forms = _encoded(self._spellings[left.word].forms)
            between = {*_GAPS, folded(right.before).encode().translate(_PLAIN)}
            yield from map(b"".join, product(forms, between, self._starts[right.word]))
            if left in telling:
                yield from (form + _LONG_GAP for form in forms)
        if len(parts) == 2 and self._language == "en":  # "ask her out", "raised a few eyebrows"
            yield from self._verb_with_object(*parts)

    def _verb_with_object(self, verb: PhraseWord, other: PhraseWord) -> Iterator[bytes]:
        is_bare = lemmas(verb.word, "en") == {verb.word}
        for form in self._spellings[verb.word].forms:
            if (is_bare and gaps.is_used_as_verb(form, "")) or other.word in gaps.PARTICLES:
                for gap, word in product((" ", "  "), gaps.OBJECT_STARTS):
                    yield f"{form}{gap}{word} ".encode()


def _telling(parts: Sequence[PhraseWord]) -> list[PhraseWord]:
    """A phrase's longer words, the longest first."""
    ordered = sorted(parts, key=lambda part: -len(part.word))
    return [part for part in ordered if len(part.word) > 3] or ordered[:1]


def _encoded(words: Iterable[str]) -> set[bytes]:
    """As the corpus has them after ``_PLAIN``, which lowers only ASCII letters."""
    cased = {spelled for word in words for spelled in (word, word.capitalize(), word.upper())}
    cased |= {spelled.replace("'", "’") for spelled in cased}
    composed = {unicodedata.normalize("NFC", spelled) for spelled in cased}
    decomposed = {unicodedata.normalize("NFD", spelled) for spelled in cased}
    return {spelled.encode().translate(_PLAIN) for spelled in composed | decomposed}
