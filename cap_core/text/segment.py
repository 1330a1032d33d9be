"""The levels at which a prompt's tokens are grouped into spans."""

import random
import re
from dataclasses import dataclass
from itertools import accumulate

from cap_core.errors import CapError, check_choice
from cap_core.text.tokens import Span, Tokens, spans_from_ends
from cap_core.text.tree import Parse, at_depth

LEVELS = ("word", "phrase", "random", "random-phrase")
PARSED_LEVELS = frozenset({"phrase", "random-phrase"})

_WORD = re.compile(r"\S+")
_SHUFFLES = 100


@dataclass(frozen=True)
class Segmenter:
    """A level and its options. ``random`` matches word sizes; ``random-phrase``, phrase sizes."""

    level: str = "word"
    depth: int = 1
    join_last_token: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("level", self.level, LEVELS)
        if self.depth < 1:
            raise CapError(f"The phrase depth must be 1 or more, not {self.depth}.")

    @property
    def needs_parse(self) -> bool:
        return self.level in PARSED_LEVELS

    def spans(self, tokens: Tokens, parse: Parse = ()) -> tuple[Span, ...]:
        """Token ranges that tile the prompt."""
        spans = self._phrases(tokens, parse) if self.needs_parse else _words(tokens)
        return self._shuffled(tokens, spans) if self.level.startswith("random") else spans

    def _phrases(self, tokens: Tokens, parse: Parse) -> tuple[Span, ...]:
        ends = {end for _, end in tokens.group([c.start for c in at_depth(parse, self.depth)])}
        if not self.join_last_token:
            ends.update(tokens.cuts()[-2:])
        return spans_from_ends(sorted(ends))

    def _shuffled(self, tokens: Tokens, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        """The same span sizes in an order that depends on the seed and the prompt alone.

        Start tokens stay put, and so does a last token that stands alone: the answer is read
        there, so pooling it would make the control measure something else. An order that splits
        a character is drawn again, and if none is found the spans stay as they are.
        """
        sizes = [end - start for start, end in spans]
        movable = slice(len(tokens.start_tokens), -1 if sizes[-1] == 1 else None)
        cuts = set(tokens.cuts())
        generator = random.Random(f"{self.seed}:{tokens.text}")
        for _ in range(_SHUFFLES):
            sizes[movable] = generator.sample(sizes[movable], len(sizes[movable]))
            if cuts.issuperset(accumulate(sizes)):
                return spans_from_ends(accumulate(sizes))
        return spans


def _words(tokens: Tokens) -> tuple[Span, ...]:
    return tokens.group([word.start() for word in _WORD.finditer(tokens.text)])
