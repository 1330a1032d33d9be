"""The levels at which a prompt's tokens are grouped into spans."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from cap_core.text.tokens import Span, Tokens, spans_from_ends
from cap_core.text.tree import Parse, at_depth

LEVELS = ("word", "phrase", "random", "random-phrase")
GIVEN_LEVELS = ("given", "random-given")
"""For items that bring their own spans."""
PARSED_LEVELS = frozenset({"phrase", "random-phrase"})
RANDOM_LEVELS = {"word": "random", "phrase": "random-phrase", "given": "random-given"}
"""The size-matched control of each level."""

_WORD = re.compile(r"\S+")
_SHUFFLES = 100


@dataclass(frozen=True)
class Segmenter:
    """A level and its options."""

    level: str = "word"
    depth: int = 1
    join_last_token: bool = False
    seed: int = 0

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
        else:
            ends = _word_ends(tokens)
        ends |= tokens.mask_edges()
        free = len(tokens.start_tokens), len(tokens) - len(tokens.end_tokens)
        if within:
            free = tokens.covering(within)
            ends.update(cut for cut in tokens.cuts() if not free[0] < cut < free[1])
        if self.level in RANDOM_LEVELS.values():
            return self._shuffled(tokens, sorted(ends), free)
        return spans_from_ends(sorted(ends))

    def _phrase_ends(self, tokens: Tokens, parse: Parse) -> set[int]:
        ends = {end for _, end in tokens.group([c.start for c in at_depth(parse, self.depth)])}
        return ends if self.join_last_token else ends.union(tokens.cuts()[-2:])

    def _shuffled(self, tokens: Tokens, ends: list[int], free: Span) -> tuple[Span, ...]:
        """The same span sizes in an order that depends on the seed and the prompt alone.

        Only spans among the ``free`` tokens move. A last token that stands alone stays put: the
        answer is read there, so pooling it would make the control measure something else. An
        order that splits a character is drawn again, and if none is found nothing moves.
        """
        sizes = [end - start for start, end in pairwise([0, *ends])]
        first, last = (sum(end <= edge for end in ends) for edge in free)
        movable = slice(first, min(last, len(sizes) - (sizes[-1] == 1)))
        cuts = set(tokens.cuts())
        generator = random.Random(f"{self.seed}:{tokens.text}")
        for _ in range(_SHUFFLES):
            sizes[movable] = generator.sample(sizes[movable], len(sizes[movable]))
            if cuts >= set(accumulate(sizes)) >= tokens.mask_edges():
                return spans_from_ends(accumulate(sizes))
        return spans_from_ends(ends)


def _word_ends(tokens: Tokens) -> set[int]:
    return {end for _, end in tokens.group([word.start() for word in _WORD.finditer(tokens.text)])}
