"""A matrix of embeddings that need not fit in memory, and the phrases whose rows are in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]

REPRESENTATIONS = ("cls", "avg")
MEMORY_BYTES = 400_000_000
"""A matrix up to this size is held in memory."""
CHUNK = 2048


class View(NamedTuple):
    representation: str
    layer: int
    """0 is the embeddings, and n what leaves block n. The last is after any final norm."""


@dataclass(frozen=True)
class Vectors:
    """A large matrix is mapped afresh for each piece that is read.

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


def pieces(length: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))
