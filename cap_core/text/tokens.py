"""A prompt's tokens, and the spans of tokens that pieces of its text cover."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import index as whole_number

from cap_core.base.errors import CapError

Span = tuple[int, int]
"""A half-open range, ``[start, end)``."""

_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Tokens:
    """A tokenised prompt.

    Attributes:
        text: The prompt.
        ids: Token ids, the tokenizer's own start tokens first.
        start_tokens: Names of those start tokens. They cover no text.
        offsets: The characters of each remaining token, as the tokenizer reports them.
        end_tokens: Names of the tokens that close an encoder's input, or the user's turn in a chat.
        mask: The place in ``ids`` of the blank that a masked model fills. It is never pooled.
    """

    text: str
    ids: tuple[int, ...]
    start_tokens: tuple[str, ...]
    offsets: tuple[Span, ...]
    end_tokens: tuple[str, ...] = ()
    mask: int | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def own(self) -> Span:
        """The prompt's own tokens, without the start and end tokens around them."""
        return len(self.start_tokens), len(self) - len(self.end_tokens)

    def pieces(self) -> tuple[str, ...]:
        """Each token as text. Between the start and end tokens, the pieces join up to the prompt.

        A character that takes several tokens goes to the first, and the others are empty.
        """
        edges = [0, *(end for _, end in self._ranges()[:-1]), len(self.text)]
        own = (self.text[a:b] for a, b in pairwise(edges))
        return (*self.start_tokens, *own, *self.end_tokens)

    def cuts(self) -> list[int]:
        """Where a span may end without splitting a character or joining a start or end token."""
        skip = len(self.start_tokens)
        between = [
            skip + index
            for index, ((_, end), (start, _)) in enumerate(pairwise(self._ranges()), 1)
            if start >= end
        ]
        return [*range(1, skip + 1), *between, *range(skip + len(self.offsets), len(self) + 1)]

    def mask_edges(self) -> set[int]:
        """Where spans must end, so that the mask stands alone."""
        return set() if self.mask is None else {self.mask, self.mask + 1} - {0}

    def group(self, starts: Sequence[int]) -> tuple[Span, ...]:
        """Group the tokens into the stretches of text that begin at the sorted ``starts``.

        A token belongs where the first visible character at or after its start does. Spaces
        therefore join the word after them, whether or not the tokenizer counts them in its
        offsets, and spaces at the very end are a group of their own.
        """
        visible = [match.start() for match in _VISIBLE.finditer(self.text)]
        first, last = self.own
        stretch_of: dict[int, int | None] = {}
        for position, (start, _) in enumerate(self._ranges(), first):
            at = bisect_left(visible, start)
            stretch_of[position] = bisect_right(starts, visible[at]) if at < len(visible) else None
        return spans_from_ends(
            cut
            for cut in self.cuts()
            if not first < cut < last or stretch_of[cut - 1] != stretch_of[cut]
        )

    def covering(self, characters: Span) -> Span:
        """The tokens that hold any of these characters."""
        ranges, skip = self._ranges(), len(self.start_tokens)
        first = bisect_right(ranges, characters[0], key=lambda pair: pair[1])
        return skip + first, skip + bisect_left(ranges, characters[1], key=lambda pair: pair[0])

    def _ranges(self) -> list[Span]:
        """The offsets, with each empty one moved up to where the text has got to."""
        ranges: list[Span] = []
        reached = 0
        for start, end in self.offsets:
            reached = max(reached, end)
            ranges.append((start if start < end else reached, reached))
        return ranges


def spans_from_ends(ends: Iterable[int]) -> tuple[Span, ...]:
    return tuple(pairwise([0, *ends]))


def tile(spans: Iterable[Sequence[int]], length: int) -> tuple[Span, ...]:
    """Complete a caller's spans: every token that they leave out is a span of its own."""
    ends: list[int] = []
    try:
        ranges = sorted(tuple(map(whole_number, span)) for span in spans)
    except TypeError:
        raise CapError("Give spans as pairs of token numbers, such as [(0, 3), (5, 7)].") from None
    for span in ranges:
        if len(span) != 2 or not 0 <= span[0] < span[1] <= length:
            raise CapError(
                f"The span {list(span)} is not a [start, end) range of this prompt's tokens. "
                f"It needs 0 ≤ start < end ≤ {length}."
            )
        reached = ends[-1] if ends else 0
        if span[0] < reached:
            raise CapError(f"The span {list(span)} overlaps another. Give each token one span.")
        ends += [*range(reached + 1, span[0] + 1), span[1]]
    ends += range(ends[-1] + 1 if ends else 1, length + 1)
    return spans_from_ends(ends)
