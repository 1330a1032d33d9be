"""Find a phrase in a sentence, in any of its inflected forms."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cap_core.literalness import gaps
from cap_core.literalness.inflections import (
    VERB_LAST,
    accepted,
    check_language,
    known_language,
    lemmas,
)
from cap_core.text.phrase_words import WORD, PhraseWord, folded, parts_of, plain_form, words_of
from cap_core.text.tokens import Span

__all__ = [
    "BRACKETS",
    "WORD",
    "Finder",
    "Use",
    "known_language",
    "plain_form",
    "without_brackets",
    "words_of",
]

BRACKETS = re.compile(r"\[([^\[\]]+)\]")
_BREAK = re.compile(r"[,;:.!?…()—。，；：！？、]|\s[-–]\s*-|\s–\s")
"""Punctuation that no phrase reaches across, unless the phrase itself has it."""
_JOIN = re.compile(r"\s?[-‐‑]?\s?")
_LONGEST_CLAUSE = 12
_SHORTEST_STEM = 3

Positions = tuple[int, ...]
"""For each word of a phrase, its number among the words of a sentence."""


class Use(NamedTuple):
    """A phrase in a sentence."""

    phrase: str
    sentence: str
    """Without the brackets that marked the phrase."""
    places: tuple[Span, ...]
    """The characters in ``sentence`` of each of ``words_of(phrase)``."""


class Finder:
    """Finds phrases in one language. If its inflections are not known, words match as written."""

    def __init__(self, language: str = "en") -> None:
        check_language(language)
        self.language = known_language(language)

    def use(self, phrase: str, sentence: str) -> Use | None:
        """The occurrence in [brackets], or else the closest-knit one, or None if there is none."""
        sentence, marks = without_brackets(sentence, self.marking_brackets(phrase, sentence))
        search = _Search(phrase, sentence, self.language)
        found = search.occurrences()
        if marks:
            inside = search.inside(marks)
            touching = [positions for positions in found if not set(positions).isdisjoint(inside)]
            whole = [positions for positions in touching if set(positions) <= set(inside)]
            found = whole or search.anywhere_among(inside) or touching or found
        return Use(phrase, sentence, search.places(found[0])) if found else None

    def unmarked_use(self, phrase: str, sentence: str) -> Use | None:
        """For a sentence from a corpus, whose brackets mark nothing."""
        search = _Search(phrase, sentence, self.language)
        found = search.occurrences()
        return Use(phrase, sentence, search.places(found[0])) if found else None

    def marking_brackets(self, phrase: str, sentence: str) -> list[Span]:
        """The brackets that hold some of the phrase. Others, such as [sic], are text."""
        return [
            found.span()
            for found in BRACKETS.finditer(sentence)
            if _Search(phrase, found[1], self.language).holds_some()
        ]


def without_brackets(sentence: str, brackets: Sequence[Span]) -> tuple[str, list[Span]]:
    """The sentence without these pairs of brackets, and the characters that they held."""
    for start, end in reversed(brackets):
        sentence = sentence[:start] + sentence[start + 1 : end - 1] + sentence[end:]
    return sentence, [(a - 2 * n, b - 2 * n - 2) for n, (a, b) in enumerate(brackets)]


class _Search:
    """One phrase, looked for among the words of one sentence."""

    def __init__(self, phrase: str, sentence: str, language: str) -> None:
        self.parts, self.sentence, self.language = parts_of(phrase), sentence, language
        self.spans = list(self._respaced([found.span() for found in WORD.finditer(sentence)]))
        self.words = [folded(sentence[start:end]) for start, end in self.spans]

    def places(self, positions: Positions) -> tuple[Span, ...]:
        return tuple(self.spans[at] for at in positions)

    def holds_some(self) -> bool:
        """Whether the text has a word of the phrase, or the stems of all of them."""
        has_word = any(self._is_form(word, p.word) for word in self.words for p in self.parts)
        return has_word or bool(self.parts and self.anywhere_among(range(len(self.words))))

    def inside(self, marks: Sequence[Span]) -> list[int]:
        return [at for at, (a, _) in enumerate(self.spans) if any(s <= a < e for s, e in marks)]

    def occurrences(self) -> list[Positions]:
        """Those with the fewest other words inside come first, and then those spelled as given."""
        if not self.parts:
            return []

        def looseness(positions: Positions) -> tuple[int, int]:
            changed = (
                self.words[at] != p.word for at, p in zip(positions, self.parts, strict=True)
            )
            return max(positions) - min(positions), sum(changed)

        return sorted(list(self._in_order(self.parts)) or self._with_verb_moved(), key=looseness)

    def anywhere_among(self, marked: Sequence[int]) -> list[Positions]:
        """Within brackets, the words may have any order, and endings that no list knows."""

        def likeness(at: int, wanted: str) -> int:
            word, stem = self.words[at], wanted[: max(_SHORTEST_STEM, len(wanted) // 2)]
            if self._is_form(word, wanted):
                return 2
            return int(word.startswith(stem) or {word, wanted} <= gaps.DETERMINERS)

        positions: list[int] = []
        for part in self.parts:
            free = [at for at in marked if at not in positions]
            best = max(free, key=lambda at: likeness(at, part.word), default=None)
            if best is None or not likeness(best, part.word):
                return []
            positions.append(best)
        return [tuple(positions)]

    def _is_form(self, word: str, wanted: str) -> bool:
        if word == wanted:
            return True
        return not accepted(wanted, self.language).isdisjoint(lemmas(word, self.language))

    def _respaced(self, spans: list[Span]) -> Iterator[Span]:
        """Cuts “lifesaver” for the phrase “life saver”, and joins “life saver” for “lifesaver”."""
        wanted = [part.word for part in self.parts]
        words = [folded(self.sentence[start:end]) for start, end in spans]
        at = 0
        while at < len(spans):
            (start, end), word = spans[at], words[at]
            for first, second in pairwise(wanted):
                rest = word.removeprefix(first)
                if rest not in ("", word) and self._is_form(rest, second):
                    yield start, start + len(first)
                    start += len(first)
                    break
            else:
                begun = [whole for whole in wanted if whole.startswith(word) and whole != word]
                if (
                    at + 1 < len(spans)
                    and not any(self._is_form(word, whole) for whole in begun)
                    and any(self._is_form(word + words[at + 1], whole) for whole in begun)
                    and _JOIN.fullmatch(self.sentence, end, spans[at + 1][0])
                ):
                    at += 1
                    end = spans[at][1]
            yield start, end
            at += 1

    def _in_order(self, parts: Sequence[PhraseWord]) -> Iterator[Positions]:
        first = parts[0].word
        # "A piece of cake" is also in "that piece of cake".
        is_article = self.language == "en" and first in ("a", "an", "the") and len(parts) > 2
        for start, word in enumerate(self.words):
            if self._is_form(word, first) or (is_article and word in gaps.DETERMINERS):
                paths: list[Positions] = [(start,)]
                for left, right in pairwise(parts):
                    # One path to each word is enough, and keeps repeated words cheap.
                    ends = {at: path for path in paths for at in self._next(path[-1], left, right)}
                    paths = [(*path, at) for at, path in ends.items()]
                yield from paths

    def _next(self, last: int, left: PhraseWord, right: PhraseWord) -> Iterator[int]:
        """Where the phrase's next word is, if the one before it is the sentence's word ``last``."""
        for at in range(last + 1, min(last + gaps.LONGEST_GAP + 2, len(self.words))):
            if (
                self._is_form(self.words[at], right.word)
                and (_BREAK.search(right.before) or self._in_one_clause(last, at))
                and self._may_skip(last, at, left, right)
            ):
                yield at

    def _may_skip(self, last: int, at: int, left: PhraseWord, right: PhraseWord) -> bool:
        gap = self.words[last + 1 : at]
        has_clitic = len(gap) == 1 and gap[0][0] == "'" and "'" in folded(right.before)
        if not gap or has_clitic:
            return True
        if self.language == "en":
            after_verb = gaps.is_used_as_verb(
                self.words[last], self.words[last - 1] if last else ""
            )
            is_qualified = len(self.parts) > 2 and len(gap) == 1 and gaps.is_adverb(gap[0])
            return is_qualified or gaps.may_stand_between(gap, left, right, after_verb)
        return right.after_slot or (self.language != "none" and len(gap) == 1)

    def _in_one_clause(self, first: int, last: int) -> bool:
        return not _BREAK.search(self.sentence, self.spans[first][1], self.spans[last][0])

    def _with_verb_moved(self) -> Iterator[Positions]:
        """The phrase's first or last word stands apart from the rest, in the same clause."""
        if len(self.parts) < 2 or self.language == "none":
            return
        if self.language == "en" and len(self.parts) > 2 and self.parts[1].word in gaps.PARTICLES:
            verb, particle, *others = self.parts  # "make up her mind" is "make her mind up"
            for first, *middle, last in self._in_order([verb, *others, particle]):
                if last == middle[-1] + 1:
                    yield (first, last, *middle)
        if self.language not in VERB_LAST:
            for rest in self._in_order(self.parts[1:]):
                yield from ((at, *rest) for at in self._around(rest) if self._is_first(at, rest))
        if self.language != "en":
            for rest in self._in_order(self.parts[:-1]):
                yield from ((*rest, at) for at in self._around(rest) if self._is_last(at, rest))

    def _around(self, rest: Positions) -> list[int]:
        """The other words of the clause."""
        first, last = rest[0], rest[-1]
        before = range(max(first - _LONGEST_CLAUSE, 0), first)
        after = range(last + 1, min(last + _LONGEST_CLAUSE + 1, len(self.words)))
        return [at for at in before if self._in_one_clause(at, first)] + [
            at for at in after if self._in_one_clause(last, at)
        ]

    def _is_first(self, at: int, rest: Positions) -> bool:
        if not self._is_form(self.words[at], self.parts[0].word):
            return False
        if self.language == "en":
            is_participle = self.words[at] != self.parts[0].word or len(rest) > 1
            return is_participle and gaps.is_passive(self.words[rest[-1] + 1 : at], self.words[at])
        return self._is_near(at, rest)

    def _is_last(self, at: int, rest: Positions) -> bool:
        word, wanted = self.words[at], self.parts[-1].word
        if self.language not in VERB_LAST or not wanted.endswith("n"):
            return self._is_form(word, wanted) and self._is_near(at, rest)
        # "Anhalten" is split in "hielten den Atem an". Its place is that of "hielten".
        particles = [self.words[later] for later in self._around(rest) if later > at]
        stems = {wanted.removeprefix(particle) for particle in particles}
        return any(self._is_form(word, stem) for stem in {wanted, *stems} if stem)

    def _is_near(self, at: int, rest: Positions) -> bool:
        """The more of a phrase stands together, the less likely its other word is chance."""
        return max(rest[0] - at, at - rest[-1]) <= 2 * len(rest) - 1
