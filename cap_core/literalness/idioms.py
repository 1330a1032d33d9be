"""Find the idioms in running text, a few hundred sentences at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from cap_core.base.arrays import Floats, Indices
from cap_core.base.notices import warn
from cap_core.literalness.readout import IdiomThresholds
from cap_core.literalness.scored import MarkedText, ScoredSpan
from cap_core.literalness.scorer import SENTENCES_AT_ONCE, LogOdds, Scorer
from cap_core.literalness.sentences import sentence_spans
from cap_core.text.phrase_words import WORD
from cap_core.text.tokens import Span

_NO_BREAK = re.compile(r"['’]?\s*|[-‐‑_]")
"""What may stand between two words of one idiom."""


class Idiom(NamedTuple):
    start: int
    end: int
    phrase: str
    score: float


class _ReadSentence(NamedTuple):
    start: int
    """Its place in the whole text."""
    text: str
    words: list[Span]
    log_odds: LogOdds


def find_idioms(
    sentences: Iterable[tuple[int, str]], scorer: Scorer, language: str | None = None
) -> Iterator[Idiom]:
    """Each sentence comes with its place in the text, and each idiom is yielded when found."""
    for sentence in _read(sentences, scorer, language):
        yield from _idioms_of(sentence, scorer)


def mark_text(text: str, scorer: Scorer, language: str | None = None) -> MarkedText:
    """The text's idioms, and how literal each of its words is."""
    words: list[ScoredSpan] = []
    idioms: list[ScoredSpan] = []
    for sentence in _read(sentences_of(text, language), scorer, language):
        for (start, end), score in zip(sentence.words, expit(sentence.log_odds.word), strict=True):
            offset = sentence.start
            words.append(ScoredSpan(start=offset + start, end=offset + end, score=score))
        for idiom in _idioms_of(sentence, scorer):
            idioms.append(ScoredSpan(start=idiom.start, end=idiom.end, score=idiom.score))
    return MarkedText(text=text, words=tuple(words), idioms=tuple(idioms))


def sentences_of(text: str, language: str | None) -> list[tuple[int, str]]:
    return [(start, text[start:end]) for start, end in sentence_spans(text, language or "en")]


def word_places(sentence: str) -> list[Span]:
    return [word.span() for word in WORD.finditer(sentence)]


def follows_closely(sentence: str, words: Sequence[Span]) -> NDArray[np.bool_]:
    """For each word, whether it follows another with no punctuation between them."""
    gaps = (sentence[before[1] : after[0]] for before, after in pairwise(words))
    return np.array([False, *(bool(_NO_BREAK.fullmatch(gap)) for gap in gaps)])


def neighbours(follows: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """The word before each word, and the one after. At punctuation, a word stands in for it."""
    own = np.arange(len(follows))
    return own - follows, own + np.roll(follows, -1)


def are_clitics(sentence: str, words: Sequence[Span]) -> NDArray[np.bool_]:
    """For each word, whether it is one such as the “’s” of “it’s”."""
    return np.array([sentence[start] in "'’" for start, _ in words])


def idiomatic_runs(
    finding: Floats,
    in_sentence: Floats,
    follows: NDArray[np.bool_],
    clitics: NDArray[np.bool_],
    limits: IdiomThresholds,
) -> list[tuple[int, int, float]]:
    """Each idiom's first word, the word after its last, and its score as a phrase.

    An idiom is a run of two or more marked words.
    """
    marked = finding < limits.word_log_odds
    is_inside = np.roll(marked, 1) & follows & np.roll(marked & follows, -1)
    marked &= is_inside | ~clitics
    continues = marked & np.roll(marked, 1) & follows
    firsts = np.flatnonzero(~continues & np.roll(continues, -1))
    lasts = np.flatnonzero(continues & ~np.roll(continues, -1))
    runs = []
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        score = float(expit(in_sentence[first : last + 1].mean()))
        if score < limits.phrase_score:
            runs.append((first, last + 1, score))
    return runs


def _idioms_of(sentence: _ReadSentence, scorer: Scorer) -> Iterator[Idiom]:
    odds, follows = sentence.log_odds, follows_closely(sentence.text, sentence.words)
    before, after = neighbours(follows)
    finding = odds.finding + odds.finding_before[before] + odds.finding_after[after]
    clitics = are_clitics(sentence.text, sentence.words)
    runs = idiomatic_runs(finding, odds.in_sentence, follows, clitics, scorer.readout.limits)
    for first, stop, score in runs:
        start, end = sentence.words[first][0], sentence.words[stop - 1][1]
        yield Idiom(sentence.start + start, sentence.start + end, sentence.text[start:end], score)


def _read(
    sentences: Iterable[tuple[int, str]], scorer: Scorer, language: str | None
) -> Iterator[_ReadSentence]:
    remaining = iter(sentences)
    n_foreign, first_foreign = 0, ""
    while some := list(islice(remaining, SENTENCES_AT_ONCE)):
        readable = []
        for start, text in some:
            if scorer.cannot_read(text, language):
                n_foreign, first_foreign = n_foreign + 1, first_foreign or text
            elif words := word_places(text):
                readable.append((start, text, words))
        found = scorer.read([text for _, text, _ in readable], [words for *_, words in readable])
        for sentence, log_odds in zip(readable, found, strict=True):
            yield _ReadSentence(*sentence, log_odds)
    if n_foreign:
        warn(
            f"Sentences that do not look like English were not read ({n_foreign:,}), such as "
            f"{first_foreign[:60]!r}. Name the text's --language, even if that is en."
        )
