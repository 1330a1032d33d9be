"""A matrix of embeddings that need not fit in memory, and the phrases whose rows are in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from cap_core.base.arrays import CHUNK, Floats, Indices, pieces

MEMORY_BYTES = 400_000_000
"""A matrix up to this size is held in memory."""


@dataclass(frozen=True)
class VectorMatrix:
    """A matrix of vectors, in memory or in a file.

    A large matrix is mapped afresh for each piece that is read.
    Pages that a lasting map has touched count as the process's memory, which would then grow to
    the size of the file.
    """

    open: Callable[[], Floats]
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        return cls(lambda: matrix, (matrix.shape[0], matrix.shape[1]))

    @classmethod
    def from_file(cls, file: Path, rows: int, width: int) -> Self:
        if rows * width * 4 <= MEMORY_BYTES:
            return cls.of(np.fromfile(file, "<f4").reshape(rows, width))
        return cls(lambda: np.memmap(file, "<f4", "r", shape=(rows, width)), (rows, width))

    def rows(self, indices: Indices) -> Floats:
        taken = np.empty((len(indices), self.shape[1]), np.float32)
        order = np.argsort(indices)
        for part in pieces(len(order)):
            taken[order[part]] = self.open()[indices[order[part]]]
        return taken

    def times(self, vector: Floats) -> Floats:
        """Every row's dot product with a vector."""
        narrow = vector.astype(np.float32)
        return np.concatenate([self.open()[part] @ narrow for part in self._blocks()])

    def weighted_sum(self, weights: Floats) -> Floats:
        narrow = weights.astype(np.float32)
        sums = [narrow[part] @ self.open()[part] for part in self._blocks()]
        total: Floats = np.sum(sums, axis=0, dtype=np.float64)
        return total

    def _blocks(self) -> Iterator[slice]:
        return pieces(self.shape[0], 8 * CHUNK)


@dataclass(frozen=True)
class Triples:
    vectors: VectorMatrix
    rows: Indices
    """``[phrase, 3]``: the rows of a, b and the parent."""
    gram: Floats
    """``[phrase, 3, 3]``: their dot products, from which a linear probe's score follows."""

    @classmethod
    def build(cls, vectors: VectorMatrix, rows: Indices) -> "Triples":
        gram = np.empty((len(rows), 3, 3))
        for part in pieces(len(rows)):
            stacked = _stack(vectors, rows[part]).astype(np.float64)
            gram[part] = stacked @ stacked.transpose(0, 2, 1)
        return cls(vectors, rows, gram)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, phrases: Indices | slice) -> "Triples":
        """Some of the phrases. A few get a matrix of their own, which is quicker to pass over."""
        rows, gram = self.rows[phrases], self.gram[phrases]
        used, renumbered = np.unique(rows, return_inverse=True)
        n_rows, width = self.vectors.shape
        if len(used) > n_rows / 2 or len(used) * width * 4 > MEMORY_BYTES:
            return Triples(self.vectors, rows, gram)
        return Triples(
            VectorMatrix.of(self.vectors.rows(used)), renumbered.reshape(rows.shape), gram
        )

    def stacked(self, phrases: Indices | slice = slice(None)) -> Floats:
        """The vectors of each phrase's two children and of itself: ``[phrase, 3, width]``."""
        return _stack(self.vectors, self.rows[phrases])

    @cached_property
    def mean_child(self) -> Floats:
        uses = np.bincount(self.rows[:, :2].ravel(), minlength=self.vectors.shape[0])
        return self.vectors.weighted_sum(uses / uses.sum())


def _stack(vectors: VectorMatrix, rows: Indices) -> Floats:
    return vectors.rows(rows.ravel()).reshape(*rows.shape, -1)
