"""Seeded samples of two neighbouring words of the treebank, sorted by the brackets around them."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from wordfreq import zipf_frequency

from cap_core.base.errors import CapError
from cap_core.corpora.treebank import TreebankSentence
from cap_core.text.tokens import Span
from cap_core.text.tree import Constituent, leaves, walk

CONTEXT = 5
"""The number of words on each side of the two."""
_PLAIN_WORD = re.compile(r"[A-Za-z0-9][\w.,-]*")
_JOINS_LEFT = (",", ".", "%", "'s", "n't")

CountTokens = Callable[[str], int]
"""The number of a model's tokens in a word that follows a space."""


@dataclass(frozen=True)
class WordPair:
    """Two neighbouring words, with some of the text around them."""

    sentence: str
    """The treebank's file, and the sentence's number in it."""
    place: int
    """The first word's number in the sentence."""
    before: str
    first: str
    last: str
    after: str
    tags: tuple[str, str]
    bracket_closes: bool
    """Whether a phrase ends between the two words."""
    is_constituent: bool
    crosses: bool
    """Whether a longer phrase holds one of the two words and not the other."""

    @property
    def text(self) -> str:
        return f"{self.before} {self.first} {self.last}{self.after}"

    @property
    def characters(self) -> Span:
        start = len(self.before) + 1
        return start, start + len(f"{self.first} {self.last}")

    @property
    def profile(self) -> tuple[object, ...]:
        """Equal for two pairs that are matched in word class and frequency."""
        return *self.tags, _frequency_band(self.first), _frequency_band(self.last)


@dataclass(frozen=True)
class Draw:
    """A word pair in a sample. Draws with the same ``matched`` and ``pair`` are compared."""

    words: WordPair
    condition: str
    matched: bool
    pair: int


def word_pairs(treebank: Iterable[TreebankSentence]) -> Iterator[WordPair]:
    """All pairs of letters alone, whose context has no quotes, brackets or other markup."""
    for found in treebank:
        text, tree = found.sentence.text, found.sentence.tree
        nodes = leaves(tree)
        words = [text[node.start : node.end] for node in nodes]
        phrases = [node for node in walk(tree) if node.children]
        for place in range(CONTEXT, len(words) - CONTEXT - 1):
            before, after = words[place - CONTEXT : place], words[place + 2 : place + 2 + CONTEXT]
            if not (words[place] + words[place + 1]).isalpha():
                continue
            if not all(_PLAIN_WORD.fullmatch(w) or w in _JOINS_LEFT for w in before + after):
                continue
            first, last = nodes[place], nodes[place + 1]
            yield WordPair(
                sentence=f"{found.file}:{found.number}",
                place=place,
                before=_as_written(before).lstrip(),
                first=words[place],
                last=words[place + 1],
                after=_as_written(after),
                tags=(first.label, last.label),
                bracket_closes=any(phrase.end == first.end for phrase in phrases),
                is_constituent=any((p.start, p.end) == (first.start, last.end) for p in phrases),
                crosses=any(_crosses(phrase, first, last) for phrase in phrases),
            )


def sample_boundaries(
    pairs: Sequence[WordPair], count_tokens: CountTokens, n_matched: int, seed: int
) -> list[Draw]:
    """For the test of merge layers against brackets."""
    short = _of_single_tokens(pairs, count_tokens)
    between_words = {
        "bracket": [pair for pair in short if pair.bracket_closes],
        "no bracket": [pair for pair in short if not pair.bracket_closes],
    }
    inside_word = {"inside a word": [pair for pair in pairs if count_tokens(pair.first) > 1]}
    sampler = _Sampler(seed)
    matched = sampler.matched(between_words, n_matched)
    return matched + sampler.unmatched(between_words | inside_word, n_matched // 3)


def sample_spans(
    pairs: Sequence[WordPair], count_tokens: CountTokens, n_matched: int, seed: int
) -> list[Draw]:
    """For the test of what it costs to pool a constituent."""
    short = _of_single_tokens(pairs, count_tokens)
    conditions = {
        "constituent": [pair for pair in short if pair.is_constituent],
        "crossing": [pair for pair in short if pair.crosses],
    }
    sampler = _Sampler(seed)
    matched = sampler.matched(conditions, n_matched)
    return matched + sampler.unmatched(conditions, n_matched)


class _Sampler:
    """Draws one word pair of each condition at a time, and never uses a sentence twice."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._used: set[str] = set()

    def matched(self, conditions: dict[str, list[WordPair]], n: int) -> list[Draw]:
        by_profile: dict[object, dict[str, list[WordPair]]]
        by_profile = defaultdict(lambda: {condition: [] for condition in conditions})
        for condition, pairs in conditions.items():
            for pair in pairs:
                by_profile[pair.profile][condition].append(pair)
        rounds = [each for alike in by_profile.values() for each in self._rounds(alike)]
        self._random.shuffle(rounds)
        return self._take(rounds, n, matched=True)

    def unmatched(self, conditions: dict[str, list[WordPair]], n: int) -> list[Draw]:
        return self._take(self._rounds(conditions), n, matched=False)

    def _rounds(self, conditions: dict[str, list[WordPair]]) -> list[dict[str, WordPair]]:
        """Each has a word pair of every condition. There are as many as the rarest allows."""
        shuffled = [self._random.sample(pairs, len(pairs)) for pairs in conditions.values()]
        return [dict(zip(conditions, each, strict=True)) for each in zip(*shuffled, strict=False)]

    def _take(self, rounds: Iterable[dict[str, WordPair]], n: int, matched: bool) -> list[Draw]:
        draws: list[Draw] = []
        n_taken = 0
        for one_of_each in rounds:
            sentences = {pair.sentence for pair in one_of_each.values()}
            if len(sentences - self._used) < len(one_of_each):
                continue
            self._used |= sentences
            draws += [Draw(pair, name, matched, n_taken) for name, pair in one_of_each.items()]
            n_taken += 1
            if n_taken == n:
                return draws
        kind = "matched" if matched else "further"
        raise CapError(
            f"The treebank has only {n_taken:,} {kind} pairs in sentences of their own, and "
            f"{n:,} are needed. Lower the limit."
        )


def _of_single_tokens(pairs: Iterable[WordPair], count_tokens: CountTokens) -> list[WordPair]:
    return [pair for pair in pairs if count_tokens(pair.first) == count_tokens(pair.last) == 1]


def _crosses(phrase: Constituent, first: Constituent, last: Constituent) -> bool:
    ends_with_first = phrase.start < first.start and phrase.end == first.end
    begins_with_last = phrase.start == last.start and phrase.end > last.end
    return ends_with_first or begins_with_last


def _as_written(words: Iterable[str]) -> str:
    """The treebank puts spaces around punctuation, which the texts that models learn do not."""
    return "".join(word if word in _JOINS_LEFT else f" {word}" for word in words)


@cache
def _frequency_band(word: str) -> int:
    return round(zipf_frequency(word, "en"))
