"""Phrases that nobody judged, but that are nearly all literal.

The judged phrases are well-known expressions, and most of the vivid ones are idioms. Fitted on
those alone, the score would take “green apple” for an idiom too. So it is also shown runs of words
drawn by chance, as literal ones.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import pandas as pd
from simplemma import lemmatize
from wordfreq import top_n_list

from cap_core.corpora.wordnet import Synset
from cap_core.literalness.idioms import follows_closely, word_places
from cap_core.text.tokens import Span

Run = tuple[Span, ...]

_THINGS = {"00015388-n", "00017222-n", "00021265-n", "07555863-n", "00021939-n", "05220461-n"}
"""WordNet's animal, plant, two kinds of food, artefact and body part."""
_N_SENTENCES, _N_FROM_EXAMPLES, _N_FROM_DEFINITIONS = 1000, 700, 500
_SHORTEST_SENTENCE = 6


def beside_phrases(uses: pd.DataFrame) -> pd.DataFrame:
    """The same rows, each with the ``places`` of a run of other words of its sentence."""
    generator = random.Random(0)

    def drawn(sentence: str, taken: Sequence[Span]) -> Run | None:
        start, end = min(taken)[0], max(taken)[1]
        runs = [run for run in _runs(sentence) if run[-1][1] <= start or run[0][0] >= end]
        return generator.choice(runs) if runs else None

    places = list(map(drawn, uses["sentence"], uses["places"]))
    return uses.assign(places=places).dropna(subset="places")


def about_things(wordnet: Mapping[str, Synset]) -> tuple[pd.DataFrame, list[str]]:
    """Runs that end in the name of a thing: some in WordNet's example sentences, and some alone."""
    generator, things = random.Random(0), _names_of_things(wordnet)

    def drawn(texts: list[str], n: int) -> list[tuple[str, str, Run]]:
        found: list[tuple[str, str, Run]] = []
        for text in generator.sample(texts, len(texts)):
            runs = [r for r in _runs(text) if lemmatize(text[slice(*r[-1])], "en") in things]
            if runs:
                run = generator.choice(runs)
                found.append((text[run[0][0] : run[-1][1]], text, run))
            if len(found) == n:
                break
        return found

    examples = [text for each in wordnet.values() for text in re.findall('"([^"]+)"', each.gloss)]
    long = [text for text in examples if len(text.split()) >= _SHORTEST_SENTENCE]
    short = [text for text in examples if len(text.split()) < _SHORTEST_SENTENCE]
    sentences = [text[0].upper() + text[1:] + ("." if text[-1].isalnum() else "") for text in long]
    definitions = [each.gloss.partition('"')[0] for each in wordnet.values()]
    alone = drawn(short, _N_FROM_EXAMPLES) + drawn(definitions, _N_FROM_DEFINITIONS)
    uses = pd.DataFrame(drawn(sentences, _N_SENTENCES), columns=["phrase", "sentence", "places"])
    return uses, [phrase for phrase, _, _ in alone]


def _runs(text: str) -> Iterator[Run]:
    """Two to four words with no punctuation between, of which the first and last have content."""
    words = word_places(text)
    follows = follows_closely(text, words)
    has_content = [b - a > 2 and text[a:b].lower() not in _commonest() for a, b in words]
    for first in range(len(words)):
        for last in range(first + 1, min(first + 4, len(words))):
            if has_content[first] and has_content[last] and follows[first + 1 : last + 1].all():
                yield tuple(words[first : last + 1])


@cache
def _commonest() -> set[str]:
    return set(top_n_list("en", 100))


def _names_of_things(wordnet: Mapping[str, Synset]) -> set[str]:
    """The nouns that name a thing in most of their senses."""

    @cache
    def is_thing(synset: str) -> bool:
        return synset in _THINGS or any(map(is_thing, wordnet[synset].hypernyms))

    senses = defaultdict(list)
    for synset in wordnet.values():
        if synset.id.endswith("-n"):
            for lemma in synset.lemmas:
                senses[lemma].append(is_thing(synset.id))
    return {noun for noun, own in senses.items() if 2 * sum(own) > len(own)}
