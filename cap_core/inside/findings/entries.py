"""Seeded samples of WordNet's nouns: entries of two words, and names, words and idioms."""

import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from wordfreq import zipf_frequency

from cap_core.corpora.tasks import WordNet, definition
from cap_core.inside.findings.word_pairs import CountTokens

Senses = Mapping[str, tuple[str, ...]]
"""Each noun, in lower case and with underscores, and its synsets from the commonest on."""

MAX_DEFINITION_WORDS = 8
_FREQUENT, _KNOWN = 3.5, 2.5
"""On the Zipf scale, where 3 is once in a million words."""
_STEM = 4
_TWO_WORDS = re.compile(r"[a-z]+_[a-z]+")
_NAME = re.compile(r"[A-Z][a-z]+_[A-Z][a-z]+")
_WORD = re.compile(r"[a-z]+")


@dataclass(frozen=True)
class WordNetEntry:
    """A noun of two words, with two definitions of the same length."""

    synset: str
    first: str
    last: str
    swapped_first: str
    """Another entry's first word, which makes no entry with this last word."""
    own_definition: str
    last_word_definition: str

    @property
    def defined_by_first(self) -> bool:
        """If so, a vector that merely holds the first word would already favour the definition."""
        return self.first[:_STEM] in self.own_definition.lower()


@dataclass(frozen=True)
class Term:
    """A name, a word or an idiom, and what WordNet says that it is."""

    synset: str
    kind: str
    text: str
    category: str
    """With its article, as in "a golfer"."""


def shuffled_entries(wordnet: WordNet, senses: Senses, seed: int) -> list[WordNetEntry]:
    """Every entry that the protocol allows. Each synset gives one at most."""
    allowed: dict[str, tuple[str, str]] = {}
    for noun, (synset, *other_senses) in senses.items():
        if other_senses or not _TWO_WORDS.fullmatch(noun) or noun not in wordnet[synset].lemmas:
            continue
        first, last = noun.split("_")
        if last not in senses or not _are_frequent(noun):
            continue
        last_word = wordnet[senses[last][0]]
        if last_word.id != synset and last in last_word.lemmas:  # and so not a name, like Polo
            allowed.setdefault(synset, (first, last))
    chance = random.Random(seed)
    first_words = [first for first, _ in allowed.values()]
    entries = []
    for synset in chance.sample(list(allowed), len(allowed)):
        first, last = allowed[synset]
        swapped = first
        while swapped == last or f"{swapped}_{last}" in senses:
            swapped = chance.choice(first_words)
        definitions = [definition(wordnet[key]).split() for key in (synset, senses[last][0])]
        length = min(MAX_DEFINITION_WORDS, *map(len, definitions))
        own, of_last_word = (" ".join(words[:length]) for words in definitions)
        entries.append(WordNetEntry(synset, first, last, swapped, own, of_last_word))
    return entries


def shuffled_terms(
    wordnet: WordNet, senses: Senses, idioms: Iterable[str], count_tokens: CountTokens, seed: int
) -> dict[str, list[Term]]:
    """Every term that the protocol allows, by kind. Each synset gives one at most."""
    terms: dict[str, Term] = {}

    def add(key: str, kind: str, lemma: str) -> None:
        synset = wordnet[key]
        if above := synset.instance_of or synset.hypernyms:
            category = wordnet[above[0]].lemmas[0].replace("_", " ")
            article = "an" if category[0].lower() in "aeiou" else "a"
            terms.setdefault(key, Term(key, kind, lemma.replace("_", " "), f"{article} {category}"))

    for idiom in idioms:
        if found := senses.get(idiom.replace(" ", "_")):
            add(found[0], "idiom", idiom)
    for key, synset in wordnet.items():
        for lemma in synset.lemmas:
            if senses.get(lemma.lower()) != (key,):
                continue
            if synset.instance_of and _NAME.fullmatch(lemma) and _are_frequent(lemma):
                add(key, "name", lemma)
            elif _WORD.fullmatch(lemma) and zipf_frequency(lemma, "en") >= _KNOWN:
                add(key, "word", lemma)
    by_kind: dict[str, list[Term]] = {}
    for term in random.Random(seed).sample(list(terms.values()), len(terms)):
        if term.kind != "word" or count_tokens(term.text) > 1:
            by_kind.setdefault(term.kind, []).append(term)
    return by_kind


def _are_frequent(lemma: str) -> bool:
    return all(zipf_frequency(word, "en") >= _FREQUENT for word in lemma.split("_"))
