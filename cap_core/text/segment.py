"""The levels at which a prompt's tokens are grouped into spans."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from cap_core.base.errors import CapError
from cap_core.text.random_spans import elsewhere, reordered
from cap_core.text.tokens import Span, Tokens, spans_from_ends
from cap_core.text.tree import Parse, at_depth, leaves

LEVELS = ("word", "phrase", "random", "random-phrase")
GIVEN_LEVELS = ("given", "random-given")
"""For items that bring their own spans."""
PARSED_LEVELS = frozenset({"phrase", "random-phrase"})
RANDOM_LEVELS = {"word": "random", "phrase": "random-phrase", "given": "random-given"}
"""The size-matched control of each level."""

_WORD = re.compile(r"\S+")
N_DRAWS, _ATTEMPTS = 5, 40


@dataclass(frozen=True)
class Segmenter:
    """A level and its options."""

    level: str = "word"
    depth: int = 1
    join_last_token: bool = False
    seed: int = 0
    papers_rule: bool = False
    parsed_words: bool = False
    """Whether the words are a parse's, and not what lies between spaces."""

    @property
    def needs_parse(self) -> bool:
        return self.level in PARSED_LEVELS or (self.parsed_words and self.level not in GIVEN_LEVELS)

    def spans(
        self,
        tokens: Tokens,
        parse: Parse = (),
        *,
        within: Span | None = None,
        given: Sequence[Span] = (),
    ) -> tuple[Span, ...]:
        """Token ranges that tile the prompt.

        Args:
            within: Only the tokens of these characters are pooled, which leaves out a template.
            given: The characters to pool at the level ``given``.
        """
        if self.level in GIVEN_LEVELS:
            ends = set(tokens.cuts())
            for start, end in map(tokens.covering, given):
                ends.difference_update(range(start + 1, end))
        elif self.level in PARSED_LEVELS:
            ends = self._phrase_ends(tokens, parse)
        elif self.parsed_words:
            ends = _ends(tokens, [word.start for tree in parse for word in leaves(tree)])
        else:
            ends = _ends(tokens, [word.start() for word in _WORD.finditer(tokens.text)])
        ends |= tokens.mask_edges()
        free = _free(tokens, within)
        if within:
            ends.update(cut for cut in tokens.cuts() if not free[0] < cut < free[1])
        if self.level in RANDOM_LEVELS.values():
            return reordered(tokens, sorted(ends), free, self._generator(tokens))
        return spans_from_ends(sorted(ends))

    def draws(
        self, tokens: Tokens, spans: Sequence[Span], within: Span | None = None
    ) -> list[tuple[Span, ...]]:
        """Random spans of the same sizes, several times over. Empty if there is no room.

        A user's spans are avoided. Words and phrases leave no room for that, and are reordered.
        No draw pools position 0 unless the spans do.
        """
        free, generator = _free(tokens, within), self._generator(tokens)
        ends, may_pool_first = [end for _, end in spans], spans[0] != (0, 1)
        draw = elsewhere if self.level in GIVEN_LEVELS else reordered
        drawn = (draw(tokens, ends, free, generator) for _ in range(_ATTEMPTS))
        usable = (
            each for each in drawn if each != tuple(spans) and (may_pool_first or each[0] == (0, 1))
        )
        return list(islice(usable, N_DRAWS))

    def _generator(self, tokens: Tokens) -> random.Random:
        return random.Random(f"{self.seed}:{tokens.text}")

    def _phrase_ends(self, tokens: Tokens, parse: Parse) -> set[int]:
        if self.parsed_words and not any(tree.label for tree in parse):
            raise CapError("That spaCy pipeline has no parser. Pool words, or choose another.")
        if self.papers_rule:
            return _papers_ends(tokens, parse)
        ends = _ends(tokens, [phrase.start for phrase in at_depth(parse, self.depth)])
        return ends if self.join_last_token else ends.union(tokens.cuts()[-2:])


def _papers_ends(tokens: Tokens, parse: Parse) -> set[int]:
    """Where phrases end by the paper's rule, which pools only the first sentence."""
    alike = groupby(at_depth(parse[:1], 2), lambda phrase: phrase.label)
    starts = [next(run).start for _, run in alike]
    rest = len(tokens)
    if len(parse) > 1:
        rest, _ = tokens.covering((parse[1].start, len(tokens.text)))
    return _ends(tokens, starts).union(cut for cut in tokens.cuts() if cut >= rest)


def _ends(tokens: Tokens, starts: Sequence[int]) -> set[int]:
    return {end for _, end in tokens.group(starts)}


def _free(tokens: Tokens, within: Span | None) -> Span:
    """The tokens that may be pooled."""
    return tokens.covering(within) if within else tokens.own
