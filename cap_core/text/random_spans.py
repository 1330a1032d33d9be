"""Spans of the same sizes as a prompt's own, in other places.

Both ways take the ends of the prompt's own spans, and the ``free`` tokens that may be pooled. They
split no character and never pool a mask. If they find no other place, the spans stay as they are.
"""

import random
from collections.abc import Sequence
from itertools import accumulate, pairwise

from cap_core.text.tokens import Span, Tokens, spans_from_ends, tile

_SHUFFLES = 100


def reordered(
    tokens: Tokens, ends: Sequence[int], free: Span, generator: random.Random
) -> tuple[Span, ...]:
    """The same sizes in a shuffled order. A lone last token stays, as the answer is read there."""
    sizes = [end - start for start, end in pairwise([0, *ends])]
    first, last = (sum(end <= edge for end in ends) for edge in free)
    if sizes[-1] == 1:
        last = min(last, len(sizes) - 1)
    movable = slice(first, last)
    cuts = set(tokens.cuts())
    for _ in range(_SHUFFLES):
        sizes[movable] = generator.sample(sizes[movable], len(sizes[movable]))
        if cuts >= set(accumulate(sizes)) >= tokens.mask_edges():
            return spans_from_ends(accumulate(sizes))
    return spans_from_ends(ends)


def elsewhere(
    tokens: Tokens, ends: Sequence[int], free: Span, generator: random.Random
) -> tuple[Span, ...]:
    """The same sizes, placed clear of the prompt's own spans, position 0 and the last token."""
    own, cuts = spans_from_ends(ends), set(tokens.cuts())
    placed = []
    pooled = [(start, end) for start, end in own if end - start > 1]
    left = set(range(max(free[0], 1), min(free[1], len(tokens) - 1))) - {tokens.mask}
    left.difference_update(*(range(*span) for span in pooled))
    for size in sorted((end - start for start, end in pooled), reverse=True):
        aligned = (at for at in sorted(left & cuts) if at + size in cuts)
        if not (starts := [at for at in aligned if left.issuperset(range(at, at + size))]):
            return own
        start = generator.choice(starts)
        placed.append((start, start + size))
        left.difference_update(range(start, start + size))
    return tile(placed, len(tokens))
