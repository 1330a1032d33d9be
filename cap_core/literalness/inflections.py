"""Which words are forms of one another. The lists hold single words, and no phrases.

simplemma gives one lemma for each form, in some fifty languages. That is too few for English, where
“bit”, “left” and “thought” are words of their own as well as forms of verbs, so English is looked
up in LemmInflect's table first. In other languages, words with one Snowball stem also count as
forms of one another, as French “casses” and “casser” do.
"""

import csv
import gzip
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import chain
from typing import NamedTuple

from cap_core.base.errors import CapError

VERB_LAST = ("de", "nl")
"""Languages that cite a phrase with its verb last, and move or split that verb in a sentence."""
POSSESSIVES = frozenset({"my", "your", "his", "her", "its", "our", "their"})
_REFLEXIVES = "myself yourself himself herself itself ourselves yourselves themselves"
_INTERCHANGEABLE = (POSSESSIVES, frozenset(_REFLEXIVES.split()), frozenset({"a", "an"}))
_VERB_ENDINGS = {"de": ("est", "st"), "es": ("is",), "pl": ("sz",)}
_REFLEXIVE_INFINITIVES = {"es": ("rse", "r"), "it": ("rsi", "re")}
_SHORTEST_STEM, _MOST_FORMS = 3, 40
_SNOWBALL = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german",
    "el": "greek", "es": "spanish", "et": "estonian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian",
    "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "nb": "norwegian", "nl": "dutch", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
_STANDS_FOR = {
    "'s": ("be", "have"),
    "'re": ("be",),
    "'m": ("be",),
    "'ve": ("have",),
    "upon": ("on",),
    "onto": ("on",),
}


def known_language(code: str) -> str:
    """For a code such as pt-BR, the language whose inflections are known, or else none."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    language = code.partition("-")[0].lower()
    return language if language in SUPPORTED_LANGUAGES else "none"


def check_language(code: str) -> None:
    """Refuses what is not a language's code, such as “German”."""
    from langcodes import tag_is_valid

    if code != "none" and known_language(code) == "none" and not tag_is_valid(code):
        raise CapError(f"{code!r} is not the code of a language. Give one such as en, de or zh.")


@lru_cache(maxsize=100_000)
def lemmas(word: str, language: str) -> frozenset[str]:
    """The word, every word that it may be a form of, and outside English its stem with a hyphen."""
    if language == "none":
        return frozenset([word])
    if language != "en":
        found = _by_simplemma(word, language) | _by_sibling(word, language)
        return frozenset([word, f"{_stem(word, language)}-", *map(str.casefold, found)])
    if word.endswith("n't"):
        return lemmas(word.removesuffix("n't") or "not", language) | {word, "not"}
    listed = _english().get(word)
    bases = {lemma for _, lemma in listed} if listed else _by_simplemma(word, language)
    return frozenset([word, *bases, *_STANDS_FOR.get(word, ())])


@lru_cache(maxsize=100_000)
def accepted(word: str, language: str) -> frozenset[str]:
    """For a word of a phrase, the lemmas whose forms may stand for it in a sentence.

    “Kicked the bucket” may be “kicks the bucket”, but “best man” is not “good man”.
    """
    if language != "en":
        reflexive, plain = _REFLEXIVE_INFINITIVES.get(language, ("", ""))
        verb = word.removesuffix(reflexive) + plain if word.endswith(reflexive) else word
        return lemmas(word, language) | {verb}
    for group in _INTERCHANGEABLE:
        if word in group:
            return group
    if word.endswith("n't"):
        return frozenset([word])
    if listed := _english().get(word):
        is_graded = any(kind == "adj" and lemma != word for kind, lemma in listed)
        return frozenset([word, *(lemma for _, lemma in listed if not is_graded)])
    return lemmas(word, language)


def english_kinds(word: str) -> set[str]:
    """What the word can be: noun, verb, aux, adj or adv."""
    return {kind for kind, _ in _english().get(word, ())}


class Spellings(NamedTuple):
    """How a word may be written, for searching text that has not been cut into words."""

    forms: set[str]
    """Its forms, or none if it has very many, as a Turkish or Finnish word does."""
    starts: set[str]
    """A few strings with one of which every form begins."""


def spellings_of(words: Iterable[str], language: str) -> dict[str, Spellings]:
    found = {word: Spellings({word}, {word}) for word in words}
    owners = defaultdict(list)
    for word in found:
        for lemma in accepted(word, language) | _without_particle(word, language):
            owners[lemma].append(found[word])
    bases = ((lemma.removesuffix("-"), lemma) for lemma in owners)
    for form, lemma in chain(bases, _listed(language, owners)):
        for spellings in owners[lemma]:
            if len(spellings.forms) <= _MOST_FORMS:
                spellings.forms.add(form)
            if not form.startswith(tuple(spellings.starts)):
                longer = {start for start in spellings.starts if start.startswith(form)}
                spellings.starts.difference_update(longer)
                spellings.starts.add(form)
    for spellings in found.values():
        if len(spellings.forms) > _MOST_FORMS:
            spellings.forms.clear()
    return found


def _without_particle(word: str, language: str) -> set[str]:
    """What may be left of a German or Dutch verb, such as “halten” of “anhalten”."""
    is_verb = language in VERB_LAST and word.endswith("n")
    rests = (word[at:] for at in range(2, len(word) - 2)) if is_verb else ()
    return {rest.casefold() for rest in rests if _dictionary(language).get(rest) == rest}


def _listed(language: str, wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each listed form of the wanted lemmas, with its lemma."""
    if language == "en":
        for form, listed in _english().items():
            yield from ((form, lemma) for _, lemma in listed if lemma in wanted)
        yield from ((f"{lemma}s", lemma) for lemma in wanted if lemma not in _english())
    elif language != "none":
        for form, lemma in _dictionary(language).items():
            if (lemma := lemma.casefold()) in wanted:
                yield form.lower(), lemma
                for ending in _VERB_ENDINGS.get(language, ()):
                    yield form.lower().removesuffix(ending) or form, lemma


def _by_simplemma(word: str, language: str) -> frozenset[str]:
    from simplemma import lemmatize

    # German has a noun "Löffel" beside the verb "löffel", and Turkish writes "ı" as "I".
    spellings = {"de": word.capitalize(), "tr": word.replace("i", "ı")}
    found = (lemmatize(spelled, language) for spelled in {word, spellings.get(language, word)})
    return frozenset([word, *(lemma.lower() for lemma in found)])


def _by_sibling(word: str, language: str) -> frozenset[str]:
    """German “biss” is listed as a noun, so its verb is found by way of the form “bissest”."""
    siblings = (word + ending for ending in _VERB_ENDINGS.get(language, ()))
    return frozenset(filter(None, map(_dictionary(language).get, siblings)))


def _stem(word: str, language: str) -> str:
    """The word itself if Snowball lacks the language, or would leave too little of the word."""
    import snowballstemmer

    name = _SNOWBALL.get(language)
    stem: str = snowballstemmer.stemmer(name).stemWord(word) if name else word
    return stem if len(stem) >= _SHORTEST_STEM else word


def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries.dictionary_factory import DEFAULT_DICTIONARY_FACTORY

    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(language)


@cache
def _english() -> dict[str, list[tuple[str, str]]]:
    """Each form's parts of speech and lemmas. Importing LemmInflect itself would load spaCy."""
    path = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
    table: dict[str, list[tuple[str, str]]] = defaultdict(list)
    with gzip.open(str(path), "rt", encoding="utf-8") as file:
        for form, kind, listed in csv.reader(file):
            table[form] += [(kind, lemma) for lemma in listed.split("/")]
    return dict(table)
