"""Warnings about text that the parser, the word level or a model's vocabulary cannot handle."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import islice

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.text.segment import PARSED_LEVELS
from cap_core.text.tree import PIPELINE

UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
"""Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, which put no spaces between words."""

_ENGLISH_PARSERS = ("spacy", "benepar", "benepar:benepar_en3", "benepar:benepar_en3_large")
_WORD = re.compile(r"[^\W\d]+(?:['’-]\w+)*")
_LATIN = re.compile("[a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")
_RUN = re.compile(f"{UNSPACED}{{3}}")
_LONG_RUN = re.compile(f"{UNSPACED}{{16}}")
_SPACED = re.compile(f"{UNSPACED} {UNSPACED}")
_LATIN_LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"
# wordfreq lists words by rarity in centibels: 500 is one word in 100,000, and 100 is tenfold.
_COMMON, _MARGIN = 500, 100
_JUDGED = 200


def warn_of_spans(texts: Sequence[str], levels: Collection[str], parser: str) -> None:
    """Warn of prompts whose words or phrases cannot be found, if those are to be pooled."""
    if not PARSED_LEVELS.isdisjoint(levels) and parser in _ENGLISH_PARSERS:
        fix = "Give your own parse or spans, or pool words. Or use --parser spacy:NAME."
        warn_of_language(texts, fix)
    if not {"word", "random"}.isdisjoint(levels) and not parser.startswith(PIPELINE):
        _warn(
            filter(is_unspaced, dict.fromkeys(texts)),
            "is written without spaces between words, so each run of it counts as one word, and "
            "the result says nothing about words. Put spaces between them, or give your own spans. "
            "Or use --parser spacy:NAME with a pipeline for that language.",
        )


def refuse_foreign(texts: Iterable[str], fix: str, what: str = "parser") -> None:
    """Stop if most of the first texts are not English. A few such texts get only a warning."""
    first = list(islice(texts, _JUDGED))
    foreign = list(filter(is_foreign, first))
    if 2 * len(foreign) > len(first):
        raise CapError(
            f"Most of the text, such as {foreign[0][:60]!r}, does not look like English, and the "
            f"{what} knows only English. {fix}"
        )


def warn_of_language(texts: Iterable[str], fix: str, what: str = "parser") -> None:
    _warn(
        filter(is_foreign, dict.fromkeys(texts)),
        f"does not look like English, and the {what} knows only English, so the result is "
        f"unreliable. {fix}",
    )


def warn_of_unknown(texts: Iterable[str], unknown_in: Callable[[str], str], model: str) -> None:
    """``unknown_in`` gives the first part of a text that the model has no token for, if any."""
    found = {text: part for text in dict.fromkeys(texts) if (part := unknown_in(text))}
    parts = ", ".join(repr(part[:20]) for part in list(dict.fromkeys(found.values()))[:5])
    _warn(
        found,
        f"holds what {model} has no token for ({parts}). It reads all such text as the same "
        "unknown token, [UNK], so the scores are unreliable. Remove it, or choose a model that "
        "reads bytes, such as GPT-2 or RoBERTa.",
    )


def _warn(texts: Iterable[str], problem: str) -> None:
    if found := list(texts):
        first = found[0] if len(found[0]) <= 60 else f"{found[0][:60]}…"
        others = f", like {len(found) - 1:,} more," if len(found) > 1 else ""
        warn(f"The text {first!r}{others} {problem}")


def is_unspaced(text: str) -> bool:
    return bool(_RUN.search(text) and (_LONG_RUN.search(text) or not _SPACED.search(text)))


def is_foreign(text: str) -> bool:
    """Whether it is mostly in another script, or more of its words are another language's.

    A word is a language's if it is common there, and ten times as common as in English. It takes
    two such words, and a strange word in lower case, so that a loan or a name is not enough.
    """
    if not text.isascii() and 2 * len(_LATIN.findall(text)) < sum(map(str.isalpha, text)):
        return True
    english, foreign = _vocabularies()
    typed = _WORD.findall(text)
    words = {word.casefold().replace("’", "'") for word in typed}
    votes = Counter(language for word in words for language in foreign.get(word, ()))
    if not votes:
        return False
    [(language, n_foreign)] = votes.most_common(1)
    n_english = sum(word in english and language not in foreign.get(word, ()) for word in words)
    strange = (word for word in typed if word in foreign or word not in english)
    return n_foreign > max(1, n_english) and any(word.islower() for word in strange)


@cache
def _vocabularies() -> tuple[dict[str, int], dict[str, list[str]]]:
    """English words with their rarity, and other languages' words with those languages."""
    import wordfreq

    def rarities(language: str, most: int | None = None) -> dict[str, int]:
        bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[language])
        return {word: rarity for rarity, band in enumerate(bands[:most]) for word in band}

    english, foreign = rarities("en"), defaultdict(list)
    for language in _LATIN_LANGUAGES.split():
        for word, rarity in rarities(language, _COMMON).items():
            if rarity + _MARGIN <= english.get(word, 10**3):
                foreign[word].append(language)
    return english, foreign
