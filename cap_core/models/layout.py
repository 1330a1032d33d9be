"""Sequences packed into one list of vectors, without padding.

Sequences that begin alike share those vectors, as a causal model gives them the same values.
Everything but attention treats the list as one batch. Attention gathers each sequence from it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

Ids = tuple[int, ...]


class PackedRow(NamedTuple):
    """One sequence."""

    path: Ids
    """Where each of its vectors lies in the list."""
    n_own: int
    """It computes this many at its end. An earlier row computes the rest."""


class Packing:
    """Grows row by row, from prompts and then from whatever continues their beginnings."""

    def __init__(self, prompts: Sequence[Sequence[int]]) -> None:
        self.ids: list[int] = []
        self.positions: list[int] = []
        self.rows: list[PackedRow] = []
        known: dict[tuple[int, int], int] = {}
        for prompt in prompts:
            path, before = [-1], len(self.ids)
            for position, token in enumerate(prompt):
                path.append(known.setdefault((path[-1], token), len(self.ids)))
                if path[-1] == len(self.ids):
                    self.ids.append(token)
                    self.positions.append(position)
            self.rows.append(PackedRow(tuple(path[1:]), len(self.ids) - before))

    def add(self, shared: Ids, positions: Sequence[int]) -> None:
        own = range(len(self.positions), len(self.positions) + len(positions))
        self.rows.append(PackedRow((*shared, *own), len(own)))
        self.positions.extend(positions)


class Bucket(NamedTuple):
    """Rows of similar shape. A short row repeats its last entry, which changes no result."""

    queries: Tensor
    """``[row, query]``: places in the list."""
    keys: Tensor
    """``[row, key]``: places in the list."""
    distances: Tensor
    """``[row, query, key]``: how far the key lies before the query."""
    outputs: Tensor
    """``[row, query]``: places in attention's output, which has each row's own vectors in turn."""


class Layout:
    """The rows of a packing, sorted into buckets that attention can run as batches."""

    def __init__(self, rows: Sequence[PackedRow], device: torch.device) -> None:
        self._starts = [0, *accumulate(row.n_own for row in rows)]
        shapes = defaultdict(list)
        for index, (path, n_own) in enumerate(rows):
            if n_own:
                shapes[_size_class(n_own), _size_class(len(path))].append(index)
        self._buckets = [(part, self._bucket(rows, part, device)) for part in shapes.values()]

    def buckets(self, n_rows: int) -> Iterator[Bucket]:
        """Those of the first ``n_rows`` rows."""
        for indices, bucket in self._buckets:
            if count := bisect_left(indices, n_rows):
                yield Bucket(*(part[:count] for part in bucket))

    def _bucket(
        self, rows: Sequence[PackedRow], indices: list[int], device: torch.device
    ) -> Bucket:
        paths = [rows[index].path for index in indices]
        width = max(map(len, paths))
        keys = torch.tensor([path + path[-1:] * (width - len(path)) for path in paths])
        facts = [(rows[i].n_own, len(rows[i].path), self._starts[i]) for i in indices]
        n_own, length, start = torch.tensor(facts).T[..., None]
        steps = torch.arange(int(n_own.max())).minimum(n_own - 1)
        slots = length - n_own + steps
        distances = (slots[..., None] - torch.arange(width)).short()
        parts = keys.gather(1, slots), keys, distances, start + steps
        return Bucket(*(part.to(device) for part in parts))


def _size_class(size: int) -> int:
    return (size - 1).bit_length()
