"""Find a phrase in a sentence, in any of its inflected forms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.text.doubts import UNSPACED
from cap_core.text.tokens import Span

# Python counts no combining mark as a letter, but Indic scripts and Arabic spell words with them.
_LETTER = (
    rf"(?:(?!{UNSPACED})[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
)
WORD = re.compile(rf"{UNSPACED}|{_LETTER}+")
_BETWEEN = re.compile(r"[\s\-‐‑–_'’]*")
MOST_INSERTED, _LONG_WORD = 3, 6
REACH = 40
"""Words on each side of a phrase that are read."""


class Use(NamedTuple):
    phrase: str
    sentence: str
    places: tuple[Span, ...]
    """Of the phrase's words in the sentence. Empty if it is not there."""
    context: str
    """The sentence without the phrase."""

    @property
    def is_scattered(self) -> bool:
        """Whether its words lie so far apart that they may be there by chance."""
        gaps = (self.sentence[a[1] : b[0]] for a, b in pairwise(sorted(self.places)))
        return any(len(words_of(gap)) > MOST_INSERTED for gap in gaps)


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def weight_of(word: str) -> int:
    """By its length, so that "the" and "of" count for less in any language."""
    return min(len(word), _LONG_WORD)


class Finder:
    """Knows the forms of some phrases' words in one language."""

    def __init__(self, phrases: Iterable[str], language: str = "en") -> None:
        lemmas, forms = _dictionary(language)
        self.forms = {
            word: frozenset([word, *forms.get(word, ()), *forms.get(lemmas.get(word, ""), ())])
            for phrase in set(phrases)
            for word in words_of(phrase)
        }

    def use(self, phrase: str, sentence: str) -> Use:
        """If the phrase is not there as it stands, its words may be apart, or in any order."""
        found = list(self.occurrences(phrase, sentence))
        found = found or list(self.occurrences(phrase, sentence, loosely=True))
        found = found or list(self._scattered(phrase, sentence))
        first = found[0] if found else ()
        before = [word.start() for word in WORD.finditer(sentence, 0, min(first or [(0, 0)])[0])]
        after = [word.end() for word in WORD.finditer(sentence, max(first or [(0, 0)])[1])]
        start = before[-REACH] if len(before) > REACH else 0
        end = after[REACH - 1] if len(after) > REACH else len(sentence)
        kept = list(sentence)
        for a, b in (place for places in found for place in places):
            kept[a:b] = " " * (b - a)
        context = " ".join(re.sub(r" [-‐‑_] ", " ", "".join(kept[start:end])).split())
        places = tuple((a - start, b - start) for a, b in first)
        return Use(phrase, sentence[start:end], places, context)

    def _scattered(self, phrase: str, text: str) -> Iterator[tuple[Span, ...]]:
        """As in a passive, or with a German verb. Each word is the nearest to the longest."""
        wanted, found = words_of(phrase), list(WORD.finditer(text))
        places = {w: [f.span() for f in found if f[0].lower() in self.forms[w]] for w in wanted}
        if wanted and all(places.values()):
            anchor = places[max(wanted, key=len)][0][0]
            spans = tuple(min(places[w], key=lambda span: abs(span[0] - anchor)) for w in wanted)
            if len(set(spans)) == len(spans):
                yield spans

    def occurrences(
        self, phrase: str, text: str, loosely: bool = False
    ) -> Iterator[tuple[Span, ...]]:
        """``loosely`` allows a few words between, and endings that the dictionary lacks."""
        wanted, found = words_of(phrase), list(WORD.finditer(text))
        spelled = [word[0].lower() for word in found]

        def fits(word: str, at: int) -> bool:
            stem = word[: max(4, len(word) - 2)]
            alike = len(word) > 3 and spelled[at].startswith(stem)
            return spelled[at] in self.forms[word] or (loosely and alike)

        for first in (at for at in range(len(found)) if wanted and fits(wanted[0], at)):
            places = [first]
            for word in wanted[1:]:
                near = range(places[-1] + 1, len(found))[: 1 + MOST_INSERTED * loosely]
                places += [at for at in near if fits(word, at)][:1]
            spans = tuple(found[at].span() for at in places)
            gaps = (text[a[1] : b[0]] for a, b in pairwise(spans))
            joined = loosely or all(_BETWEEN.fullmatch(g) or g.strip() in phrase for g in gaps)
            if len(spans) == len(wanted) and joined:
                yield spans


def known_language(code: str) -> str:
    """For a code such as pt-BR, the language whose inflections are known, or else none."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    language = code.partition("-")[0]
    return language if language in SUPPORTED_LANGUAGES else "none"


@lru_cache(maxsize=1)
def _dictionary(language: str) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each form's lemma, and each lemma's forms. It holds single words, and no phrases."""
    from simplemma.strategies import DefaultDictionaryFactory
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if language == "none":
        return {}, {}
    if language not in SUPPORTED_LANGUAGES:
        known = ", ".join(sorted(SUPPORTED_LANGUAGES))
        raise CapError(f"No inflections are known for {language!r}. Choose none, or from: {known}.")
    listed = DefaultDictionaryFactory().get_dictionary(language).items()
    lemmas, forms = {}, defaultdict(list)
    for form, lemma in ((form.lower(), lemma.lower()) for form, lemma in listed):
        lemmas[form] = lemma
        forms[lemma].append(form)
    return lemmas, forms
