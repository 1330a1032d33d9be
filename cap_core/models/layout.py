"""Sequences packed into one list of vectors, without padding.

Sequences that begin alike share those vectors, as a causal model gives them the same values.
Everything but attention treats the list as one batch. Attention gathers each sequence from it.
A vector's place in the list is called its slot.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

Ids = tuple[int, ...]


class PackedRow(NamedTuple):
    """One sequence."""

    path: Ids
    """The slot of each of its vectors."""
    n_own: int
    """It computes this many, at its end. Earlier rows or earlier passes computed the rest."""


class Bucket(NamedTuple):
    """Rows of similar shape. A short row repeats its last entry, which changes no result."""

    queries: Tensor
    """``[row, query]``: places among the vectors that this pass computes."""
    keys: Tensor
    """``[row, key]``: slots."""
    distances: Tensor
    """``[row, query, key]``: how far the key lies before the query."""
    blocked: Tensor | None = None
    """``[row, head, query, key]``: true where an edit stops attention."""


class Layout:
    """The rows of one pass, sorted into buckets that attention can run as batches.

    The pass computes each row's own vectors in turn.
    """

    def __init__(self, rows: Sequence[PackedRow], device: torch.device) -> None:
        by_shape = defaultdict(list)
        for number, (path, n_own) in enumerate(rows):
            by_shape[_size_class(n_own), _size_class(len(path))].append(number)
        starts = list(accumulate((row.n_own for row in rows), initial=0))
        self._members = list(by_shape.values())
        self.buckets = [
            _bucket([rows[n] for n in members], [starts[n] for n in members], device)
            for members in self._members
        ]

    def locate(self) -> dict[int, tuple[int, int]]:
        """For each row, its bucket's number and its place in that bucket."""
        return {
            row: (number, place)
            for number, members in enumerate(self._members)
            for place, row in enumerate(members)
        }

    def first_rows(self, n_rows: int, blocked: Mapping[int, Tensor]) -> Iterator[Bucket]:
        """The buckets of the first ``n_rows`` rows. ``blocked`` is keyed by a bucket's number."""
        for number, (queries, keys, distances, _) in enumerate(self.buckets):
            if count := bisect_left(self._members[number], n_rows):
                mask = blocked[number][:count] if number in blocked else None
                yield Bucket(queries[:count], keys[:count], distances[:count], mask)


def _bucket(rows: Sequence[PackedRow], starts: Sequence[int], device: torch.device) -> Bucket:
    n_keys = max(len(row.path) for row in rows)
    keys = torch.tensor([path + path[-1:] * (n_keys - len(path)) for path, _ in rows])
    n_own = torch.tensor([row.n_own for row in rows])[:, None]
    length = torch.tensor([len(row.path) for row in rows])[:, None]
    steps = torch.arange(int(n_own.max())).minimum(n_own - 1)
    queries = torch.tensor(starts)[:, None] + steps
    distances = (length - n_own + steps)[..., None] - torch.arange(n_keys)
    return Bucket(queries.to(device), keys.to(device), distances.short().to(device))


def _size_class(size: int) -> int:
    return (size - 1).bit_length()
