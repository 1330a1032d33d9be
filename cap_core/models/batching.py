"""Cut work into batches that need no padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence


def batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Indices of rows of equal length. One longer than ``max_tokens`` is a batch of its own."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indices in by_length.items():
        size = max(1, max_tokens // length)
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def filled(sizes: Sequence[int], limit: int) -> Iterator[range]:
    """Runs of neighbouring indices whose sizes fit the limit. One that is too large goes alone."""
    start = total = 0
    for index, size in enumerate(sizes):
        if total + size > limit and index > start:
            yield range(start, index)
            start, total = index, 0
        total += size
    if sizes:
        yield range(start, len(sizes))
