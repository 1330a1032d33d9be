"""Batches of rows of equal length, which need no padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence


def batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Indices into ``lengths``. A row longer than ``max_tokens`` is a batch of its own."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indices in by_length.items():
        size = max(1, max_tokens // length)
        for start in range(0, len(indices), size):
            yield indices[start : start + size]
